# SPDX-License-Identifier: GPL-2.0
"""What all plots share: colours, the frame around the axes, and the way to SVG."""

import io
import textwrap
from collections.abc import Callable, Sequence
from functools import wraps
from typing import ParamSpec

import matplotlib
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.typing import RcKeyType

from mglru.lab.runfile import Metric, Policy
from mglru.lab.text import printable

# From Okabe and Ito's palette, which survives colour blindness.
COLOURS: dict[Policy, str] = {"classic": "#999999", "upstream": "#e69f00", "ours": "#0072b2"}
MARKERS: dict[Policy, str] = {"classic": "s", "upstream": "D", "ours": "o"}
INK = "#444444"
# In inches. A wide plot that is shrunk to fit a phone cannot be read.
WIDE, NARROW = 8.5, 4.2
CHARACTERS_PER_INCH = 13
LINE_INCHES = 0.16
STYLE: dict[RcKeyType, object] = {
    "svg.fonttype": "none",
    # With the missing date, this makes the same runs give the same file.
    "svg.hashsalt": "mglru",
    "font.size": 9,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
Arguments = ParamSpec("Arguments")


def as_svg(draw: Callable[Arguments, Figure]) -> Callable[Arguments, str]:
    @wraps(draw)
    def render(*args: Arguments.args, **kwargs: Arguments.kwargs) -> str:
        with matplotlib.rc_context(STYLE):
            svg = io.StringIO()
            draw(*args, **kwargs).savefig(
                svg, format="svg", metadata={"Date": None, "Creator": None}
            )
        return svg.getvalue()

    return render


def wrap(text: str, inches: float) -> str:
    return textwrap.fill(printable(text), int(inches * CHARACTERS_PER_INCH))


def frame(
    width: float, height: float, title: str, remarks: Sequence[str], legend: Sequence[Artist]
) -> Figure:
    """A figure with `height` inches left for axes, under its title and legend and over remarks."""
    heading = wrap(title, width * 0.95)
    small_print = "\n".join(wrap(remark, width * 1.15) for remark in remarks)
    columns = 6 if width >= WIDE else 3
    legend_lines = -(-len(legend) // columns)
    top = 0.15 + LINE_INCHES * (len(heading.splitlines()) + 1.3 * legend_lines)
    bottom = LINE_INCHES * len(small_print.splitlines())
    total = top + height + bottom
    figure = Figure(figsize=(width, total))
    figure.set_layout_engine("constrained", rect=(0, bottom / total, 1, height / total))
    left = 0.05 / width
    figure.text(left, 1 - 0.05 / total, heading, va="top", fontsize=10)
    if small_print:
        figure.text(left, 0.04 / total, small_print, va="bottom", fontsize=8, color=INK)
    if legend:
        figure.legend(
            handles=legend,
            loc="lower left",
            bbox_to_anchor=(0, 1 - top / total),
            ncols=columns,
            frameon=False,
            borderaxespad=0,
            columnspacing=1.2,
            handletextpad=0.4,
        )
    return figure


def axis_label(metric: Metric) -> str:
    return f"{metric.name} ({metric.unit})" if metric.unit else metric.name


def tick(value: float, _position: float) -> str:
    """In full, where matplotlib would put a power of ten in a corner."""
    return f"{value / 1e6:,.10g} M" if abs(value) >= 1e6 else f"{value:,.10g}"
