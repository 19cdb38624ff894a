# SPDX-License-Identifier: GPL-2.0
"""Where the time of a long turn goes, by samples of the task that it waits for."""

import re
import time
from collections import Counter
from contextlib import suppress

from harness.counters import read_text

# No turn pauses for so long by itself.
LONG_S = 30
FRAMES = 4
PLACES = 4


def innermost(task: str) -> str:
    """A thread that has started a program waits for it, and that for its own children."""
    while children := read_text(f"{task}/children").split():
        task = f"/proc/{children[-1]}/task/{children[-1]}"
    return task


def place(task: str) -> str:
    name, _, rest = read_text(f"{task}/stat").partition("(")[2].rpartition(") ")
    # Empty for a task that is on a CPU just now.
    functions = re.findall(r"\] (\w+)", read_text(f"{task}/stack"))
    if rest.startswith("R") or not functions:
        doing = "in reclaim" if "shrink_node" in functions else "outside reclaim"
        return f"{name} waits for a CPU {doing}" if functions else f"{name} runs"
    return f"{name} sleeps in {' < '.join(functions[:FRAMES])}"


class Turn:
    def __init__(self) -> None:
        self.began = time.monotonic()
        self.seconds = 0.0
        self.places: Counter[str] = Counter()

    def end(self) -> None:
        self.seconds = time.monotonic() - self.began

    def sample(self, thread: int | None) -> None:
        if not self.seconds and time.monotonic() - self.began > LONG_S:
            # The task may end meanwhile, and the kernel may lack these files, or memory.
            with suppress(OSError):
                self.places[place(innermost(f"/proc/self/task/{thread}"))] += 1

    def account(self) -> list[str]:
        total = self.places.total()
        return [f"{n} of {total} samples: {where}" for where, n in self.places.most_common(PLACES)]
