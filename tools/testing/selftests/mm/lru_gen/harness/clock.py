# SPDX-License-Identifier: GPL-2.0
"""The counted clock: a guest whose time is its instructions and its own timers."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from harness.counters import read_text
from harness.run import Run


def counted() -> bool:
    return os.environ.get("LRU_GEN_CLOCK") == "counted"


def host_replies() -> int:
    """Interrupts of the request queues of 9p and of virtio disks."""
    rows = (line.split() for line in read_text("/proc/interrupts").splitlines())
    return sum(int(row[1]) for row in rows if "virtio" in row[-1] and "-req" in row[-1])


def prepare(run: Run) -> None:
    """Before memory is made short: the harness must not have to fetch its own code later."""
    if counted():
        # Or the copies in a jail would be written while the load runs.
        os.sync()
        run.pin_harness(whole=True)


@contextmanager
def undisturbed(run: Run) -> Iterator[None]:
    """An idle guest skips from timer to timer for as long as it waits for the host."""
    if not counted():
        yield
        return
    before = host_replies()
    yield
    if replies := host_replies() - before:
        run.invalid(f"the host served {replies} requests, which make the counted clock jump")
