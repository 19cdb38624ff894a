# SPDX-License-Identifier: GPL-2.0
"""Run loads that check their own data, while everything around them changes at random.

This takes swap and memory away, injects faults and causes OOM kills: use a virtual machine.
It needs stress-ng, two NUMA nodes, a swap disk and a spare zram0. Some tests skip without
CONFIG_LRU_GEN_DEBUG, fault injection, null_blk, or a memory block in ZONE_MOVABLE (movablecore=).

Each load and tormentor is a test, which fails if it never took effect. The seed fixes what
each of them chooses, but not how they interleave. Of each one's longest turn, if that was
long, it says where the time went.
"""

import os
import threading
import time
import traceback
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from glob import glob
from random import Random

from harness import counters, listing, programs
from harness.counters import write_text
from harness.model import Case, Failure, Machine, Skip
from harness.options import integer, positive
from harness.run import THP, ZSWAP, Run, comment
from harness.verdict import KSFT_FAIL, KSFT_PASS, KSFT_SKIP, check_machine
from torture import audit, loads, slow_device, squeezes, tormentors
from torture.arena import Arena
from torture.tormentors import DEBUGFS
from torture.turns import Turn

MACHINE = Machine(cpus=2, nodes=2, swap="disk", swap_mib=256)
ZRAM_MIB = 256
# How long past the end a thread may go on trying for its first success, or finishing its last.
OVERTIME_S = 300
SAMPLE_S = 2

Action = Callable[[Arena, Random], bool]
# For each: the number of threads, and the longest pause between two turns, in seconds.
ACTIONS: dict[Action, tuple[int, float]] = {
    loads.churn: (6, 0.1),
    loads.stress_ng: (1, 10),
    loads.fill_the_machine: (1, 20),
    squeezes.nest_limits: (1, 30),
    squeezes.flood_slab: (1, 30),
    squeezes.swap_slowly: (1, 30),
    tormentors.switch_features: (1, 10),
    tormentors.set_min_ttl: (1, 20),
    tormentors.resize_cgroup: (1, 1),
    tormentors.move_between_cgroups: (1, 2),
    tormentors.replace_cgroups: (1, 6),
    tormentors.age_by_debugfs: (2, 2),
    tormentors.evict_by_debugfs: (2, 4),
    tormentors.reclaim: (2, 4),
    tormentors.compact: (1, 20),
    tormentors.split_huge_pages: (1, 20),
    tormentors.cycle_swap: (1, 20),
    tormentors.cycle_memory: (1, 20),
    tormentors.fail_slab: (1, 30),
    tormentors.fail_pages: (1, 30),
    tormentors.fail_swap_io: (1, 30),
}
# What --classic leaves out.
OF_THE_ENGINE = (
    tormentors.switch_features,
    tormentors.set_min_ttl,
    tormentors.age_by_debugfs,
    tormentors.evict_by_debugfs,
)
AUDITS = (audit.lists_are_sound, audit.counters_agree, audit.cgroups_are_freed)
# What a test needs of the kernel, beyond the engine.
NEEDS: dict[object, str] = {
    squeezes.swap_slowly: slow_device.DRIVER,
    tormentors.cycle_memory: "/sys/devices/system/memory",
    tormentors.fail_slab: f"{DEBUGFS}/failslab",
    tormentors.fail_pages: f"{DEBUGFS}/fail_page_alloc",
    tormentors.fail_swap_io: f"{DEBUGFS}/fail_make_request",
    audit.lists_are_sound: listing.LRU_GEN_CHECK,
}


def can_run(test: object) -> bool:
    return os.path.exists(NEEDS.get(test, DEBUGFS))


class Actor(threading.Thread):
    def __init__(self, arena: Arena, action: Action, number: int) -> None:
        super().__init__(daemon=True)
        self.arena, self.action = arena, action
        self.random = Random(f"{arena.run.options.seed} {action.__name__} {number}")
        self.effects = 0
        self.turn = self.longest = Turn()
        self.error: Exception | None = None

    def run(self) -> None:
        try:
            while not self.arena.over.is_set():
                self.turn = Turn()
                self.effects += self.action(self.arena, self.random)
                self.turn.end()
                self.longest = max(self.longest, self.turn, key=lambda turn: turn.seconds)
                self.arena.pause(self.random, ACTIONS[self.action][1] if self.effects else 1)
        except Exception as error:
            self.error = error
            self.arena.over.set()


def prepare(run: Run) -> None:
    check_machine(MACHINE)
    if not programs.on_path("stress-ng"):
        raise Skip("stress-ng is not on PATH")

    # The threads' stacks too: a page that cannot be swapped in is a bus error.
    run.pin_harness(future=True)
    write_text("/proc/self/oom_score_adj", -1000)
    # If an injected fault keeps the kernel from updating an rseq area, it sends SIGSEGV.
    os.environ["GLIBC_TUNABLES"] = "glibc.pthread.rseq=0"
    run.set_sysctl("vm.oom_dump_tasks", 0)
    run.set_knob(tormentors.ENABLED, "n" if run.options.classic else "y")
    run.cleanup.callback(write_text, ZSWAP, counters.read_text(ZSWAP))
    run.set_thp("madvise")
    run.set_knob(f"{THP}/hugepages-64kB/enabled", "madvise")

    write_text("/sys/block/zram0/disksize", f"{ZRAM_MIB}M")
    run.cleanup.callback(write_text, "/sys/block/zram0/reset", 1)
    run.call(["mkswap", "--quiet", "/dev/zram0"])
    run.call(["swapon", "/dev/zram0"])
    run.cleanup.callback(run.call, ["swapoff", "/dev/zram0"])
    if can_run(squeezes.swap_slowly):
        slow_device.create(run)
    aim_faults(run)
    renice_khugepaged()


