# SPDX-License-Identifier: GPL-2.0
"""Count the instructions that reclaim and aging take.

  reclaim-read, reclaim-mmap, reclaim-anon
      for each page, when memory.reclaim takes 64 MiB of a stopped 96 MiB
  age-mmap, age-anon
      for each page, when debugfs opens a generation after all were touched
  replay-pressure, replay-no-pressure
      for a whole run of a Zipf string over all three kinds, a quarter of whose
      anonymous accesses write

The figures are the CPU nanoseconds of the work and of all kernel threads. They
are instructions under QEMU's -icount shift=0, and plain nanoseconds elsewhere.
"""

import os
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial

from harness import counters
from harness.cgroup import Cgroup
from harness.listing import LRU_GEN, youngest_seqs
from harness.model import PAGES_PER_MIB, Case, Failure, Machine, Metric, Skip
from harness.replayer import KINDS, AccessString, Replay, Stream, prepare_to_count
from harness.run import Run

ENABLED = "/sys/kernel/mm/lru_gen/enabled"
REGION_MIB = 96
REGION_PAGES = REGION_MIB * PAGES_PER_MIB
PER_PAGE = (Metric("per_page", "instructions"),)
WHOLE = Metric("total", "instructions")


def add_options(parser: ArgumentParser) -> None:
    """The sizes are fixed, since the figures are for each page."""


def start(run: Run, string: AccessString, cgroup: Cgroup, *flags: object) -> Replay:
    prepare_to_count(run, string)
    return Replay(run, string, cgroup, REGION_MIB, *flags)


def load_region(run: Run, kind: str) -> tuple[Cgroup, Replay]:
    """Touch every page once. Another advance() touches them all again."""
    cgroup = run.cgroup("cost")
    string = AccessString((Stream(kind, "loop", REGION_MIB),), 3 * REGION_PAGES)
    program = start(run, string, cgroup)
    program.advance()
    return cgroup, program


def cpu_of(work: Callable[[], object]) -> int:
    others, own = counters.others_cpu_ns(), time.thread_time_ns()
    work()
    own = time.thread_time_ns() - own
    # Kernel threads may have been left some of it.
    time.sleep(0.1)
    return own + sum(counters.since(others, counters.others_cpu_ns()).values())


def reclaim(kind: str, run: Run) -> None:
    cgroup, _ = load_region(run, kind)
    cost = cpu_of(partial(cgroup.reclaim, "64M"))
    taken = cgroup.stat()["pgsteal"]
    if taken < 60 * PAGES_PER_MIB:
        raise Failure(f"only {taken // PAGES_PER_MIB} of 64 MiB were reclaimed")
    run.measure("per_page", round(cost / taken))


def aging_commands(cgroup: Cgroup) -> str:
    """What opens a generation for the cgroup on every node."""
    seqs = youngest_seqs().items()
    return "\n".join(f"+ {lruvec} {seq} 1 1" for lruvec, seq in seqs if lruvec.memcg == cgroup.id)


def age(kind: str, run: Run) -> None:
    if not os.path.exists(LRU_GEN) or not int(counters.read_text(ENABLED), 16) & 1:
        raise Skip("only the multi-generational LRU ages through debugfs")
    cgroup, program = load_region(run, kind)
    counters.write_text(LRU_GEN, aging_commands(cgroup))
    program.advance()
    cost = cpu_of(partial(counters.write_text, LRU_GEN, aging_commands(cgroup)))
    run.measure("per_page", round(cost / REGION_PAGES, 1))


def replay(limit_mib: int | None, run: Run) -> None:
    string = AccessString(tuple(Stream(kind, "zipf", 48) for kind in KINDS), 225_000)
    program = start(run, string, run.cgroup("cost", limit_mib), "-w", 25)
    parts = [program.advance(count_cpu=True) for _ in range(2)]
    run.measure("total", sum(part.cpu_ns for part in parts))
    if limit_mib:
        run.measure("swap_outs", sum(part.events["pswpout"] for part in parts))
        run.measure("misses", sum(counters.pages_read(part.events) for part in parts))
    elif any(counters.pages_reclaimed(part.events) for part in parts):
        run.invalid("there was memory pressure")


def cases(options: Namespace) -> list[Case]:
    def case(
        name: str, body: Callable[[Run], None], metrics: tuple[Metric, ...], pressure: bool
    ) -> Case:
        machine = Machine(memory_mib=384, swap="zram", swap_mib=256, icount=True, timeout_s=900)
        groups, default = (name.partition("-")[0],), options.size != "test"
        return Case(name, body, machine, metrics, (), groups, default, needs_pressure=pressure)

    io = (Metric("swap_outs", "pages"), Metric("misses", "pages"))
    return [
        *(case(f"reclaim-{kind}", partial(reclaim, kind), PER_PAGE, True) for kind in KINDS),
        *(case(f"age-{kind}", partial(age, kind), PER_PAGE, False) for kind in ("mmap", "anon")),
        case("replay-pressure", partial(replay, 32), (WHOLE, *io), True),
        case("replay-no-pressure", partial(replay, None), (WHOLE,), False),
    ]
