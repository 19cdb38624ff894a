# SPDX-License-Identifier: GPL-2.0
"""The suites that run in guests."""

import dataclasses
import json
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from mglru import console, guest, host, process, programs
from mglru.errors import Error
from mglru.guest import GuestResult, Machine
from mglru.testing.context import Context
from mglru.testing.jobs import Job
from mglru.testing.results import Result

ENABLED = "/sys/kernel/mm/lru_gen/enabled"
# Lockdep and mm's checks cost this much time and memory.
DEBUG_SLOWDOWN = 5
DEBUG_MEMORY_MIB = 64
# The first and the last cpuset patch the kernel's text, which QEMU 7.2 can get wrong.
NO_CPUSETS = "echo -cpuset >/sys/fs/cgroup/cgroup.subtree_control"
EMULATOR_RETRIES = 2


def _job(
    context: Context,
    suite: str,
    name: str,
    machine: Machine,
    argv: Sequence[str | Path],
    parse: Callable[[GuestResult], list[Result]],
    *,
    timeout: float = guest.DEFAULT_TIMEOUT_S,
    env: Mapping[str, str] | None = None,
    cwd: Path = Path("/"),
) -> Job:
    """A job that fails if its guest does, or if its command fails without saying why."""
    kernel = context.kernel
    machine = dataclasses.replace(
        machine, accelerator="tcg" if machine.icount else context.args.accel
    )
    if kernel.debug:
        timeout *= DEBUG_SLOWDOWN
        machine = dataclasses.replace(machine, memory_mib=machine.memory_mib + DEBUG_MEMORY_MIB)

    def boot(retries: int) -> GuestResult:
        outcome = guest.run(kernel, machine, argv, timeout=timeout, env=env, cwd=cwd)
        if retries and console.stale_breakpoint(outcome.console):
            process.say(f"{name}: QEMU ran a breakpoint that was already gone; booting again")
            return boot(retries - 1)
        return outcome

    def run() -> list[Result]:
        outcome = boot(0 if machine.uses_kvm else EMULATOR_RETRIES)
        results = parse(outcome)
        try:
            outcome.check()
        except Error as error:
            return [*results, Result(f"{name}: guest", "failed", str(error))]
        if outcome.status and all(result.status == "passed" for result in results):
            detail = f"exit status {outcome.status}\n{process.tail(outcome.output)}"
            results.append(Result(f"{name}: exit status", "failed", detail))
        return results

    return Job(suite, name, run, machine.cpus)


def _tap(context: Context, name: str) -> Callable[[GuestResult], list[Result]]:
    parser = context.tap
    return lambda outcome: parser.parse(outcome.output, name)


def kunit(context: Context) -> Iterator[Job]:
    parser = context.tap
    arguments = ("kunit.enable=1", "kunit.filter_glob=lru_gen*")
    machine = Machine(memory_mib=512, swap="zram", swap_mib=128, kernel_args=arguments)

    def parse(outcome: GuestResult) -> list[Result]:
        return parser.parse(outcome.console, "kunit")

    yield _job(context, "kunit", "kunit", machine, ["true"], parse)


def kselftest(context: Context) -> Iterator[Job]:
    parser = context.tap
    with context.workspace() as space:
        folder = programs.selftests(space, "mm", "lru_gen_tests", context.scratch)
    yield _job(
        context,
        "kselftest",
        "run_vmtests.sh",
        Machine(memory_mib=384, cpus=2, nodes=2, swap="disk", swap_mib=256),
        ["sh", "-c", f"{NO_CPUSETS} && exec ./run_vmtests.sh -n -t lru_gen"],
        lambda outcome: parser.parse_vmtests(outcome.output),
        timeout=1800,
        cwd=folder,
    )
    yield _boot_parameter(context, "0x1", "0x0001")
    yield _boot_parameter(context, "n", "0x0000")
    yield _without_v2(context, "cgroup v1", "v1")
    yield _without_v2(context, "no memcg", "none", "cgroup_disable=memory")


def _boot_parameter(context: Context, value: str, expected: str) -> Job:
    """A kselftest cannot reboot, so the boot parameter is checked from here."""
    name = f"lru_gen={value}"

    def parse(outcome: GuestResult) -> list[Result]:
        actual = outcome.output.strip()
        detail = f"{ENABLED} reads '{actual}', not '{expected}'"
        return [Result(name, "passed" if actual == expected else "failed", detail)]

    machine = Machine(memory_mib=256, disk_mib=0, kernel_args=(name,))
    return _job(context, "kselftest", name, machine, ["cat", ENABLED], parse)


def _without_v2(context: Context, name: str, mode: str, *kernel_args: str) -> Job:
    """The kselftests need the memory controller on cgroup v2."""
    machine = Machine(memory_mib=192, swap="zram", swap_mib=256, kernel_args=kernel_args)
    argv = ["sh", str(guest.FILES / "reclaim_without_v2.sh"), mode]
    return _job(context, "kselftest", name, machine, argv, _tap(context, name))


def scenarios(context: Context) -> Iterator[Job]:
    host.require(host.WORKLOADS)
    env = {"LRU_GEN_TEST_BIN": str(programs.scenario_programs())}
    describe = [sys.executable, str(programs.RUN_SCENARIO), "--describe", "--size", "test"]
    for case in json.loads(process.run("list the scenarios", describe, env=env))["cases"]:
        name = f"{case['scenario']} {case['case']}"
        timeout = case["machine"].pop("timeout_s")
        argv = [*programs.SCENARIO_COMMAND, *case["argv"], "--expect-engine"]
        machine, parse = Machine(**case["machine"]), _tap(context, name)
        yield _job(context, "scenarios", name, machine, argv, parse, timeout=timeout, env=env)


def cgroup(context: Context) -> Iterator[Job]:
    with context.workspace() as space:
        folder = programs.selftests(space, "cgroup", "{output}/test_memcontrol", context.scratch)
    # It makes its files in the working directory, where they must be page cache, not tmpfs.
    test = shlex.quote(str(folder / "test_memcontrol"))
    # Its readers share one file offset, and get equal parts only if none preempts another.
    script = f'echo y >{ENABLED} && cd "$LRU_GEN_TEST_DIR" && exec chrt --fifo 1 {test}'
    machine = Machine(memory_mib=1024, swap="disk", swap_mib=512)
    name = "test_memcontrol"
    yield _job(context, "cgroup", name, machine, ["sh", "-c", script], _tap(context, name))


def torture(context: Context) -> Iterator[Job]:
    host.require(host.TORTURE)
    args = context.args
    env = {"LRU_GEN_TEST_BIN": str(programs.scenario_programs())}
    argv = ["python3", "-S", str(programs.SCENARIOS / "run_torture.py")]
    argv += [f"--seconds={args.seconds}", f"--seed={args.seed}"]
    # Enough for a whole memory block on each node, below what the kernel reserves at its top.
    movable = ("movablecore=540M",)
    machine = Machine(1024, cpus=4, nodes=2, swap="disk", swap_mib=256, kernel_args=movable)
    parse, timeout = _tap(context, "torture"), args.seconds + guest.DEFAULT_TIMEOUT_S
    yield _job(context, "torture", "torture", machine, argv, parse, timeout=timeout, env=env)
