# SPDX-License-Identifier: GPL-2.0
"""Run your own program under a memory limit.

  run_scenario.py command --memory 256M -- sort -o /dev/null big.txt

The words after "--" are run as they are, with no shell, in the current folder.
$LRU_GEN_TEST_DIR names an empty folder on the test disk, and $LRU_GEN_SEED holds
the seed. Misses are reads from block devices; in a guest, the host's files are
not on one, so copy data to that folder with --set-up. A program that fails, or
that fits in its limit, fails the case.

With --bring, and always on the counted clock, the warm-up and the program see
only that folder, the program itself and what --bring names.
"""

import os
import re
import subprocess
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from functools import partial

from harness import clock, counters, programs, workload
from harness.jail import Jail, interpreters
from harness.model import OOM_KILLS, SWAP_KINDS, BadInput, Case, Failure, Machine, Metric
from harness.options import integer, mebibytes, positive
from harness.run import Run
from harness.transcript import Transcript, find_figure

SHELL = "/bin/sh"
MAX_NAME = 40


def case_name(text: str) -> str:
    if text.lower() == "all" or not re.fullmatch(rf"\w[\w.+-]{{,{MAX_NAME - 1}}}", text, re.ASCII):
        raise ArgumentTypeError(
            f'{text!r} is not up to {MAX_NAME} letters, digits and "_.+-", other than "all"'
        )
    return text


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--memory", type=mebibytes, default=256, metavar="SIZE", help="the limit; default: 256M")
    add("--machine-wide", action="store_true", help="leave only --memory free, and set no limit")
    add("--swappiness", type=integer(0, 200), default=60, metavar="N", help="default: 60")
    add("--swap", choices=SWAP_KINDS, default="zram", help="default: zram")
    add("--name", type=case_name, help="of the case; default: the program's")
    add("--set-up", metavar="SCRIPT", help="for sh, first: outside the limit and the figures")
    add("--warm-up", metavar="SCRIPT", help="for sh, next: under the limit, outside the figures")
    for better in ("higher", "lower"):
        about = f"a figure that the program prints after LABEL, and that is better when {better}"
        add(f"--{better}", action="append", metavar="LABEL", help=about)
    about = "a program, file or folder to copy to the test disk; may be repeated"
    add("--bring", action="append", metavar="PATH", help=about)
    guest = parser.add_argument_group("the guest to run in").add_argument
    guest("--swap-size", type=mebibytes, metavar="SIZE", help="default: four times --memory")
    guest("--disk-size", type=mebibytes, default=2048, metavar="SIZE", help="default: 2G")
    guest("--cpus", type=integer(1, 256), default=1, metavar="N", help="default: 1")
    guest("--timeout", type=positive, default=3600, metavar="SECONDS", help="default: 3600")


def own_metrics(options: Namespace) -> dict[str, Metric]:
    """By label. They are taken to depend on time, which is the safe side."""
    found: dict[str, Metric] = {}
    taken = {metric.name for metric in (*workload.METRICS, OOM_KILLS)}
    for better in ("higher", "lower"):
        for label in getattr(options, better) or ():
            name = "_".join(re.findall(r"[a-z0-9]+", label.lower()))
            if not name:
                raise BadInput(f"--{better}: {label!r} has no letter or digit to name it by")
            name = f"own_{name}" if name in taken else name
            if any(metric.name == name for metric in found.values()):
                raise BadInput(f"--{better}: {label!r} is given twice")
            found[label] = Metric(name, "as printed", better, "time")
    return found


def starter(run: Run) -> Callable[..., subprocess.Popen[str]]:
    """What starts the warm-up and the program."""
    options = run.options
    if not options.bring and not clock.counted():
        return run.spawn
    for name in options.bring or ():
        if not programs.on_path(name) and not os.path.exists(name):
            raise Failure(f"--bring {name}: no such program, file or folder")
    jail = Jail(run)
    jail.bring(options.command[0], *interpreters(options.command[0]), SHELL, *options.bring or ())
    os.makedirs(jail.root + os.getcwd(), exist_ok=True)
    return partial(jail.spawn, cwd=os.getcwd())


def run_command(run: Run) -> None:
    options = run.options
    run.set_sysctl("vm.swappiness", options.swappiness)
    # The folder first, so that it outlasts any server that is left in the cgroup.
    os.mkdir(folder := f"{run.dir}/work")
    transcript = Transcript(f"{run.dir}/output")
    run.cleanup.callback(transcript.close)
    cgroup = run.cgroup("command", None if options.machine_wide else options.memory)
    if options.swap == "none":
        cgroup.forbid_swap()
    environment = os.environ | {"LRU_GEN_TEST_DIR": folder, "LRU_GEN_SEED": str(options.seed)}
    popen = {"env": environment, "stdout": transcript.fd, "stderr": subprocess.STDOUT}

    def script(step: str, process: subprocess.Popen[str]) -> None:
        try:
            transcript.follow(process)
        except Failure as failure:
            raise Failure(f"the {step} failed: {failure}") from failure

    if options.set_up:
        script("set-up", run.spawn([SHELL, "-c", options.set_up], run.cgroup("set_up"), **popen))
    if not programs.on_path(options.command[0]) and not os.access(options.command[0], os.X_OK):
        raise Failure(f"{options.command[0]}: no such program")
    start = starter(run)
    clock.prepare(run)
    if options.machine_wide:
        run.squeeze(options.memory)
    else:
        run.drop_caches()
    if options.warm_up:
        script("warm-up", start([SHELL, "-c", options.warm_up], cgroup, **popen))

    offset, refaults = transcript.passed, cgroup.stat()["workingset_refault_file"]
    with clock.undisturbed(run):
        before, stall_us, started = counters.vmstat(), cgroup.stall_us(), time.monotonic()
        transcript.follow(start(options.command, cgroup, **popen))
        elapsed, events = time.monotonic() - started, counters.since(before, counters.vmstat())
    workload.report(run, events, cgroup.stat()["workingset_refault_file"] - refaults, elapsed)
    run.measure("stall", (cgroup.stall_us() - stall_us) / 1e6)
    if not counters.pages_reclaimed(events):
        run.invalid("no memory pressure: nothing was reclaimed while the program ran")
    for label, metric in own_metrics(options).items():
        try:
            run.measure(metric.name, find_figure(label, transcript.since(offset)))
        except ValueError as error:
            run.invalid(str(error))


def cases(options: Namespace) -> list[Case]:
    if not options.command:
        if options.describe:
            return []
        raise BadInput('name the program to run after "--"')
    swap_mib = 0 if options.swap == "none" else options.swap_size or 4 * options.memory
    machine = Machine(
        # zram keeps its pages outside the limit.
        memory_mib=256 + options.memory + (swap_mib if options.swap == "zram" else 0),
        cpus=options.cpus,
        swap=options.swap,
        swap_mib=swap_mib,
        disk_mib=options.disk_size,
        timeout_s=options.timeout,
    )
    name = options.name or "".join(
        letter if letter.isalnum() else "_" for letter in os.path.basename(options.command[0])
    )
    metrics = (*own_metrics(options).values(), *workload.METRICS)
    return [Case(name or "program", run_command, machine, metrics)]
