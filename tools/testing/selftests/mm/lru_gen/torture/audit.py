# SPDX-License-Identifier: GPL-2.0
"""What must hold once the machine is quiet. Each function raises Failure if it does not."""

import os
import time
from collections.abc import Callable
from itertools import cycle

from harness import counters, listing
from harness.cgroup import Cgroup
from harness.counters import read_text
from harness.model import Failure
from harness.run import Run, comment
from torture.tormentors import swap_devices

# Per-CPU batches and deferred frees take a moment. A drift or a leak never goes away.
SETTLE_S = 60
# A memcg that has lost its last reference takes some RCU grace periods to go.
GRACE_S = 2
LISTS = ("nr_active_anon", "nr_inactive_anon", "nr_active_file", "nr_inactive_file")


def eventually(complaint: Callable[[], str | None]) -> None:
    deadline = time.monotonic() + SETTLE_S
    while text := complaint():
        if time.monotonic() > deadline:
            raise Failure(text)
        time.sleep(0.5)


def lists_are_sound(run: Run) -> None:
    verdicts = {" ".join(row) for _, row in listing.rows(listing.LRU_GEN_CHECK)}
    if verdicts != {"ok"}:
        raise Failure(f"the validator says: {verdicts}")


def counters_agree(run: Run) -> None:
    def complaint() -> str | None:
        listed = listing.listed_pages()
        read_text("/proc/sys/vm/stat_refresh")
        vmstat = counters.vmstat()
        counted = sum(vmstat[name] for name in LISTS)
        isolated = vmstat["nr_isolated_anon"] + vmstat["nr_isolated_file"]
        if listed == counted and not isolated:
            return None
        return f"generations hold {listed} pages; vmstat has {counted}, and {isolated} isolated"

    eventually(complaint)


def empty_swap(run: Run) -> None:
    """A page that was being written when its process ended stays in the swap cache."""
    for device in swap_devices():
        run.call(["swapoff", device])
        run.call(["swapon", device])


def remove_another_memcg(run: Run) -> None:
    """A removal may put off flushing the per-CPU charges and dirty inodes until the next one."""
    cgroup = Cgroup(f"{run.root.path}/lru_gen_{os.getpid()}_flush")
    os.mkdir(cgroup.path)
    try:
        for cpu in os.sched_getaffinity(0):
            run.call(["taskset", "--cpu-list", cpu, "true"], cgroup)
    finally:
        cgroup.destroy()


def cgroups_are_freed(run: Run) -> None:
    """The rest of the kernel has its own reasons to keep a memcg, which are undone in turn."""
    releases = cycle((Run.drop_caches, empty_swap, remove_another_memcg))

    def complaint() -> str | None:
        dying = run.root.stat("cgroup.stat")["nr_dying_subsys_memory"]
        if not dying:
            return None
        release = next(releases)
        comment(f"{dying} memcgs are dying before {release.__name__}")
        release(run)
        time.sleep(GRACE_S)
        return f"{dying} memcgs are still dying"

    eventually(complaint)
