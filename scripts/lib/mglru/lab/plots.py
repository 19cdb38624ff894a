# SPDX-License-Identifier: GPL-2.0
"""Plots, as SVG."""

import io
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from mglru.lab.compare import Result
from mglru.lab.heatmap import NEAR, HeatMap, Verdict
from mglru.lab.runfile import Policy
from mglru.lab.tables import Section, number

# From Okabe and Ito's palette, which survives colour blindness.
COLOURS: dict[Policy, str] = {"classic": "#999999", "upstream": "#e69f00", "ours": "#0072b2"}
SQUARES: dict[Verdict, tuple[str, str]] = {
    "met": ("#8fd3b6", "within the target"),
    "near": ("#f0e442", f"up to {NEAR} times"),
    "missed": ("#ef8a62", "beyond that"),
    "overloaded": ("#bbbbbb", "load not served"),
}
REFERENCE_MARKERS = "o*sD"
WIDTH_INCHES = 8.5
Subject = TypeVar("Subject")


def _as_svg(draw: Callable[[Subject], Figure]) -> Callable[[Subject], str]:
    @wraps(draw)
    def render(subject: Subject) -> str:
        # The salt and the missing date make the same runs give the same file.
        with matplotlib.rc_context(
            {
                "svg.fonttype": "none",
                "svg.hashsalt": "mglru",
                "font.size": 9,
                "text.parse_math": False,
            }
        ):
            svg = io.StringIO()
            draw(subject).savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        return svg.getvalue()

    return render


@_as_svg
def bars(section: Section) -> Figure:
    """A bar for each case and policy. Cases differ in scale, so the baseline is 1 if it can be."""
    results, metric = section.results, section.metric
    bases = [section.base(result) or 0 for result in results]
    compared = len(section.policies) > 1 or section.simulated
    relative = len(results) > 1 and compared and min(bases) > 0
    # Beside a lone bar, the references' marks need a line of their own.
    lines = len(section.policies) + section.simulated
    height = 1.3 + len(results) * (0.1 + 0.15 * lines)
    figure = Figure(figsize=(WIDTH_INCHES, height), layout="constrained")
    axes = figure.subplots()
    for row, result in enumerate(results):
        _draw_case(axes, section, result, row, bases[row] if relative else 1)
    if relative:
        axes.axvline(1, color="#444444", linewidth=0.6, zorder=0)
    axes.set_yticks(range(len(results)), [result.label for result in results])
    axes.set_ylim(len(results) - 0.5, -0.5)
    axes.set_xmargin(0.12)
    axes.set_xlabel(f"relative to {section.baseline}" if relative else metric.unit)
    axes.set_title(section.title, loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    handles, labels = axes.get_legend_handles_labels()
    marks = dict(zip(labels, handles, strict=True))
    patches = [Patch(color=COLOURS[policy], label=policy) for policy in section.policies]
    figure.legend(
        handles=[*patches, *marks.values()], loc="outside lower center", ncols=6, frameon=False
    )
    return figure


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
            axes.plot(value / scale, row - 0.4, marker, color="black", mfc="white", label=name)


@_as_svg
def heat_map(grid: HeatMap) -> Figure:
    """One panel for each policy, one above the other."""
    height = 1.1 + len(grid.squares) * (0.5 + 0.35 * len(grid.threads))
    figure = Figure(figsize=(WIDTH_INCHES, height), layout="constrained")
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
    figure.suptitle(grid.title)
    patches = [Patch(color=colour, label=label) for colour, label in SQUARES.values()]
    figure.legend(handles=patches, loc="outside lower center", ncols=4, frameon=False)
    return figure
