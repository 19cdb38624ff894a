# SPDX-License-Identifier: GPL-2.0
"""Running jobs side by side, within a budget of CPUs."""

import queue
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from mglru.errors import Error
from mglru.testing.results import Result

# CPUs for a job that runs by itself, and so after those that were listed before it.
ALONE = 1 << 16


@dataclass(frozen=True)
class Job:
    suite: str
    name: str
    run: Callable[[], list[Result]]
    cpus: int = 1


@dataclass(frozen=True)
class Finished:
    job: Job
    results: list[Result]
    seconds: float


def run_all(jobs: Iterable[Job], cpus: int) -> Iterator[Finished]:
    """Yield the jobs as they end. One that wants more than the budget runs alone."""
    waiting = list(jobs)
    running: list[Job] = []
    done: queue.SimpleQueue[Finished] = queue.SimpleQueue()
    while waiting or running:
        for job in list(waiting):
            if not running or job.cpus + sum(other.cpus for other in running) <= cpus:
                waiting.remove(job)
                running.append(job)
                threading.Thread(target=_run, args=(job, done), daemon=True).start()
        finished = done.get()
        running.remove(finished.job)
        yield finished


def _run(job: Job, done: queue.SimpleQueue[Finished]) -> None:
    start = time.monotonic()
    try:
        results = job.run()
    except (Error, OSError) as error:
        results = [Result(job.name, "failed", str(error))]
    except Exception:
        results = [Result(job.name, "failed", traceback.format_exc())]
    done.put(Finished(job, results, time.monotonic() - start))
