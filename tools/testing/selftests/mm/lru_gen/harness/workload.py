# SPDX-License-Identifier: GPL-2.0
"""Measuring an ordinary program from its start to its end."""

from harness import counters
from harness.model import Metric
from harness.run import Run

METRICS = (
    Metric("misses", "pages"),
    Metric("swap_ins", "pages"),
    Metric("file_reads", "pages"),
    Metric("file_refaults", "pages"),
    Metric("swap_outs", "pages"),
    Metric("stall", "s", kind="time"),
    Metric("elapsed", "s", kind="time"),
)


def report(run: Run, events: dict[str, int], refaults: int, elapsed: float) -> None:
    """All of METRICS but the stall, from an interval of vmstat."""
    run.measure("misses", counters.pages_read(events))
    run.measure("swap_ins", events["pswpin"])
    run.measure("file_reads", counters.pages_read(events) - events["pswpin"])
    run.measure("file_refaults", refaults)
    run.measure("swap_outs", events["pswpout"])
    run.measure("elapsed", elapsed)
