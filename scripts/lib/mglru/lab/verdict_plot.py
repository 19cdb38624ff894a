# SPDX-License-Identifier: GPL-2.0
"""The verdict as a plot: a row for each case, with ours against each rival."""

import math
from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from mglru.lab import canvas
from mglru.lab.canvas import COLOURS, INK, MARKERS, WIDE
from mglru.lab.tables import NOISE
from mglru.lab.text import printable
from mglru.lab.verdict import Outcome, Rival, Standing, Verdict
from mglru.lab.verdict_table import EMULATED, HEADINGS, LEGEND

TIMES = "\N{MULTIPLICATION SIGN}"
# The axis ends at the first of these that holds every case. One win of 70 times would
# otherwise leave no room to see a loss of a tenth. Each has its inner tick.
REACHES = {1.1: 1.05, 1.2: 1.1, 1.5: 1.2, 2: 1.5, 4: 2}
ROW_INCHES = 0.17
BANDS: dict[Outcome, str] = {"loss": "#fcefe8", "tie": "white", "win": "#ebf6f1", "open": "#f3f3f3"}


@canvas.as_svg
def draw(verdict: Verdict, width: float = WIDE) -> Figure:
    standings = verdict.standings
    shortfalls = [x for s in standings for r in verdict.rivals if (x := s.shortfall(r)) is not None]
    reach = next((r for r in REACHES if all(1 / r <= x <= r for x in shortfalls)), max(REACHES))
    remarks = [f"{EMULATED} {LEGEND[EMULATED]}."] if any(s.emulated for s in standings) else []
    if not all(1 / reach <= x <= reach for x in shortfalls):
        remarks.append(f"An arrow stands for more than {reach}{TIMES}.")
    legend = [_mark(rival, label=f"ours against {rival}") for rival in verdict.rivals]
    groups = [(outcome, list(group)) for outcome, group in groupby(standings, lambda s: s.outcome)]
    lines = len(standings) + len(groups)
    remarks = [" ".join(remarks), *verdict.models] if remarks else verdict.models
    figure = canvas.frame(width, 1 + ROW_INCHES * lines, verdict.title, remarks, legend)
    axes = figure.subplots()

    labels: list[str] = []
    for outcome, group in groups:
        top = len(labels)
        axes.axhspan(top + 0.5, top + len(group) + 0.5, color=BANDS[outcome], zorder=0)
        labels.append(HEADINGS[outcome])
        for standing in group:
            _draw_case(axes, standing, len(labels), reach, explained=width >= WIDE)
            labels.append(_label(standing, width))
    axes.set_yticks(range(lines), labels, fontsize=8 if width >= WIDE else 7)
    for label in axes.get_yticklabels():
        label.set_fontweight("bold" if label.get_text() in HEADINGS.values() else "normal")
    if width >= WIDE:
        _beside(axes, 0, f"Against {verdict.opponent}").set_fontweight("bold")
    axes.set_ylim(lines - 0.5, -0.5)
    _draw_scale(axes, reach, width, repeated=lines > 25)
    return figure


def _label(standing: Standing, width: float) -> str:
    name, room = printable(standing.name), int(width * 8)
    if len(name) > room:
        name = f"{name[: room // 2]}\N{HORIZONTAL ELLIPSIS}{name[-room // 2 :]}"
    return f"{name} {EMULATED}" if standing.emulated else name


def _mark(rival: Rival, x: float = 0, y: float = 0, shape: str = "", label: str = "") -> Line2D:
    colour, marker = (INK, "o") if rival == "LRU" else (COLOURS[rival], MARKERS[rival])
    # The square is the larger, so that it shows behind a diamond at the same place.
    size = 6.5 if rival == "classic" else 4.5
    return Line2D(
        [x], [y], color=colour, marker=shape or marker, ms=size, linestyle="none", label=label
    )


def _draw_case(axes: Axes, standing: Standing, row: int, reach: float, *, explained: bool) -> None:
    axes.axhline(row, color="#dddddd", linewidth=0.4, zorder=1)
    for rival in standing.rivals:
        if (shortfall := standing.shortfall(rival)) is not None:
            shown = min(max(shortfall, 1 / reach), reach)
            arrow = "" if shown == shortfall else "<" if shortfall > 1 else ">"
            axes.add_line(_mark(rival, -math.log(shown), row, arrow))
    if explained:
        killed = "".join(f"; {rival} OOM" for rival in standing.rivals if standing.killed(rival))
        _beside(axes, row, f"{printable(standing.metric.name)}: {_summary(standing)}{killed}")
    elif standing.forfeited or standing.shortfall(standing.better) is None:
        _beside(axes, row, _summary(standing)).set_x(0.02)


def _beside(axes: Axes, row: int, words: str) -> Text:
    return axes.text(1.02, row, words, transform=axes.get_yaxis_transform(), va="center", size=8)


def _summary(standing: Standing) -> str:
    """Against the better rival, in words that need no direction."""
    if standing.forfeited:
        return f"ours {standing.failure('ours')}"
    if (shortfall := standing.shortfall(standing.better)) is None:
        return "only ours finished" if standing.outcome == "win" else "no ratio"
    if standing.outcome == "tie":
        return "a tie"
    way = "worse" if shortfall > 1 else "better"
    if shortfall in (0, math.inf):
        return f"{way}, with a figure of 0"
    doubt = ", not significant" if standing.doubtful(standing.better) else ""
    return f"{max(shortfall, 1 / shortfall):,.2f}{TIMES} {way}{doubt}"


def _draw_scale(axes: Axes, reach: float, width: float, *, repeated: bool) -> None:
    steps = [REACHES[reach], reach] if width >= WIDE else [reach]
    ticks = {0.0: "equal"}
    for step in steps:
        ticks[-math.log(step)] = f"{step:g}{TIMES}\nworse"
        ticks[math.log(step)] = f"{step:g}{TIMES}\nbetter"
    axes.set_xticks(list(ticks), list(ticks.values()), fontsize=8)
    axes.set_xlim(-1.1 * math.log(reach), 1.1 * math.log(reach))
    axes.set_xlabel("ours, by the case's headline")
    axes.axvspan(-NOISE, NOISE, color="#00000010", linewidth=0, zorder=1)
    axes.axvline(0, color=INK, linewidth=0.6, zorder=1)
    axes.tick_params(axis="x", top=repeated, labeltop=repeated)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
