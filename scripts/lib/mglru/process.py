# SPDX-License-Identifier: GPL-2.0
"""Running host programs, with progress on standard error."""

import errno
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from mglru.errors import Error

Command = Sequence[str | Path]

# Prefix for a command that must not outlive the thread that starts it.
TIED_TO_PARENT = ("setpriv", "--pdeathsig", "TERM")


def say(message: str) -> None:
    print(f"mglru: {message}", file=sys.stderr, flush=True)


def tail(text: str, lines: int = 40) -> str:
    return "\n".join(text.splitlines()[-lines:])


@contextmanager
def step(title: str, detail: Callable[[], str] = str) -> Iterator[None]:
    """Announce a long step, and keep showing that it is alive."""
    start = time.monotonic()
    finished = threading.Event()
    terminal = sys.stderr.isatty()

    def tick() -> None:
        while not finished.wait(1 if terminal else 30):
            status = f"  {time.monotonic() - start:.0f} s {detail()}".rstrip()
            print(status, end="\033[K\r" if terminal else "\n", file=sys.stderr, flush=True)

    say(title)
    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        finished.set()
        ticker.join()
        if terminal:
            print("\033[K", end="", file=sys.stderr, flush=True)


def capture(
    command: Command, *, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Run a command to its end, with both of its streams in `stdout`."""
    return subprocess.run(
        [*TIED_TO_PARENT, *command],
        cwd=cwd,
        env={**os.environ, "LC_ALL": "C.UTF-8", **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )


def failure(action: str, output: str) -> Error:
    """The error for a program that could not `action`."""
    no_space = os.strerror(errno.ENOSPC)
    if no_space in output:
        return Error(f"cannot {action}: {no_space}")
    return Error(f"cannot {action}:\n{tail(output, 200)}")


def run(
    action: str, command: Command, *, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> str:
    """Return the output of a command that has to succeed."""
    result = capture(command, cwd=cwd, env=env)
    if result.returncode:
        raise failure(action, result.stdout)
    return result.stdout
