# SPDX-License-Identifier: GPL-2.0
"""Steady jobs in cgroups, and writers to the root memory.reclaim."""

import os
from typing import NamedTuple

from harness.cgroup import Cgroup
from harness.model import PAGES_PER_MIB
from harness.run import Run, await_line, finish, resume


class Job(NamedTuple):
    """A process that touches its memory uniformly, at a fixed rate."""

    cgroup: Cgroup
    mib: int
    pages_per_second: int
    kind: str = "anon"


class Jobs:
    def __init__(self, run: Run, jobs: list[Job]) -> None:
        words = (
            f"{job.kind}:{job.mib * PAGES_PER_MIB}:{job.pages_per_second}:{job.cgroup.path}"
            for job in jobs
        )
        self.process = run.start("lru_gen_toucher", run.options.seed, run.dir, *words)
        await_line(self.process)

    def start(self) -> None:
        """Returns when every job has filled its memory."""
        resume(self.process)

    def check(self) -> float:
        """Fail if a job has; else give the longest stall, in ms, since the last check."""
        return int(resume(self.process)) / 1e6


class Requests(NamedTuple):
    """Writes to the root memory.reclaim, shared among writers that keep in step."""

    writes: int
    kib: int
    interval_ms: int
    writers: int = 1

    @property
    def pages(self) -> int:
        return self.writes // self.writers * self.writers * self.kib * PAGES_PER_MIB // 1024


class Reclaimed(NamedTuple):
    """The pages that each cgroup lost, and each request's times."""

    pages: list[int]
    elapsed_ns: list[int]
    cpu_ns: list[int]


def reclaim_from_root(run: Run, requests: Requests, cgroups: list[Cgroup]) -> Reclaimed:
    # On a machine that the jobs saturate, the writers would mostly wait for the CPU.
    run.cleanup.callback(os.setpriority, os.PRIO_PROCESS, 0, os.getpriority(os.PRIO_PROCESS, 0))
    os.setpriority(os.PRIO_PROCESS, 0, -20)
    each = requests.writes // requests.writers
    arguments = (f"{requests.kib}K", requests.writers, each, requests.interval_ms)
    writers = run.start("lru_gen_reclaimer", f"{run.root.path}/memory.reclaim", *arguments)
    await_line(writers)
    before = [cgroup.stat()["pgsteal"] for cgroup in cgroups]
    assert writers.stdin
    writers.stdin.write("\n")
    timings = [line.split() for line in finish(writers).splitlines()]
    return Reclaimed(
        pages=[cgroup.stat()["pgsteal"] - old for cgroup, old in zip(cgroups, before, strict=True)],
        elapsed_ns=[int(elapsed) for elapsed, _ in timings],
        cpu_ns=[int(cpu) for _, cpu in timings],
    )
