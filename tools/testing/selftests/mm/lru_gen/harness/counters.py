# SPDX-License-Identifier: GPL-2.0
"""The kernel's machine-wide counters."""

import os
import time
from contextlib import suppress

from harness.model import PAGE_SIZE


def read_text(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.read()


def write_text(path: str, value: object) -> None:
    """One unbuffered write, as the kernel's control files want."""
    with open(path, "wb", buffering=0) as file:
        file.write(str(value).encode())


def read_keyed(path: str) -> dict[str, int]:
    """Parse lines of "NAME VALUE", as in vmstat, meminfo and memory.stat."""
    rows = (line.split() for line in read_text(path).splitlines())
    return {row[0].rstrip(":"): int(row[1]) for row in rows}


def vmstat() -> dict[str, int]:
    return read_keyed("/proc/vmstat")


def meminfo_mib(name: str) -> int:
    return read_keyed("/proc/meminfo")[name] // 1024


def since(before: dict[str, int], after: dict[str, int]) -> dict[str, int]:
    return {name: value - before.get(name, 0) for name, value in after.items()}


def pages_read(events: dict[str, int]) -> int:
    """Pages read from block devices, swap included, in a vmstat interval."""
    return events["pgpgin"] * 1024 // PAGE_SIZE


def pages_written(events: dict[str, int]) -> int:
    """Pages written to block devices, swap included, in a vmstat interval."""
    return events["pgpgout"] * 1024 // PAGE_SIZE


def read_requests() -> int:
    """Reads that block devices have completed since boot. A partition's count twice."""
    return sum(int(line.split()[3]) for line in read_text("/proc/diskstats").splitlines())


def pages_reclaimed(events: dict[str, int]) -> int:
    """Pages taken by global and cgroup reclaim in a vmstat interval."""
    return events["pgsteal_anon"] + events["pgsteal_file"]


def process_ids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdecimal()]


def cpu_ns(pids: list[int]) -> dict[str, int]:
    """Each process's CPU time, exact where /proc only has it in ticks."""
    times = {}
    for pid in pids:
        # The clock that clock_getcpuclockid(3) names; the process may be gone.
        with suppress(OSError):
            times[str(pid)] = time.clock_gettime_ns(~pid << 3 | 2)
    return times


def others_cpu_ns() -> dict[str, int]:
    """cpu_ns() of all but the harness, kernel threads included."""
    return cpu_ns([pid for pid in process_ids() if pid != os.getpid()])
