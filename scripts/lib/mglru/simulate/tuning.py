# SPDX-License-Identifier: GPL-2.0
"""The policy under other rules and constants, beside itself."""

from collections.abc import Mapping, Sequence

from mglru.lab import text
from mglru.lab.runfile import Simulation
from mglru.lab.tables import NOISE, Cell, Table
from mglru.simulate import trials
from mglru.simulate.program import Simulator
from mglru.simulate.trials import Score, Trial

NOISE_NOTE = f"A case loses or gains if its misses change by over {NOISE:.0%}, at all points alike."


def sweep(
    simulator: Simulator,
    chosen: Sequence[Trial],
    base: Simulation,
    name: str,
    values: Sequence[int],
    points: int,
) -> int:
    default = base.constants.get(name, simulator.constants[name].value)
    variants = {
        str(value): Simulation(without=base.without, constants=base.constants | {name: value})
        for value in values
        if value != default
    }
    subject = f"misses for values of {name}"
    return _show(simulator, chosen, subject, {f"{default} (default)": base, **variants}, points)


def against_default(
    simulator: Simulator, chosen: Sequence[Trial], settings: Simulation, points: int
) -> int:
    changed = {settings.changes: settings} if settings.changes else {}
    return _show(simulator, chosen, "misses", {"default": Simulation(), **changed}, points)


def _show(
    simulator: Simulator,
    chosen: Sequence[Trial],
    subject: str,
    variants: Mapping[str, Simulation],
    points: int,
) -> int:
    """The first variant is what the others are compared with."""
    settings = list(variants.values())
    base, *others = trials.run(simulator, chosen, settings, points)
    names = list(variants)
    header = ["case", names[0], *(word for name in names[1:] for word in (name, "ratio"))]
    rows = [[Cell(trial.name), score.cell] for trial, score in zip(chosen, base, strict=True)]
    labels = ("geomean", "worst", "best", "cases that lose", "cases that gain")
    footer = [[Cell(label), Cell("")] for label in labels]
    for scores in others:
        for row, score, default in zip(rows, scores, base, strict=True):
            row += [score.cell, trials.cell(score.over(default))]
        for row, figure in zip(footer, _summary(scores, base), strict=True):
            row += [Cell(""), figure]
    table = Table(trials.title(subject, settings[0]), header, rows, footer if others else [])
    notes = [*trials.caveats(chosen, base, *others), f"Simulated; points a case: {points}."]
    text.show([table], [*notes, NOISE_NOTE] if others else notes)
    return int(any(score.invalid for score in base))


def _summary(scores: Sequence[Score], base: Sequence[Score]) -> list[Cell]:
    pairs = list(zip(scores, base, strict=True))
    ratios = [ratio for score, default in pairs if (ratio := score.over(default))]
    changes = [score.change(default) for score, default in pairs]
    figures = (trials.mean_ratio(ratios), max(ratios, default=None), min(ratios, default=None))
    return [*map(trials.cell, figures), Cell(str(changes.count(1))), Cell(str(changes.count(-1)))]
