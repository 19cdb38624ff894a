# SPDX-License-Identifier: GPL-2.0
"""Worlds run over several points and settings, and the ratios between their misses."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, product
from statistics import fmean, geometric_mean

from mglru.lab.runfile import Metric, Simulation
from mglru.lab.tables import NOISE, Cell, number, ratio_cell
from mglru.simulate.mixes import Mix
from mglru.simulate.program import Outcome, Simulator
from mglru.simulate.replays import Replay

MISSES = Metric(name="misses", unit="pages", better="lower", kind="counter")


@dataclass(frozen=True)
class Trial:
    name: str
    # For each point, counted from 0.
    world: Callable[[int], str]


def of_replay(replay: Replay, first_seed: int) -> Trial:
    return Trial(replay.case.case, lambda point: replay.as_world(first_seed + point))


def of_mix(mix: Mix, *, one_cgroup: bool, references: bool = False) -> Trial:
    return Trial(
        f"mix-{mix.seed}" + "-one-cgroup" * one_cgroup,
        lambda point: mix.world(point, one_cgroup=one_cgroup, references=references),
    )


@dataclass(frozen=True)
class Score:
    """One trial under one setting, with an outcome for each point."""

    outcomes: list[Outcome]

    @property
    def misses(self) -> float:
        return fmean(outcome.misses for outcome in self.outcomes)

    @property
    def killed(self) -> bool:
        return any(outcome.killed for outcome in self.outcomes)

    @property
    def invalid(self) -> bool:
        return not all(outcome.had_pressure for outcome in self.outcomes)

    @property
    def cell(self) -> Cell:
        if self.killed or self.invalid:
            return Cell("OOM" if self.killed else "invalid", "bad")
        return Cell(number(self.misses))

    def machine(self, name: str) -> float:
        return fmean(outcome.machine[name] for outcome in self.outcomes)

    def load(self, load: str, name: str) -> float:
        return fmean(outcome.loads[load][name] for outcome in self.outcomes)

    def over(self, base: "Score | float") -> float | None:
        """None unless both sides did all of their work, and under pressure."""
        if any(isinstance(side, Score) and (side.killed or side.invalid) for side in (self, base)):
            return None
        return max(self.misses, 1) / max(base.misses if isinstance(base, Score) else base, 1)

    def change(self, base: "Score") -> int:
        """1 if worse beyond noise, -1 if better: by more than NOISE, and so at every point."""
        ratio = self.over(base)
        if ratio is None:
            return self.killed - base.killed
        pairs = zip(self.outcomes, base.outcomes, strict=True)
        differences = [ours.misses - theirs.misses for ours, theirs in pairs]
        worse = ratio > 1 + NOISE and min(differences) > 0
        better = 1 / ratio > 1 + NOISE and max(differences) < 0
        return worse - better


def run(
    simulator: Simulator, trials: Sequence[Trial], settings: Sequence[Simulation], points: int
) -> list[list[Score]]:
    """For each setting, a score for each trial."""

    def simulate(task: tuple[Simulation, Trial, int]) -> Outcome:
        setting, trial, point = task
        return simulator.run(trial.name, trial.world(point), setting)

    outcomes = iter(simulator.each(simulate, list(product(settings, trials, range(points)))))
    return [[Score(list(islice(outcomes, points))) for _ in trials] for _ in settings]


def mean_ratio(ratios: Iterable[float | None]) -> float | None:
    known = [ratio for ratio in ratios if ratio]
    return geometric_mean(known) if known else None


def cell(ratio: float | None) -> Cell:
    return ratio_cell(ratio, MISSES)


def caveats(trials: Sequence[Trial], *columns: Sequence[Score]) -> list[str]:
    rows = list(zip(trials, zip(*columns, strict=True), strict=True))
    causes = {
        "an OOM kill": [trial.name for trial, row in rows if any(s.killed for s in row)],
        "no memory pressure": [trial.name for trial, row in rows if any(s.invalid for s in row)],
    }
    return [
        f"No ratio where there was {cause}: {', '.join(names)}."
        for cause, names in causes.items()
        if names
    ]


def title(subject: str, settings: Simulation) -> str:
    return f"simulated {subject}" + (f" ({settings.changes})" if settings.changes else "")
