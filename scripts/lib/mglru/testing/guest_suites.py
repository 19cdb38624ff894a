# SPDX-License-Identifier: GPL-2.0
"""The suites that run in guests."""

import dataclasses
import json
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from mglru import SCENARIOS, guest, host, process, programs, rootfs
from mglru.arch import ARCHES
from mglru.guest import GuestResult, Machine
from mglru.testing.context import Context
from mglru.testing.guest_jobs import job, tap
from mglru.testing.jobs import Job
from mglru.testing.results import Result, excuse

ENABLED = "/sys/kernel/mm/lru_gen/enabled"


def kunit(context: Context) -> Iterator[Job]:
    parser = context.tap
    arguments = ("kunit.enable=1", "kunit.filter_glob=lru_gen*")
    machine = Machine(memory_mib=512, swap="zram", swap_mib=128, kernel_args=arguments)

    def parse(outcome: GuestResult) -> list[Result]:
        return parser.parse(outcome.console, "kunit")

    yield job(context, "kunit", "kunit", machine, ["true"], parse)


def kselftest(context: Context) -> Iterator[Job]:
    parser = context.tap
    with context.workspace() as space:
        folder = programs.selftests(space, "mm", context.scratch, "lru_gen_tests")
    machine = Machine(memory_mib=384, cpus=2, nodes=2, swap="disk", swap_mib=256)
    out_of_reach = {
        "needs a memory block in ZONE_MOVABLE": "it has a guest of its own on the debug flavour"
    }
    if context.kernel.arch == ARCHES["i386"]:
        # It has no NUMA, but it has memory that the kernel does not map.
        machine = dataclasses.replace(machine, nodes=1, kernel_args=("highmem=128M",))
        out_of_reach |= dict.fromkeys(("needs two nodes", "needs 64 bits"), "this is i386")
    if context.kernel.arch == ARCHES["arm64"]:
        out_of_reach["needs accessed bits in non-leaf PMDs"] = "QEMU does not emulate FEAT_HAFT"

    def parse(outcome: GuestResult) -> list[Result]:
        return [excuse(result, out_of_reach) for result in parser.parse_vmtests(outcome.output)]

    yield job(
        context,
        "kselftest",
        "run_vmtests.sh",
        machine,
        ["./run_vmtests.sh", "-n", "-t", "lru_gen"],
        parse,
        timeout=1800,
        cwd=folder,
        needs=[folder],
    )
    yield _boot_parameter(context, "0x1", "0x0001")
    yield _boot_parameter(context, "n", "0x0000")
    yield from _without_v2(context, folder, "cgroup v1", "v1")
    yield from _without_v2(context, folder, "no memcg", "none", "cgroup_disable=memory")
    if context.kernel.has("ACPI_HMAT"):
        machine = Machine(memory_mib=384, nodes=2, tiered=True)
        argv = ["sh", str(guest.FILES / "demotion.sh")]
        yield job(context, "kselftest", "demotion", machine, argv, tap(context, "demotion"))
    if context.kernel.has("MEMORY_HOTREMOVE"):
        yield _hotplug(context, folder, "hotplug")
        yield _hotplug(context, folder, "no memcg hotplug", "cgroup_disable=memory")


def _hotplug(context: Context, selftests: Path, name: str, *kernel_args: str) -> Job:
    machine = Machine(memory_mib=448, disk_mib=0, kernel_args=("movablecore=384M", *kernel_args))
    argv, parse = [selftests / "lru_gen_hotplug"], tap(context, name)
    return job(context, "kselftest", name, machine, argv, parse, needs=[selftests])


def _boot_parameter(context: Context, value: str, expected: str) -> Job:
    """A kselftest cannot reboot, so the boot parameter is checked from here."""
    name = f"lru_gen={value}"

    def parse(outcome: GuestResult) -> list[Result]:
        actual = outcome.output.strip()
        detail = f"{ENABLED} reads '{actual}', not '{expected}'"
        return [Result(name, "passed" if actual == expected else "failed", detail)]

    machine = Machine(memory_mib=256, disk_mib=0, kernel_args=(name,))
    return job(context, "kselftest", name, machine, ["cat", ENABLED], parse)


