# SPDX-License-Identifier: GPL-2.0
"""What is done to the loads. Each function acts once, and returns whether that took effect."""

import errno
import os
import subprocess
from contextlib import suppress
from glob import glob
from random import Random

from harness.counters import read_text, write_text
from harness.listing import LRU_GEN, LRU_GEN_FULL, Lruvec, youngest_seqs
from harness.model import MIB, Failure
from harness.run import ZSWAP
from torture import slow_device
from torture.arena import RACES, Arena, attempt

ENABLED = "/sys/kernel/mm/lru_gen/enabled"
MIN_TTL_MS = "/sys/kernel/mm/lru_gen/min_ttl_ms"
DEBUGFS = "/sys/kernel/debug"
SWAPPINESS = ("0", "1", "60", "200", "max")


def switch_features(arena: Arena, random: Random) -> bool:
    """All eight values, with most of the time spent on our side."""
    for value in random.sample(range(8), 8):
        write_text(ENABLED, value)
        arena.pause(random, 3 if value & 1 else 0.5)
    write_text(ENABLED, "y")
    return True


def set_min_ttl(arena: Arena, random: Random) -> bool:
    write_text(MIN_TTL_MS, random.choice((1, 20, 200)))
    arena.pause(random, 2)
    write_text(MIN_TTL_MS, 0)
    return True


def resize_cgroup(arena: Arena, random: Random) -> bool:
    knob = random.choice(("max", "max", "high", "low", "min", "swap.max"))
    size = random.randint(0, 16) if knob in ("low", "min") else random.randint(12, 48)
    cgroup = random.choice(arena.leaves if knob == "high" else arena.leaves + arena.branches)
    return attempt(f"{cgroup}/memory.{knob}", size * MIB * (4 if knob == "swap.max" else 1))


def move_tasks(source: str, target: str) -> bool:
    moved = False
    with suppress(FileNotFoundError):
        for pid in read_text(f"{source}/cgroup.procs").split():
            moved |= attempt(f"{target}/cgroup.procs", pid)
    return moved


def move_between_cgroups(arena: Arena, random: Random) -> bool:
    try:
        return move_tasks(*random.sample(arena.leaves, 2))
    except OSError as error:
        if error.errno != errno.ENODEV:
            raise
        return False


def replace_cgroups(arena: Arena, random: Random) -> bool:
    """Remove a leaf or a whole branch while it holds memory, and make it again."""
    branch, other = random.sample(arena.branches, 2)
    leaves = arena.leaves_of(branch)
    doomed = [*leaves, branch] if random.getrandbits(1) else [random.choice(leaves)]
    try:
        for cgroup in doomed:
            move_tasks(cgroup, arena.leaves_of(other)[0])
            os.rmdir(cgroup)
    except OSError as error:
        if error.errno not in RACES:
            raise
        return False
    finally:
        arena.grow(branch)
    return True


def pick_lruvec(random: Random) -> tuple[Lruvec, int]:
    """Some memcg and node, and their youngest generation."""
    return random.choice(list(youngest_seqs().items()))


def age_by_debugfs(arena: Arena, random: Random) -> bool:
    lruvec, seq = pick_lruvec(random)
    command = f"+ {lruvec} {seq} {random.choice(SWAPPINESS)} {random.getrandbits(1)}"
    # EINVAL: the cgroup has gone.
    return attempt(LRU_GEN, command, errno.EINVAL)


def evict_by_debugfs(arena: Arena, random: Random) -> bool:
    lruvec, seq = pick_lruvec(random)
    read_text(LRU_GEN_FULL)
    command = f"- {lruvec} {seq - 2} {random.choice(SWAPPINESS)} {random.randint(1, 2048)}"
    return attempt(LRU_GEN, command, errno.EINVAL)


def reclaim(arena: Arena, random: Random) -> bool:
    cgroup = arena.run.root.path if random.getrandbits(1) else arena.any_cgroup(random)
    request = f"{random.randint(1, 8)}M swappiness={random.choice(SWAPPINESS)}"
    return attempt(f"{cgroup}/memory.reclaim", request)


def compact(arena: Arena, random: Random) -> bool:
    write_text("/proc/sys/vm/compact_memory", 1)
    return True


def split_huge_pages(arena: Arena, random: Random) -> bool:
    write_text(f"{DEBUGFS}/split_huge_pages", 1)
    return True


def swap_devices() -> list[str]:
    return [line.split()[0] for line in read_text("/proc/swaps").splitlines()[1:]]


def cycle_swap(arena: Arena, random: Random) -> bool:
    """Take one device off, and put it back as the first to be used or the last."""
    write_text(ZSWAP, random.choice("NY"))
    device = random.choice([path for path in swap_devices() if path != slow_device.PATH])
    # It fails, and leaves the device on, if the pages do not fit.
    if subprocess.run(["swapoff", device], capture_output=True).returncode:
        return False
    arena.pause(random, 1)
    swapon = ["swapon", f"--priority={random.randrange(100)}", device]
    # It reads the device's header, which an injected fault would fail.
    with arena.faults_lock:
        if errors := subprocess.run(swapon, capture_output=True, text=True).stderr:
            raise Failure(errors)
    return True


def movable_blocks() -> list[str]:
    zones = glob("/sys/devices/system/memory/memory*/valid_zones")
    return [os.path.dirname(path) for path in zones if read_text(path) == "Movable\n"]


def cycle_memory(arena: Arena, random: Random) -> bool:
    state = f"{random.choice(movable_blocks())}/state"
    # Offlining retries until it gets a signal.
    offline = ["timeout", "20", "tee", state]
    subprocess.run(offline, input=b"offline", capture_output=True)
    if read_text(state) != "offline\n":
        return False
    arena.pause(random, 3)
    write_text(state, "online_movable")
    return True


def inject(arena: Arena, random: Random, fault: str, percent: int) -> bool:
    """Returns whether anything failed."""
    folder, plenty = f"{DEBUGFS}/{fault}", 1_000_000
    with arena.injecting_faults():
        write_text(f"{folder}/times", plenty)
        write_text(f"{folder}/probability", percent)
        try:
            arena.pause(random, 3)
        finally:
            write_text(f"{folder}/probability", 0)
    return int(read_text(f"{folder}/times")) < plenty


def fail_slab(arena: Arena, random: Random) -> bool:
    return inject(arena, random, "failslab", 5)


def fail_pages(arena: Arena, random: Random) -> bool:
    return inject(arena, random, "fail_page_alloc", 5)


def fail_swap_io(arena: Arena, random: Random) -> bool:
    return inject(arena, random, "fail_make_request", 5)
