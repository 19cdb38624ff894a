# SPDX-License-Identifier: GPL-2.0
"""What a user's program prints: passing it on, and finding its figures in it."""

import os
import re
import select
import subprocess

from harness.run import comment, finish

# Of what a program prints within a second, the end is passed on.
PASSED_BYTES = 1 << 16
NUMBER = r"[-+]?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d+)?(?:e[-+]?\d+)?"
# Programs choose these by the figure's size, so two points may have different ones.
SUFFIXES = {"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}
SUFFIXES |= {"s": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}


def find_figure(label: str, text: str) -> float:
    """The number after the label's last appearance, as in "tps = 12.5" or "IOPS=12.3k"."""
    pattern = rf"(?<!\w){re.escape(label)}[\"']?[ \t:=]+({NUMBER})((?::\d|\w)*)"
    found = re.findall(pattern, text, re.IGNORECASE)
    if not found:
        raise ValueError(f"the program printed no number after {label!r}")
    number, suffix = found[-1]
    if suffix not in SUFFIXES:
        raise ValueError(f"{number + suffix!r}, after {label!r}, is not a plain number")
    return float(number.replace(",", "")) * SUFFIXES[suffix]


class Transcript:
    """A file and not a pipe, so that a server which outlives its command can go on printing."""

    def __init__(self, path: str) -> None:
        self.fd = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        self.passed = 0

    def close(self) -> None:
        self.pass_on()
        os.close(self.fd)

    def since(self, offset: int) -> str:
        return os.pread(self.fd, self.passed - offset, offset).decode(errors="replace")

    def pass_on(self) -> None:
        """Marked, so that no line of it can pass for one of ours."""
        start, self.passed = self.passed, os.fstat(self.fd).st_size
        if (left_out := self.passed - start - PASSED_BYTES) > 0:
            comment(f"output: [{left_out} bytes left out]")
            start += left_out
        for line in self.since(start).splitlines():
            comment(f"output: {line}")

    def follow(self, process: subprocess.Popen[str]) -> None:
        """Wait for it to succeed. Its output leaves as it comes, since the guest may be stopped."""
        ended = os.pidfd_open(process.pid)
        try:
            while not select.select([ended], [], [], 1)[0]:
                self.pass_on()
        finally:
            os.close(ended)
        self.pass_on()
        finish(process)
