# SPDX-License-Identifier: GPL-2.0
"""Run your own program under a memory limit.

  run_scenario.py command --memory 256M -- sort -o /dev/null big.txt

The words after "--" are run as they are, with no shell, in the current folder.
$LRU_GEN_TEST_DIR names an empty folder on the test disk. Misses are reads from
block devices; in a guest, the host's files are not on one, so copy data to that
folder. A program that fails, or that fits in its limit, fails the case.
"""

import os
import subprocess
from argparse import ArgumentParser, Namespace

from harness import programs, workload
from harness.model import BadInput, Case, Failure, Machine
from harness.options import integer, mebibytes, positive
from harness.run import Run, comment, finish

SHOWN_BYTES = 4096


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--memory", type=mebibytes, default=256, metavar="SIZE", help="the limit; default: 256M")
    add("--machine-wide", action="store_true", help="leave only --memory free, and set no limit")
    add("--swappiness", type=integer(0, 200), default=60, metavar="N", help="default: 60")
    add("--swap", choices=("none", "zram", "disk"), default="zram", help="default: zram")
    guest = parser.add_argument_group("the guest to run in").add_argument
    guest("--swap-size", type=mebibytes, metavar="SIZE", help="default: four times --memory")
    guest("--disk-size", type=mebibytes, default=2048, metavar="SIZE", help="default: 2G")
    guest("--cpus", type=integer(1, 256), default=1, metavar="N", help="default: 1")
    guest("--timeout", type=positive, default=3600, metavar="SECONDS", help="default: 3600")


def show_output(path: str) -> None:
    """Marked, so that no line of it can pass for one of ours."""
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - SHOWN_BYTES))
        for line in file.read().decode(errors="replace").splitlines():
            comment(f"output: {line}")


def run_command(run: Run) -> None:
    options = run.options
    if not programs.on_path(options.command[0]) and not os.access(options.command[0], os.X_OK):
        raise Failure(f"{options.command[0]}: no such program")
    run.set_sysctl("vm.swappiness", options.swappiness)
    cgroup = run.cgroup("command", None if options.machine_wide else options.memory)
    if options.swap == "none":
        cgroup.forbid_swap()
    folder, log = f"{run.dir}/work", f"{run.dir}/output"
    os.mkdir(folder)
    environment = {**os.environ, "LRU_GEN_TEST_DIR": folder}
    if options.machine_wide:
        run.squeeze(options.memory)
    else:
        run.drop_caches()

    with open(log, "wb") as output:
        run.cleanup.callback(show_output, log)
        streams = {"stdout": output, "stderr": subprocess.STDOUT}
        with workload.measured(run, cgroup):
            finish(run.spawn(options.command, cgroup, env=environment, **streams))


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
    name = "".join(
        letter if letter.isalnum() else "_" for letter in os.path.basename(options.command[0])
    )
    return [Case(name or "program", run_command, machine, workload.METRICS)]
