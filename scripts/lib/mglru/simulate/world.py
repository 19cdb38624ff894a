# SPDX-License-Identifier: GPL-2.0
"""A world for the simulator. Each class is a statement of its input, and each field a key."""

from dataclasses import dataclass

# So much that the machine itself is never short.
AMPLE_PAGES = 1 << 28


@dataclass(frozen=True)
class Statement:
    def __str__(self) -> str:
        words = (f"{key}={value}" for key, value in vars(self).items() if value is not None)
        return " ".join([type(self).__name__.lower(), *words])


@dataclass(frozen=True)
class Machine(Statement):
    nodes: int
    memory: int
    swap: str
    swappiness: int
    seed: int
    cache: int | None = None


@dataclass(frozen=True)
class Cgroup(Statement):
    name: str
    parent: str | None = None
    max: int | None = None


@dataclass(frozen=True)
class Region(Statement):
    name: str
    kind: str
    pages: int
    readahead: int | None = None
    order: int | None = None


@dataclass(frozen=True)
class Load(Statement):
    name: str
    cgroup: str
    seed: int | None = None
    accesses: int | None = None
    streams: str | None = None
    trace: str | None = None
    region: str | None = None
    warm_up: int | None = None
    writes: int | None = None
    file_writes: int | None = None
    fill: int | None = None
    preread: int | None = None
    node: int | None = None
    start: int | None = None
    rate: int | None = None
    burst: int | None = None
    sleep: int | None = None
    free_every: int | None = None


def text(*statements: Statement) -> str:
    return "".join(f"{statement}\n" for statement in statements)