def _without_v2(
    context: Context, selftests: Path, title: str, mode: str, *kernel_args: str
) -> Iterator[Job]:
    """The other kselftests need the memory controller on cgroup v2."""
    machine = Machine(memory_mib=192, swap="zram", swap_mib=256, kernel_args=kernel_args)
    enter = ["sh", str(guest.FILES / "in_cgroup_v1.sh")] if mode == "v1" else []
    commands = {
        title: ["sh", str(guest.FILES / "reclaim_without_v2.sh"), mode],
        f"{title} lru_gen_global": [str(selftests / "lru_gen_global")],
    }
    for name, argv in commands.items():
        parse, needs = tap(context, name), [guest.FILES, selftests]
        yield job(context, "kselftest", name, machine, [*enter, *argv], parse, needs=needs)


def scenarios(context: Context) -> Iterator[Job]:
    host.require(host.WORKLOADS)
    env = {"LRU_GEN_TEST_BIN": str(programs.scenario_programs())}
    describe = [sys.executable, str(programs.RUN_SCENARIO), "--describe", "--size", "test"]
    for case in json.loads(process.run("list the scenarios", describe, env=env))["cases"]:
        name = f"{case['scenario']} {case['case']}"
        timeout = case["machine"].pop("timeout_s")
        argv = [*programs.SCENARIO_COMMAND, *case["argv"], "--expect-engine"]
        clock = {"icount": True, "device": "nvme"} if "programs" in case["groups"] else {}
        machine, parse = Machine(**case["machine"] | clock), tap(context, name)
        yield job(context, "scenarios", name, machine, argv, parse, timeout=timeout, env=env)


def cgroup(context: Context) -> Iterator[Job]:
    with context.workspace() as space:
        folder = programs.selftests(space, "cgroup", context.scratch, "{output}/test_memcontrol")
    steps = [
        f"echo y >{ENABLED}",
        # It makes its files in the working directory, where they must be page cache, not tmpfs.
        'cd "$LRU_GEN_TEST_DIR"',
        # Small folios: test_memcg_low allows less error than a huge one from each memcg makes.
        'blockdev --setra 256 "$(findmnt -no SOURCE -T .)"',
        # Its readers share one file offset, and get equal parts only if none preempts another.
        f"exec chrt --fifo 1 {shlex.quote(str(folder / 'test_memcontrol'))}",
    ]
    machine = Machine(memory_mib=1024, swap="disk", swap_mib=512)
    name = "test_memcontrol"
    argv = ["sh", "-c", " && ".join(steps)]
    yield job(context, "cgroup", name, machine, argv, tap(context, name))


def torture(context: Context) -> Iterator[Job]:
    args = context.args
    if (reason := rootfs.obstacle()) and "torture" not in args.suites:
        skip = Result("torture", "skipped", reason, excused=not args.no_skips)
        yield Job("torture", "torture", lambda: [skip])
        return
    built = programs.scenario_programs()
    argv = ["python3", "-S", str(SCENARIOS / "run_torture.py")]
    argv += [f"--seconds={args.seconds}", f"--seed={args.seed}"]
    argv += ["--classic"] if args.classic else []
    # Enough for a whole memory block on each node, below what the kernel reserves at its top.
    arguments = ("movablecore=540M", "UNSWAPPED_INIT=y")
    machine = Machine(1024, cpus=4, nodes=2, swap="disk", swap_mib=256, kernel_args=arguments)
    parser = context.tap

    def parse(outcome: GuestResult) -> list[Result]:
        if args.verbose:
            process.say(f"the torture's own account:\n{outcome.output}")
        return parser.parse(outcome.output, "torture")

    yield job(
        context,
        "torture",
        "torture",
        machine,
        argv,
        parse,
        timeout=args.seconds + guest.DEFAULT_TIMEOUT_S,
        env={"LRU_GEN_TEST_BIN": str(built)},
        root=rootfs.unpacked(context.kernel.arch.debian_name, "stress-ng"),
        needs=[SCENARIOS, built],
    )
