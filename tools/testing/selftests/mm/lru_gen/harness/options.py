# SPDX-License-Identifier: GPL-2.0
"""Types and defaults for scenarios' options."""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def by_size(options: Namespace, *, test: T, quick: T, full: T) -> T:
    """Pick the value that goes with --size."""
    return {"test": test, "quick": quick, "full": full}[options.size]


def integer(low: int, high: int) -> Callable[[str], int]:
    """An argparse type for whole numbers from low to high."""

    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise ArgumentTypeError(f"{text!r} is not a whole number from {low} to {high}")
        return int(text)

    return parse


positive = integer(1, 2**31 - 1)


def mebibytes(text: str, least: int = 1) -> int:
    """An argparse type for sizes such as 64, 64M, 64MiB or 2G; gives MiB."""
    size = text.strip().upper().removesuffix("B").removesuffix("I")
    digits = size[:-1] if size.endswith(("M", "G")) else size
    if not digits.isdecimal() or int(digits) < least:
        raise ArgumentTypeError(f"{text!r} is not a size such as 64M or 2G")
    return int(digits) * (1024 if size.endswith("G") else 1)
