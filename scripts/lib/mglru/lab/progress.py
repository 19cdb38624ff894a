# SPDX-License-Identifier: GPL-2.0
"""Progress and time left, on standard error."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta
from statistics import fmean

from mglru.lab.runfile import Case, Point, Run
from mglru.lab.tables import number
from mglru.lab.text import printable
from mglru.process import say


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


class Estimate:
    """How long a case's point takes, going by the points of this run and of saved ones."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self._seconds: dict[str, list[float]] = defaultdict(list)
        for run in runs:
            cases = {case.name: case for case in run.cases}
            for point in run.points:
                self.learn(cases[point.case], point)

    def learn(self, case: Case, point: Point) -> None:
        if point.valid:
            self._seconds[case.identity].append(point.seconds)

    def total(self, cases: Sequence[Case], done: Sequence[Case]) -> float | None:
        """A case that was never run is taken to be like the rest of the run."""
        known = {
            identity: fmean(self._seconds[identity][-3:])
            for identity in {case.identity for case in (*cases, *done)}
            if self._seconds[identity]
        }
        if not known:
            return None
        typical = fmean(known.values())
        return sum(known.get(case.identity, typical) for case in cases)


class Progress:
    def __init__(self, run: Run, saved: Iterable[Run], jobs: int) -> None:
        self._run = run
        self._jobs = jobs
        self._estimate = Estimate([*saved, run])
        self._total = len(run.cases) * len(run.policies) * len(run.seeds)

    def status(self, spent: float = 0) -> str:
        """`spent` is the time that the running points have had."""
        pending = [case for case, _, _ in self._run.pending()]
        text = f"{self._total - len(pending)}/{self._total} points"
        seconds = self._estimate.total(pending, self._run.cases)
        if seconds is None or not pending:
            return text
        left = max(seconds - spent, 0) / min(self._jobs, len(pending))
        return f"{text}, about {clock(left)} left"

    def tick(self, spent: Sequence[float]) -> None:
        if sys.stderr.isatty():
            running = ", ".join(clock(seconds) for seconds in spent)
            line = f"  {self.status(sum(spent))}; running for {running}"
            print(line, end="\033[K\r", file=sys.stderr, flush=True)

    def finished(self, case: Case, point: Point, spent: Sequence[float]) -> None:
        self._estimate.learn(case, point)
        if sys.stderr.isatty():
            print("\033[K", end="", file=sys.stderr)
        result = f"{case.name} {point.policy}: {_summary(case, point)}"
        say(printable(f"{result} ({point.seconds:.0f} s; {self.status(sum(spent))})"))


def _summary(case: Case, point: Point) -> str:
    if point.invalid:
        return f"INVALID: {'; '.join(point.invalid)}"
    if point.skipped is not None:
        return f"skipped: {point.skipped}"
    headline = case.metrics[0].name
    words = [f"{headline} {number(point.measured[headline])}"] if headline in point.measured else []
    return ", ".join([*words, "OOM kill"] if point.killed else words)
