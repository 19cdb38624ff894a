# SPDX-License-Identifier: GPL-2.0
"""Sweeps as a plot: the headline against memory, with a line for each policy."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mglru.lab import canvas, clock
from mglru.lab.canvas import COLOURS, MARKERS, WIDE
from mglru.lab.runfile import POLICIES, Policy
from mglru.lab.sweeps import Sweep

PANEL_INCHES = 3.2


@canvas.as_svg
def draw(sweeps: Sequence[Sweep], width: float = WIDE) -> Figure:
    """A panel for each sweep, one above the other."""
    legend = [
        Line2D([], [], color=COLOURS[policy], marker=MARKERS[policy], ms=4.5, label=policy)
        for policy in POLICIES
        if any(policy in sweep.policies for sweep in sweeps)
    ]
    models = clock.models(result for sweep in sweeps for result in sweep.results.values())
    title = sweeps[0].title if len(sweeps) == 1 else f"{sweeps[0].first.scenario}: sweeps"
    figure = canvas.frame(width, PANEL_INCHES * len(sweeps), title, models, legend)
    for axes, sweep in zip(figure.subplots(len(sweeps), squeeze=False)[:, 0], sweeps, strict=True):
        if len(sweeps) > 1:
            axes.set_title(canvas.wrap(sweep.title, width - 1), loc="left", fontsize=9)
        for policy in sweep.policies:
            _draw_curve(axes, sweep, policy)
        _draw_scales(axes, sweep)
    return figure


def _draw_curve(axes: Axes, sweep: Sweep, policy: Policy) -> None:
    curve, colour = sweep.curve(policy), COLOURS[policy]
    # A limit without a figure leaves a gap in the line.
    means = [curve.get(limit, math.nan) for limit in sweep.results]
    axes.plot(list(sweep.results), means, color=colour, marker=MARKERS[policy], ms=4.5)
    for limit, result in sweep.results.items():
        if limit in curve and len(sample := result.sample(policy, sweep.metric)) > 1:
            axes.plot([limit] * len(sample), sample, "_", color=colour, ms=8)
        if result.kills(policy):
            place = (limit, 0.02 + 0.05 * POLICIES.index(policy))
            transform = axes.get_xaxis_transform()
            axes.text(*place, "OOM", transform=transform, color=colour, ha="center", fontsize=7.5)


def _draw_scales(axes: Axes, sweep: Sweep) -> None:
    metric = sweep.metric
    direction = f"\n{metric.better} is better" if metric.ranked else ""
    axes.set_ylabel(canvas.wrap(canvas.axis_label(metric), PANEL_INCHES) + direction)
    axes.set_xlabel("memory limit (MiB)")
    axes.update_datalim([(limit, 0) for limit in sweep.results])
    axes.autoscale_view()
    axes.set_ylim(bottom=min(0, axes.dataLim.y0))
    axes.yaxis.set_major_formatter(canvas.tick)
    axes.grid(color="#e5e5e5", linewidth=0.5)
