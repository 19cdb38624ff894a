# SPDX-License-Identifier: GPL-2.0
"""Let a process allocate until the OOM killer ends it, beside a bystander.

The bystander keeps touching 16 MiB of anonymous memory and 16 MiB of a mapped
file. The kill should come soon, come once, and stall the bystander little.
The cases differ in vm.swappiness.

This fills all of the machine's swap, and runs it out of memory on purpose.
"""

import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from functools import partial

from harness import counters
from harness.jobs import Job, Jobs
from harness.model import Case, Failure, Machine, Metric
from harness.options import mebibytes
from harness.run import Run

METRICS = (Metric("time_to_kill", "s", kind="time"), Metric("worst_stall", "ms", kind="time"))


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--memory",
        type=mebibytes,
        default=192,
        metavar="SIZE",
        help="the memory that is left free, and a guest's zram; default: 192M",
    )


def run_away(swappiness: int, run: Run) -> None:
    run.set_thp("never")
    run.set_sysctl("vm.swappiness", swappiness)
    run.set_readahead(128)
    quiet, greedy = run.cgroup("bystander"), run.cgroup("runaway")
    bystander = Jobs(run, [Job(quiet, 16, 2000, kind) for kind in ("anon", "mmap")])
    beyond_reach_mib = 2 * (run.options.memory + counters.meminfo_mib("SwapTotal"))
    runaway = Jobs(run, [Job(greedy, beyond_reach_mib, 0)])
    # The job inherits this, and is far larger than the process that starts it.
    counters.write_text(f"/proc/{runaway.process.pid}/oom_score_adj", 1000)
    run.squeeze(run.options.memory)
    bystander.start()
    time.sleep(2)
    bystander.check()

    started = time.monotonic()
    with suppress(Failure):
        runaway.start()
    elapsed = time.monotonic() - started
    if not greedy.stat("memory.events")["oom_kill"]:
        raise Failure("the runaway process was not killed")
    run.measure("time_to_kill", elapsed)
    # A stall is known only once it is over.
    time.sleep(2)
    run.measure("worst_stall", bystander.check())


def cases(options: Namespace) -> list[Case]:
    machine = Machine(memory_mib=options.memory + 192, swap="zram", swap_mib=options.memory)
    return [
        Case(
            f"swappiness-{swappiness}",
            partial(run_away, swappiness),
            machine,
            METRICS,
            default=options.size != "test",
            expects_oom_kill=True,
        )
        for swappiness in (60, 0)
    ]
