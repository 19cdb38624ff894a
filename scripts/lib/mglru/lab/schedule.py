# SPDX-License-Identifier: GPL-2.0
"""Runs guests side by side, in order, within the host's means."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Resources:
    cpus: int
    memory_mib: int


@dataclass(eq=False)
class Job(Generic[T]):
    needs: Resources
    work: Callable[[], T]


class Scheduler(Generic[T]):
    def __init__(self, jobs: int, host: Resources) -> None:
        self._jobs = jobs
        self._host = host
        self._started: dict[Job[T], float] = {}
        self._finished: queue.SimpleQueue[tuple[Job[T], T | Exception]] = queue.SimpleQueue()

    def running_for(self) -> list[float]:
        return [time.monotonic() - start for start in self._started.values()]

    def results(self, jobs: Iterable[Job[T]], tick: Callable[[], None]) -> Iterator[T]:
        """Yield each result as it comes. After an error, those under way still come first."""
        waiting = deque(jobs)
        errors = []
        while waiting or self._started:
            while waiting and self._fits(waiting[0]):
                self._start(waiting.popleft())
            try:
                job, result = self._finished.get(timeout=1)
            except queue.Empty:
                tick()
                continue
            del self._started[job]
            if isinstance(result, Exception):
                errors.append(result)
                waiting.clear()
            else:
                yield result
        if errors:
            raise errors[0]

    def _fits(self, job: Job[T]) -> bool:
        """A job that is too large for the host runs alone."""
        needs = [other.needs for other in (*self._started, job)]
        return not self._started or (
            len(needs) <= self._jobs
            and sum(need.cpus for need in needs) <= self._host.cpus
            and sum(need.memory_mib for need in needs) <= self._host.memory_mib
        )

    def _start(self, job: Job[T]) -> None:
        def work() -> None:
            try:
                self._finished.put((job, job.work()))
            except Exception as error:
                self._finished.put((job, error))

        self._started[job] = time.monotonic()
        # A guest dies with its thread, so a daemon leaves none behind on Ctrl-C.
        threading.Thread(target=work, daemon=True).start()
