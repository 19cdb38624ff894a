# SPDX-License-Identifier: GPL-2.0
"""Measuring an ordinary program from its start to its end."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from harness import counters
from harness.cgroup import Cgroup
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


@contextmanager
def measured(run: Run, cgroup: Cgroup) -> Iterator[None]:
    """Report METRICS for what runs in a fresh cgroup, if it succeeds."""
    before, started = counters.vmstat(), time.monotonic()
    yield
    elapsed = time.monotonic() - started
    events = counters.since(before, counters.vmstat())
    run.measure("misses", counters.pages_read(events))
    run.measure("swap_ins", events["pswpin"])
    run.measure("file_reads", counters.pages_read(events) - events["pswpin"])
    run.measure("file_refaults", cgroup.stat()["workingset_refault_file"])
    run.measure("swap_outs", events["pswpout"])
    run.measure("stall", cgroup.stall_us() / 1e6)
    run.measure("elapsed", elapsed)
