# SPDX-License-Identifier: GPL-2.0
"""Loads in cgroups of their own, whose limits stay put, so that their effect can be told."""

import errno
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from random import Random
from typing import NamedTuple

from harness import programs
from harness.cgroup import Cgroup
from harness.model import MIB, PAGES_PER_MIB, Failure
from harness.run import EXIT_WRONG_DATA
from harness.tenant import Kind
from torture import slow_device
from torture.arena import Arena

NESTED_LIMITS_MIB = (6, 4, 2)
# At 192 bytes each, they do not fit.
FLOOD_NAMES = 14_000
FLOOD_LIMIT_MIB = 2
# Every load waits for the slow device, so a turn gives it only a few seconds of work.
SLOW_BYTES = 2 * MIB


class Errand(NamedTuple):
    """What a tenant holds, and its first order, if not to use it all; see src/tenant.c."""

    cgroup: Cgroup
    kind: Kind
    pages: int
    order: str = ""


def tell(tenant: "subprocess.Popen[str]", order: str) -> None:
    """It may have been killed."""
    assert tenant.stdin
    with suppress(BrokenPipeError):
        os.write(tenant.stdin.fileno(), f"{order}\n".encode())


def run_errands(arena: Arena, random: Random, folder: str, errands: Sequence[Errand]) -> bool:
    """First one by one, and then all use their memory at once. Returns whether none was killed."""
    epoch, program = arena.faults_epoch, programs.built("lru_gen_tenant")
    with ExitStack() as stack:
        tenants = []
        for cgroup, kind, pages, order in errands:
            argv = (program, random.getrandbits(31), folder, cgroup.path, kind, pages)
            tenant = stack.enter_context(arena.process(None, *argv))
            assert tenant.stdout
            tenant.stdout.readline()
            for line in ("enter", order or f"use 0 {pages}"):
                tell(tenant, line)
                tenant.stdout.readline()
            tenants.append(tenant)
        for tenant, errand in zip(tenants, errands, strict=True):
            tell(tenant, f"use 0 {errand.pages}")
        errors = [tenant.communicate()[1] for tenant in tenants]

    for tenant, error in zip(tenants, errors, strict=True):
        status = tenant.returncode
        # A page that could not be read back is a bus error, or fails a system call.
        excused = arena.saw_faults_since(epoch) and status != EXIT_WRONG_DATA
        if status not in (0, -signal.SIGKILL) and not excused:
            raise Failure(f"a tenant ended with status {status}: {error}")
    return not any(tenant.returncode for tenant in tenants)


@contextmanager
def new_cgroup(parent: Cgroup, name: str) -> Iterator[Cgroup]:
    """It is removed with whatever it still holds."""
    cgroup = Cgroup(f"{parent.path}/{name}")
    os.mkdir(cgroup.path)
    try:
        yield cgroup
    finally:
        cgroup.destroy()


@contextmanager
def unless_memory_is_short() -> Iterator[None]:
    """Another thread may have filled the machine."""
    try:
        yield
    except OSError as error:
        if error.errno != errno.ENOMEM:
            raise


def met_its_limit(cgroup: Cgroup) -> bool:
    events = cgroup.stat("memory.events.local")
    return bool(events["max"] or events["high"])


def nest_limits(arena: Arena, random: Random) -> bool:
    """Limits within limits. Each level has a tenant that overflows it, and all must be met."""
    with unless_memory_is_short(), ExitStack() as stack:
        levels, errands = [arena.top], []
        for mib in NESTED_LIMITS_MIB:
            levels.append(stack.enter_context(new_cgroup(levels[-1], "nest")))
            levels[-1].write("cgroup.subtree_control", "+memory")
            leaf = stack.enter_context(new_cgroup(levels[-1], "tenant"))
            kind: Kind = random.choice(("heap", "holes"))
            errands.append(Errand(leaf, kind, (mib + 1) * PAGES_PER_MIB))
        # Last, since a new memcg is charged to its parent.
        for level, mib in zip(levels[1:], NESTED_LIMITS_MIB, strict=True):
            level.write(random.choice(("memory.max", "memory.max", "memory.high")), mib * MIB)
        # From the inside out, or the outer limits would keep the inner ones from being met.
        run_errands(arena, random, arena.dir, errands[::-1])
        return all(map(met_its_limit, levels[1:]))
    return False


def flood_slab(arena: Arena, random: Random) -> bool:
    """More negative dentries than the limit holds. The last of them outlive their cgroup."""
    with unless_memory_is_short(), tempfile.TemporaryDirectory(dir=arena.dir) as folder:
        with new_cgroup(arena.top, "flood") as cgroup:
            cgroup.write("memory.max", FLOOD_LIMIT_MIB * MIB)
            errand = Errand(cgroup, "holes", 16, f"probe {FLOOD_NAMES}")
            flooded = run_errands(arena, random, folder, [errand]) and met_its_limit(cgroup)
        arena.pause(random, 5)
        return flooded
    return False


def swap_slowly(arena: Arena, random: Random) -> bool:
    """For a while, all swap goes first to a slow device. One heap nearly fills its own share."""
    with unless_memory_is_short(), new_cgroup(arena.top, "slow") as cgroup:
        cgroup.write("memory.max", 4 * MIB)
        cgroup.write("memory.swap.max", 4 * MIB)
        cgroup.write("memory.zswap.max", 0)
        errand = Errand(cgroup, "heap", 6 * PAGES_PER_MIB)
        with ThreadPoolExecutor(1) as pool, slow_device.preferred():
            before = slow_device.bytes_written()
            heap = pool.submit(run_errands, arena, random, arena.dir, [errand])
            while not heap.done() and slow_device.bytes_written() - before < SLOW_BYTES:
                wait([heap], 0.2)
        heap.result()
        return slow_device.bytes_written() > before
    return False
