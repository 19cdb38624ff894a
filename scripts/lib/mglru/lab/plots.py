# SPDX-License-Identifier: GPL-2.0
"""A scenario's plots: bars for one metric, and the heat map."""

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from mglru.lab import canvas
from mglru.lab.canvas import COLOURS, INK, WIDE
from mglru.lab.compare import Result
from mglru.lab.heatmap import NEAR, HeatMap, Verdict
from mglru.lab.runfile import TIME_TO_KILL
from mglru.lab.tables import Section, number

SQUARES: dict[Verdict, tuple[str, str]] = {
    "met": ("#8fd3b6", "within the target"),
    "near": ("#f0e442", f"up to {NEAR} times"),
    "missed": ("#ef8a62", "beyond that"),
    "overloaded": ("#bbbbbb", "load not served"),
}
REFERENCE_MARKERS = "o*sD"


@canvas.as_svg
def bars(section: Section, width: float = WIDE) -> Figure:
    """A bar for each case and policy."""
    results, metric = section.results, section.metric
    bases = [section.base(result) or 0 for result in results]
    relative = _differ_in_scale(section) and min(bases) > 0
    # Beside a lone bar, the references' marks need a line of their own.
    lines = len(section.policies) + section.simulated
    height = 0.75 + len(results) * (0.1 + 0.15 * lines)
    legend: list[Artist] = [Patch(color=COLOURS[p], label=p) for p in section.policies]
    legend += [
        _reference_mark(marker, name)
        for name, marker in zip(section.references, REFERENCE_MARKERS, strict=False)
        if any(result.reference(name) is not None for result in results)
    ]
    if any(len(r.sample(policy, metric)) > 1 for r in results for policy in section.policies):
        legend.append(Line2D([], [], marker="|", color="black", linestyle="none", label="a point"))
    figure = canvas.frame(width, height, section.title, section.models, legend)
    axes = figure.subplots()
    for row, result in enumerate(results):
        _draw_case(axes, section, result, row, bases[row] if relative else 1)
    label = canvas.axis_label(metric)
    if relative:
        axes.axvline(1, color=INK, linewidth=0.6, zorder=0)
        label = f"{metric.name} relative to {section.baseline}"
        label += f" (labels: {metric.unit})" if metric.unit else ""
    axes.set_yticks(range(len(results)), [canvas.wrap(r.label, width * 0.38) for r in results])
    axes.set_ylim(len(results) - 0.5, -0.5)
    axes.xaxis.set_major_formatter(canvas.tick)
    axes.locator_params(axis="x", nbins=int(width * 0.8))
    axes.set_xmargin(0.12 if width >= WIDE else 0.3)
    axes.set_xlabel(canvas.wrap(label, width * 0.65))
    return figure


def _differ_in_scale(section: Section) -> bool:
    """Then the baseline is drawn as 1. A share or a wait means as much in any case."""
    metric = section.metric
    if not metric.ranked or metric.unit.startswith("%") or metric.name == TIME_TO_KILL:
        return False
    return len(section.results) > 1 and (len(section.policies) > 1 or section.simulated)


def _reference_mark(marker: str, name: str, x: float = 0, y: float = 0) -> Line2D:
    return Line2D([x], [y], marker=marker, color="black", mfc="white", linestyle="none", label=name)


def _draw_case(axes: Axes, section: Section, result: Result, row: int, scale: float) -> None:
    thickness = 0.8 / len(section.policies)
    for index, policy in enumerate(section.policies):
        place = row - 0.4 + thickness * (index + 0.5)
        sample = [value / scale for value in result.sample(policy, section.metric)]
        words = []
        if (mean := result.mean(policy, section.metric)) is not None:
            axes.barh(place, mean / scale, thickness * 0.92, color=COLOURS[policy])
            words.append(number(mean) + "*" * result.stale(policy))
        if len(sample) > 1:
            axes.plot(sample, [place] * len(sample), "|", color="black", markersize=5)
        if result.kills(policy):
            words.append("OOM")
        axes.annotate(
            " ".join(words) or "no figure",
            (max(sample, default=0), place),
            xytext=(4, 0),
            textcoords="offset points",
            va="center",
            fontsize=7.5,
        )
    for name, marker in zip(section.references, REFERENCE_MARKERS, strict=False):
        if (value := result.reference(name)) is not None:
            axes.add_line(_reference_mark(marker, name, value / scale, row - 0.4))


@canvas.as_svg
def heat_map(grid: HeatMap, width: float = WIDE) -> Figure:
    """One panel for each policy, one above the other."""
    height = 0.5 + len(grid.squares) * (0.5 + 0.35 * len(grid.threads))
    legend = [Patch(color=colour, label=label) for colour, label in SQUARES.values()]
    figure = canvas.frame(width, height, grid.title, grid.models, legend)
    panels = figure.subplots(len(grid.squares), sharex=True, squeeze=False)[:, 0]
    for axes, (policy, squares) in zip(panels, grid.squares.items(), strict=True):
        for (threads, load), square in sorted(squares.items()):
            x, y = grid.loads.index(load), grid.threads.index(threads)
            colour = SQUARES[square.verdict][0]
            axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fc=colour, ec="white"))
            axes.text(x, y, number(square.p99_ms), ha="center", va="center")
        axes.set(xlim=(-0.5, len(grid.loads) - 0.5), ylim=(-0.5, len(grid.threads) - 0.5))
        axes.set_xticks(range(len(grid.loads)), [f"{load:,}" for load in grid.loads])
        axes.set_yticks(range(len(grid.threads)), [str(threads) for threads in grid.threads])
        axes.set_ylabel("threads")
        axes.set_title(policy, loc="left")
        axes.spines[:].set_visible(False)
    panels[-1].set_xlabel("offered load, requests a second")
    return figure
