# SPDX-License-Identifier: GPL-2.0
"""How a scenario describes its cases, and the ways in which one can end."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

if TYPE_CHECKING:
    from harness.run import Run

MIB = 1 << 20
PAGE_SIZE = os.sysconf("SC_PAGE_SIZE")
PAGES_PER_MIB = MIB // PAGE_SIZE

Swap = Literal["none", "zram", "disk"]
SWAP_KINDS = get_args(Swap)


class BadInput(Exception):
    """An option or an input file cannot be used."""


class Skip(Exception):
    """This machine lacks something that the case needs."""


class Failure(Exception):
    """The workload broke. After an OOM kill that is a result, not an error."""


class WrongData(Exception):
    """Memory or a file did not hold what was put there."""


class Machine(NamedTuple):
    """The guest that a case is sized for. Saved runs hold these fields, so rename none."""

    memory_mib: int = 256
    cpus: int = 1
    nodes: int = 1
    swap: Swap = "none"
    swap_mib: int = 0
    disk_mib: int = 256
    icount: bool = False
    timeout_s: int = 600
    # A model of what holds files and swap, which whoever boots the guest may choose.
    device: str | None = None


class Metric(NamedTuple):
    """A figure that a case reports.

    Emulation distorts a "time". A "reference" is the same under every policy.
    """

    name: str
    unit: str
    better: Literal["lower", "higher"] = "lower"
    kind: Literal["counter", "time", "reference"] = "counter"
    # Cleared for a figure that describes the run, and is not better either way.
    ranked: bool = True


OOM_KILLS = Metric("oom_kills", "kills")


class Case(NamedTuple):
    """One data point's worth of work."""

    name: str
    body: Callable[[Run], None]
    machine: Machine
    # The headline figure comes first. The harness adds oom_kills.
    metrics: tuple[Metric, ...]
    # Looked up on PATH; the case skips without them.
    programs: tuple[str, ...] = ()
    # Other names that select this case, along with the rest of the group.
    groups: tuple[str, ...] = ()
    # Whether it runs when no case is named.
    default: bool = True
    # A run that reclaimed nothing is invalid, unless this is cleared.
    needs_pressure: bool = True
    # Set where the kill is the very thing that is measured.
    expects_oom_kill: bool = False
    # Cases that differ only in the memory that they get have one name here.
    sweep: str | None = None
    limit_mib: int | None = None
