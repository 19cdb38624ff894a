# SPDX-License-Identifier: GPL-2.0
"""What the torture's threads share: the cgroups, the time that is left, and the locks."""

import errno
import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import product
from random import Random

from harness.cgroup import Cgroup
from harness.counters import write_text
from harness.run import Run

# What a write may get because another thread came first, or because memory is short.
RACES = {errno.EAGAIN, errno.EBUSY, errno.EEXIST, errno.ENODEV, errno.ENOENT, errno.ESRCH}


def attempt(path: str, value: object, *also: int) -> bool:
    """Write to a control file. False if that lost a race, or failed with one of also."""
    try:
        write_text(path, value)
    except OSError as error:
        if error.errno not in (*RACES, *also):
            raise OSError(error.errno, error.strerror, f"{value} to {path}") from error
        return False
    return True


class Arena:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.dir = run.dir
        self.over = threading.Event()
        # Held while faults are injected, and by what cannot tell one from wrong data.
        self.faults_lock = threading.Lock()
        # Odd while faults are injected.
        self.faults_epoch = 0
        self.top = run.cgroup("torture")
        self.top.write("cgroup.subtree_control", "+memory")
        self.branches = [f"{self.top.path}/{name}" for name in "abc"]
        self.leaves = [f"{branch}/{name}" for branch, name in product(self.branches, "xy")]
        run.cleanup.callback(self.fell)
        for branch in self.branches:
            self.grow(branch)

    def grow(self, branch: str) -> None:
        """Make what is missing of a branch, or leave a leaf for the next time."""
        os.makedirs(branch, exist_ok=True)
        write_text(f"{branch}/cgroup.subtree_control", "+memory")
        for leaf in self.leaves_of(branch):
            try:
                os.makedirs(leaf, exist_ok=True)
            except OSError as error:
                # A new memcg is charged to its parent, which may be full of locked pages.
                if error.errno != errno.ENOMEM:
                    raise

    def leaves_of(self, branch: str) -> list[str]:
        return [leaf for leaf in self.leaves if leaf.startswith(branch)]

    def fell(self) -> None:
        for path in (*self.leaves, *self.branches):
            with suppress(FileNotFoundError):
                Cgroup(path).destroy()

    def any_cgroup(self, random: Random) -> str:
        return random.choice([self.top.path, *self.branches, *self.leaves])

    def pause(self, random: Random, longest_s: float) -> None:
        self.over.wait(random.uniform(0, longest_s))

    @contextmanager
    def process(self, cgroup: str | None, *argv: object) -> Iterator["subprocess.Popen[str]"]:
        """Run a program as the OOM killer's first choice."""
        first_choice = ["choom", "-n", "1000", "--", *map(str, argv)]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            first_choice, stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8", cwd=self.dir
        ) as process:
            if cgroup:
                attempt(f"{cgroup}/cgroup.procs", process.pid)
            try:
                yield process
            finally:
                process.kill()

    @contextmanager
    def injecting_faults(self) -> Iterator[None]:
        with self.faults_lock:
            self.faults_epoch += 1
            try:
                yield
            finally:
                self.faults_epoch += 1

    def saw_faults_since(self, epoch: int) -> bool:
        return epoch % 2 == 1 or epoch != self.faults_epoch