def renice_khugepaged() -> None:
    """At nice 19 the loads starve it, and it may hold RCU meanwhile, which is a stall."""
    for comm in glob("/proc/[0-9]*/comm"):
        with suppress(FileNotFoundError, ProcessLookupError):
            if counters.read_text(comm) == "khugepaged\n":
                os.setpriority(os.PRIO_PROCESS, int(comm.split("/")[2]), 0)


def aim_faults(run: Run) -> None:
    """Allocations fail only for the churners, which ask for it, and I/O only for swap."""
    allocations: dict[str, object] = {"verbose": 0, "task-filter": "Y", "ignore-gfp-wait": "N"}
    settings: dict[object, dict[str, object]] = {
        tormentors.fail_slab: allocations,
        tormentors.fail_pages: allocations | {"min-order": 0, "ignore-gfp-highmem": "N"},
        tormentors.fail_swap_io: {"verbose": 0},
    }
    for fault in filter(can_run, settings):
        for knob, value in settings[fault].items():
            run.set_knob(f"{NEEDS[fault]}/{knob}", value)
    if can_run(tormentors.fail_swap_io):
        for device in map(os.path.basename, tormentors.swap_devices()):
            run.set_knob(f"/sys/class/block/{device}/make-it-fail", 1)


def actions_of(run: Run) -> list[Action]:
    return [action for action in ACTIONS if not (run.options.classic and action in OF_THE_ENGINE)]


def watch(actors: list[Actor], seconds: float, until: Callable[[], bool]) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and not until():
        time.sleep(SAMPLE_S)
        for actor in actors:
            actor.turn.sample(actor.native_id)


def torture(arena: Arena) -> list[Actor]:
    actions = set(filter(can_run, actions_of(arena.run)))
    actors = [Actor(arena, action, n) for action in actions for n in range(ACTIONS[action][0])]

    def has_enough() -> bool:
        return arena.over.is_set() or {one.action for one in actors if one.effects} == actions

    for actor in actors:
        actor.start()
    watch(actors, arena.run.options.seconds, arena.over.is_set)
    watch(actors, OVERTIME_S, has_enough)
    arena.over.set()
    watch(actors, OVERTIME_S, lambda: not any(actor.is_alive() for actor in actors))
    return actors


def judge(actors: list[Actor]) -> None:
    effects = sum(actor.effects for actor in actors)
    longest = max((actor.longest for actor in actors), key=lambda turn: turn.seconds)
    comment(f"took effect {effects} times; the longest turn lasted {longest.seconds:.0f} s")
    for line in longest.account():
        comment(f"  {line}")
    for actor in actors:
        if actor.error:
            raise Failure("".join(traceback.format_exception(actor.error)))
        if actor.is_alive():
            raise Failure("\n".join(["it hangs", *actor.turn.account()]))
    if not effects:
        raise Failure("it never took effect")


def run_tests(run: Run) -> bool:
    before, evicted = counters.vmstat(), listing.engine_evictions()
    arena = Arena(run)
    actors = torture(arena)
    evicted = listing.engine_evictions() - evicted
    events = counters.since(before, counters.vmstat())
    if run.options.classic:
        evicted = counters.pages_reclaimed(events)
        # The audits read the generations.
        write_text(tormentors.ENABLED, "y")
    arena.fell()
    verdicts: list[bool] = []

    def report(subject: Callable[..., object], test: Callable[[], None]) -> None:
        title = f"{len(verdicts) + 1} {subject.__name__}"
        try:
            if can_run(subject):
                test()
            else:
                title += f" # SKIP needs {NEEDS[subject]}"
            verdicts.append(True)
        except Failure as failure:
            comment(str(failure))
            verdicts.append(False)
        print(f"{'ok' if verdicts[-1] else 'not ok'} {title}", flush=True)

    def engine_reclaimed() -> None:
        comment(f"{evicted} pages were evicted; there were {events['oom_kill']} OOM kills")
        if not evicted:
            raise Failure("no memory pressure")

    print(f"KTAP version 1\n1..{len(actions_of(run)) + 1 + len(AUDITS)}")
    for action in actions_of(run):
        report(action, partial(judge, [one for one in actors if one.action is action]))
    report(engine_reclaimed, engine_reclaimed)
    for check in AUDITS:
        report(check, partial(check, run))
    return all(verdicts)


def main(argv: list[str]) -> int:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--seconds", type=positive, default=60, help="default: 60")
    add("--seed", type=integer(0, 2**31 - 1), default=1, help="default: 1")
    add("--classic", action="store_true", help="keep the classic LRU on instead, to compare")
    add("--dir", type=os.path.abspath, help="a folder on a disk; default: $LRU_GEN_TEST_DIR")
    options: Namespace = parser.parse_args(argv)
    try:
        with ExitStack() as cleanup:
            run = Run(Case("torture", prepare, MACHINE, ()), options, cleanup)
            prepare(run)
            return KSFT_PASS if run_tests(run) else KSFT_FAIL
    except Skip as reason:
        print(f"KTAP version 1\n1..0 # SKIP {reason}")
        return KSFT_SKIP
