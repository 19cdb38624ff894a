# SPDX-License-Identifier: GPL-2.0
"""Failures that the user sees as one message instead of a traceback."""

import sys


class Error(Exception):
    """A failure whose message names the cause."""


def report(error: Error | OSError) -> int:
    """Print the error and return the command's exit status."""
    message = str(error)
    if isinstance(error, OSError) and error.strerror:
        path = error.filename2 or error.filename
        message = f"{path}: {error.strerror}" if path else error.strerror
    print(f"mglru: error: {message}", file=sys.stderr)
    return 1
