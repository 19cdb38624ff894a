# SPDX-License-Identifier: GPL-2.0
"""Control groups, version 2."""

from __future__ import annotations

import errno
import os
import time

from harness.counters import read_keyed, read_text, write_text
from harness.model import Failure, Skip

EXIT_TIMEOUT_S = 120


class Cgroup:
    def __init__(self, path: str) -> None:
        self.path = path

    @staticmethod
    def root() -> Cgroup:
        for mount in read_text("/proc/self/mounts").splitlines():
            _, path, kind, *_ = mount.split()
            if kind == "cgroup2":
                return Cgroup(path)
        raise Skip("cgroup2 is not mounted")

    @property
    def id(self) -> int:
        """The number by which debugfs knows this cgroup."""
        return os.stat(self.path).st_ino

    def read(self, name: str) -> str:
        return read_text(f"{self.path}/{name}")

    def write(self, name: str, value: object) -> None:
        write_text(f"{self.path}/{name}", value)

    def stat(self, name: str = "memory.stat") -> dict[str, int]:
        return read_keyed(f"{self.path}/{name}")

    def stall_us(self) -> int:
        """Time for which some task here has waited for memory; 0 without PSI."""
        if not os.path.exists(f"{self.path}/memory.pressure"):
            return 0
        return int(self.read("memory.pressure").splitlines()[0].rpartition("=")[2])

    def enter(self) -> None:
        """Move the calling process here."""
        self.write("cgroup.procs", 0)

    def forbid_swap(self) -> None:
        if os.path.exists(f"{self.path}/memory.swap.max"):
            self.write("memory.swap.max", 0)

    def reclaim(self, request: str) -> None:
        """Write to memory.reclaim. Falling short shows in the counters."""
        try:
            self.write("memory.reclaim", request)
        except OSError as error:
            if error.errno != errno.EAGAIN:
                raise

    def freeze(self) -> None:
        self.write("cgroup.freeze", 1)
        self._await_event("frozen", 1)

    def destroy(self) -> None:
        """Kill what runs here and remove the cgroup, which has no children."""
        try:
            os.rmdir(self.path)
        except OSError as error:
            if error.errno != errno.EBUSY:
                raise
            self.write("cgroup.kill", 1)
            self._await_event("populated", 0)
            os.rmdir(self.path)

    def _await_event(self, name: str, value: int) -> None:
        deadline = time.monotonic() + EXIT_TIMEOUT_S
        while self.stat("cgroup.events")[name] != value:
            if time.monotonic() > deadline:
                raise Failure(f"{self.path} did not reach {name} {value}")
            time.sleep(0.01)
