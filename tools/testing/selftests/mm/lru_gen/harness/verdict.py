# SPDX-License-Identifier: GPL-2.0
"""Running cases, judging them and printing KTAP."""

import os
import signal
import sys
from argparse import Namespace
from contextlib import ExitStack
from subprocess import CalledProcessError

from harness import counters, listing, programs
from harness.model import Case, Failure, Machine, Skip, WrongData
from harness.run import Run, comment

KSFT_PASS, KSFT_FAIL, KSFT_SKIP = 0, 1, 4

# The two counts are not read at one instant, so they cannot be asked to match.
ENGINE_SHARE = 0.9


def check_machine(machine: Machine) -> None:
    if os.geteuid():
        raise Skip("needs root")
    if (os.cpu_count() or 1) < machine.cpus:
        raise Skip(f"needs {machine.cpus} CPUs")
    if machine.nodes > 1 and not os.path.exists(
        f"/sys/devices/system/node/node{machine.nodes - 1}"
    ):
        raise Skip(f"needs {machine.nodes} NUMA nodes")
    # The swap header takes a page of the size that was asked for.
    if machine.swap != "none" and counters.meminfo_mib("SwapTotal") + 1 < machine.swap_mib:
        raise Skip(f"needs {machine.swap_mib} MiB of swap, preferably on {machine.swap}")


def run_and_judge(run: Run) -> None:
    case, expect_engine = run.case, run.options.expect_engine
    check_machine(case.machine)
    for program in case.programs:
        if not programs.on_path(program):
            raise Skip(f"{program} is not on PATH")

    evictions_before = listing.engine_evictions() if expect_engine else 0
    before = counters.vmstat()
    try:
        case.body(run)
    except WrongData as error:
        run.invalid(f"wrong data: {error}")
    except (Failure, OSError) as failure:
        if counters.vmstat()["oom_kill"] == before["oom_kill"]:
            raise
        comment(f"after an OOM kill: {failure}")
    events = counters.since(before, counters.vmstat())

    kills, reclaimed = events["oom_kill"], counters.pages_reclaimed(events)
    run.measure("oom_kills", kills)
    if case.needs_pressure and not reclaimed and not kills:
        run.invalid("no memory pressure: nothing was reclaimed")
    if not kills and not run.problems:
        for metric in case.metrics:
            if metric.name not in run.reported:
                run.invalid(f"{metric.name} was not measured")
    if expect_engine:
        evicted = listing.engine_evictions() - evictions_before
        comment(f"the engine evicted {evicted} pages; the kernel reclaimed {reclaimed}")
        if evicted < ENGINE_SHARE * reclaimed:
            raise Failure("reclaim did not go through the multi-generational LRU")
        if kills and not case.expects_oom_kill:
            raise Failure("the OOM killer ran")


def run_case(number: int, title: str, case: Case, options: Namespace) -> int:
    try:
        with ExitStack() as cleanup:
            run = Run(case, options, cleanup)
            run_and_judge(run)
        status = KSFT_FAIL if run.problems else KSFT_PASS
    except Skip as reason:
        print(f"ok {number} {title} # SKIP {reason}", flush=True)
        return KSFT_SKIP
    except (Failure, OSError, CalledProcessError) as failure:
        comment(f"error: {failure}")
        status = KSFT_FAIL
    print(f"{'ok' if status == KSFT_PASS else 'not ok'} {number} {title}", flush=True)
    return status


def run_cases(scenario: str, cases: list[Case], options: Namespace) -> int:
    """Returns kselftest's exit status: a skip only if nothing failed."""
    # Unwind on a signal, so that the knobs are restored.
    for fatal in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(fatal, lambda number, _frame: sys.exit(128 + number))

    # A server that runs as another user has to reach its files.
    os.umask(0o022)
    print(f"KTAP version 1\n1..{len(cases)}", flush=True)
    statuses = [
        run_case(number, f"{scenario}.{case.name}", case, options)
        for number, case in enumerate(cases, 1)
    ]
    return KSFT_FAIL if KSFT_FAIL in statuses else max(statuses)
