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


def find_figure(label: str, text: str) -> float | None:
    """The number after the label's last appearance, as in "tps = 12.5" or "Score: 1,200"."""
    pattern = rf"(?<!\w){re.escape(label)}[\"']?[ \t:=]+({NUMBER})"
    found = re.findall(pattern, text, re.IGNORECASE)
    return float(found[-1].replace(",", "")) if found else None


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
