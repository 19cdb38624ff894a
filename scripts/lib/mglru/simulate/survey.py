# SPDX-License-Identifier: GPL-2.0
"""Mixes beside a reference: the worst of many, or one of them load by load."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mglru.lab import text
from mglru.lab.runfile import LRU_MISSES, Simulation
from mglru.lab.tables import Cell, Table, number
from mglru.simulate import trials
from mglru.simulate.mixes import Mix
from mglru.simulate.program import Simulator
from mglru.simulate.references import OPTIMAL_MISSES
from mglru.simulate.trials import Score, Trial

ONE_CGROUP = "one-cgroup"
REFERENCES = {"lru": LRU_MISSES, "optimum": OPTIMAL_MISSES}
WORST_SHOWN = 10


@dataclass(frozen=True)
class Survey:
    simulator: Simulator
    settings: Simulation
    points: int
    against: str
    one_cgroup: bool

    def worst(self, mixes: Sequence[Mix]) -> int:
        chosen, scores, bases = self._run(mixes)
        ratios = [score.over(base) for score, base in zip(scores, bases, strict=True)]
        # Those without a ratio come first: a kill is worse than any.
        order = sorted(range(len(mixes)), key=lambda index: -(ratios[index] or float("inf")))
        rows = [
            [
                Cell(f"{mixes[index].seed} {mixes[index].summary}"),
                scores[index].cell,
                _cell(bases[index]),
                trials.cell(ratios[index]),
            ]
            for index in order[:WORST_SHOWN]
        ]
        label = f"geomean of {sum(ratio is not None for ratio in ratios)}"
        footer = [Cell(label), Cell(""), Cell(""), trials.cell(trials.mean_ratio(ratios))]
        title = trials.title(f"misses of the worst mixes against {self.against}", self.settings)
        table = Table(title, ["seed and mix", self._side, self.against, "ratio"], rows, [footer])
        others = [base for base in bases if isinstance(base, Score)]
        notes = trials.caveats(chosen, scores, others or scores)
        text.show([table], [*notes, "--mix SEED shows a mix's world, and each load's misses."])
        return int(any(score.invalid for score in scores))

    def detail(self, mix: Mix) -> int:
        (trial,), (score,), (base,) = self._run([mix])
        print(trial.world(0))
        sides = {self._side: score} | ({self.against: base} if isinstance(base, Score) else {})
        title = trials.title(f"misses of mix {mix.seed}", self.settings)
        rows = [
            [Cell(load), *(Cell(number(side.load(load, "misses"))) for side in sides.values())]
            for load in score.outcomes[0].loads
        ]
        total = [Cell("all"), *(side.cell for side in sides.values())]
        ratio = [Cell(f"to {self.against}"), trials.cell(score.over(base)), Cell("")]
        tables = [Table(title, ["load", *sides], rows, [total, ratio[: len(total)]])]
        text.show([*tables, _machine_table(sides, self.settings)], [])
        return int(score.invalid)

    @property
    def _side(self) -> str:
        return ONE_CGROUP if self.one_cgroup else "own-cgroups"

    def _run(self, mixes: Sequence[Mix]) -> tuple[list[Trial], list[Score], list[Score | float]]:
        reference = REFERENCES.get(self.against)
        chosen = [
            trials.of_mix(mix, one_cgroup=self.one_cgroup, references=bool(reference))
            for mix in mixes
        ]
        merged = [] if reference else [trials.of_mix(mix, one_cgroup=True) for mix in mixes]
        (both,) = trials.run(self.simulator, [*chosen, *merged], [self.settings], self.points)
        scores = both[: len(mixes)]
        if reference:
            return chosen, scores, [score.machine(reference) for score in scores]
        return chosen, scores, [*both[len(mixes) :]]


def show_world(simulator: Simulator, trial: Trial, settings: Simulation, *, state: bool) -> int:
    outcome = simulator.run(trial.name, trial.world(0), settings, state=state)
    names = list(next(iter(outcome.loads.values()), {}))
    rows = [
        [Cell(load), *(Cell(number(float(figures[name]))) for name in names)]
        for load, figures in outcome.loads.items()
    ]
    loads = Table(trials.title("loads after their warm-up", settings), ["load", *names], rows)
    score = Score([outcome])
    notes = ["Invalid: no memory pressure, so nothing was reclaimed."] if score.invalid else []
    text.show([loads, _machine_table({"ours": score}, settings)], notes)
    print(*outcome.state, sep="\n", end="\n" if outcome.state else "")
    return int(score.invalid)


def _cell(base: Score | float) -> Cell:
    return base.cell if isinstance(base, Score) else Cell(number(base))


def _machine_table(sides: Mapping[str, Score], settings: Simulation) -> Table:
    rows = [
        [Cell(name), *(Cell(number(side.machine(name))) for side in sides.values())]
        for name in next(iter(sides.values())).outcomes[0].machine
    ]
    return Table(trials.title("machine", settings), ["counter", *sides], rows)
