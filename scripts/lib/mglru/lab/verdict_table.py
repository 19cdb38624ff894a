# SPDX-License-Identifier: GPL-2.0
"""The verdict as a table."""

import math
from collections.abc import Iterator
from itertools import groupby

from mglru.lab.compare import on_device
from mglru.lab.tables import NOISE, Cell, Table, Tone, number, ratio_cell, value_cell
from mglru.lab.verdict import Mean, Outcome, Rival, Standing, Verdict

HEADINGS: dict[Outcome, str] = {
    "loss": "Losses",
    "tie": f"Ties, within {NOISE:.0%}",
    "win": "Wins",
    "open": "Not compared",
}
TONES: dict[Outcome, Tone] = {"loss": "bad", "tie": "", "win": "good", "open": ""}
HIGHER, EMULATED, UNRANKED, DOUBTFUL = "^", "~", "=", "?"
LEGEND = {
    HIGHER: "higher is better",
    EMULATED: "emulated time, which means little",
    UNRANKED: "not better either way",
    DOUBTFUL: "no significant difference",
}


def table(verdict: Verdict) -> Table:
    # With one rival, the better one is that one.
    rivals = verdict.rivals if len(verdict.rivals) > 1 else ()
    best = [] if not verdict.rivals else ["/better" if rivals else f"/{verdict.rivals[0]}"]
    sides: list[Rival] = [*verdict.rivals, "ours"]
    header = ["case", "headline", *best, *(f"/{rival}" for rival in rivals), *sides, "unit"]
    rows: list[list[Cell]] = []
    headings = {}
    for outcome, standings in groupby(verdict.standings, lambda standing: standing.outcome):
        headings[len(rows)] = HEADINGS[outcome]
        for standing in standings:
            ratios = [_against_better(standing) for _ in best]
            ratios += [_against(standing, rival) for rival in rivals]
            values = [_value(standing, side) for side in sides]
            names = [Cell(standing.name), Cell(headline(standing))]
            rows.append([*names, *ratios, *values, Cell(standing.metric.unit)])
    return Table(
        verdict.title,
        header,
        rows,
        footer=[_mean(mean, len(header)) for mean in verdict.means],
        remarks=[*_legend(verdict), *verdict.models],
        headings=headings,
        # Without a ratio, the figures are all that there is to show.
        optional=len(sides) + 1 if len(verdict.having("open")) < len(rows) else 1,
        left_aligned=(1, len(header) - 1),
    )


def headline(standing: Standing) -> str:
    return f"{standing.metric.name} {_marks(standing)}".rstrip()


def _marks(standing: Standing) -> str:
    direction = HIGHER * (standing.metric.better == "higher")
    return (direction if standing.metric.ranked else UNRANKED) + EMULATED * standing.emulated


def _against(standing: Standing, rival: Rival) -> Cell:
    if (ratio := standing.ratio(rival)) is None:
        if standing.figure("ours") is not None and standing.killed(rival):
            return Cell("peer OOM", "good")
        return Cell("-")
    cell = ratio_cell(ratio, standing.metric)
    if ratio == math.inf:
        return Cell(f"{number(standing.figure('ours') or 0)}/0", cell.tone)
    return Cell(f"{DOUBTFUL} {cell.text}") if standing.doubtful(rival) else cell


def _against_better(standing: Standing) -> Cell:
    if standing.forfeited:
        return Cell(standing.failure("ours"), "bad")
    if standing.better:
        return _against(standing, standing.better)
    return Cell("peer OOM" if standing.outcome == "win" else "-", TONES[standing.outcome])


def _value(standing: Standing, side: Rival) -> Cell:
    if side != "LRU":
        return value_cell(standing.result, side, standing.metric)
    figure = standing.figure(side)
    return Cell("-" if figure is None else number(figure))


def _mean(mean: Mean, columns: int) -> list[Cell]:
    first, counted, members = mean.members[0], len(mean.counted), len(mean.members)
    count = str(counted) if counted == members else f"{counted} of {members}"
    changes = f" ({first.changes})" if first.changes else ""
    name = f"geomean, {count} cases{on_device(first.result.device)}{changes}"
    cells = [Cell(name), Cell(headline(first)), ratio_cell(mean.ratio, first.metric)]
    return cells + [Cell("")] * (columns - len(cells))


def _legend(verdict: Verdict) -> Iterator[str]:
    marks = "".join(
        _marks(standing) + DOUBTFUL * any(map(standing.doubtful, verdict.rivals))
        for standing in verdict.standings
    )
    meanings = [f"{mark} {meaning}." for mark, meaning in LEGEND.items() if mark in marks]
    if verdict.rivals:
        meanings.insert(0, "Each ratio divides ours by the one that its column names.")
    if meanings:
        yield " ".join(meanings)
