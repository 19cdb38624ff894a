# SPDX-License-Identifier: GPL-2.0
"""What must hold once the machine is quiet. Each function raises Failure if it does not."""

import time
from collections.abc import Callable

from harness import counters
from harness.counters import read_text, write_text
from harness.model import Failure
from harness.run import Run
from torture.tormentors import LRU_GEN

# Per-CPU batches and deferred frees take a moment. A drift or a leak never goes away.
SETTLE_S = 60
LISTS = ("nr_active_anon", "nr_inactive_anon", "nr_active_file", "nr_inactive_file")


def eventually(complaint: Callable[[], str | None]) -> None:
    deadline = time.monotonic() + SETTLE_S
    while text := complaint():
        if time.monotonic() > deadline:
            raise Failure(text)
        time.sleep(0.5)


def lists_are_sound(run: Run) -> None:
    rows = read_text(f"{LRU_GEN}_check").splitlines()
    verdicts = {row.strip() for row in rows if row.split()[0] not in ("memcg", "node")}
    if verdicts != {"ok"}:
        raise Failure(f"the validator says: {verdicts}")


def counters_agree(run: Run) -> None:
    def complaint() -> str | None:
        rows = map(str.split, read_text(LRU_GEN).splitlines())
        listed = sum(int(row[2]) + int(row[3]) for row in rows if row[0].isdigit())
        read_text("/proc/sys/vm/stat_refresh")
        vmstat = counters.vmstat()
        counted = sum(vmstat[name] for name in LISTS)
        isolated = vmstat["nr_isolated_anon"] + vmstat["nr_isolated_file"]
        if listed == counted and not isolated:
            return None
        return f"generations hold {listed} pages; vmstat has {counted}, and {isolated} isolated"

    eventually(complaint)


def cgroups_are_freed(run: Run) -> None:
    def complaint() -> str | None:
        run.drop_caches()
        write_text("/proc/sys/vm/compact_memory", 1)
        dying = run.root.stat("cgroup.stat")["nr_dying_subsys_memory"]
        return f"{dying} memcgs are still dying" if dying else None

    eventually(complaint)
