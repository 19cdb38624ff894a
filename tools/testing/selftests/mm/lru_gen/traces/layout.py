# SPDX-License-Identifier: GPL-2.0
"""The options that say how a trace is to be read."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import NamedTuple

from harness.model import MIB, PAGE_SIZE

# fio's is "iolog", since bench would take the word "fio" for that scenario.
FORMATS = ("list", "csv", "blkparse", "iolog", "oraclegeneral")
ROLES = ("offset", "key", "length", "op", "write", "device")
SECTOR_SIZE = 512
UNITS = {"pages": PAGE_SIZE, "sectors": SECTOR_SIZE, "bytes": 1}
MAX_UNIT = 1024 * MIB


class Layout(NamedTuple):
    """None leaves a choice to the file. Units are in bytes."""

    format: str | None
    columns: str | None
    unit: int | None
    length_unit: int | None


def unit_bytes(text: str) -> int:
    word = text.strip().lower()
    if named := UNITS.get(word.removesuffix("s") + "s"):
        return named
    if match := re.fullmatch(r"([0-9]{1,10})(?:([km])i?)?b?", word):
        size = int(match[1]) * {"k": 1024, "m": MIB, None: 1}[match[2]]
        if 1 <= size <= MAX_UNIT:
            return size
    raise ArgumentTypeError(f"{text!r} is not {', '.join(UNITS)}, or a size up to 1024M such as 8K")


def unit_name(size: int) -> str:
    names = (name for name, known in UNITS.items() if known == size)
    return next(names, f"blocks of {size} bytes")


def parse_columns(text: str) -> dict[str, list[str]]:
    """By role, the names or numbers of its columns."""
    columns: dict[str, list[str]] = {}
    for item in text.split(","):
        role, equals, column = (part.strip() for part in item.partition("="))
        if not equals or role.lower() not in ROLES:
            raise ArgumentTypeError(f"{item!r} is not ROLE=COLUMN; roles: {', '.join(ROLES)}")
        columns.setdefault(role.lower(), []).extend([column] if column else [])
    for roles in (("offset", "key"), ("length",), ("op", "write")):
        if sum(len(columns.get(role, ())) for role in roles) > 1:
            raise ArgumentTypeError(f"only one column can be the {' or the '.join(roles)}")
    return columns


def checked_columns(text: str) -> str:
    """The text itself, since a case's command line repeats it."""
    parse_columns(text)
    return text


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("how to read --trace; by default, as its content shows")
    add.add_argument("--trace-format", type=str.lower, choices=FORMATS)
    add.add_argument(
        "--trace-columns",
        type=checked_columns,
        metavar="ROLE=COLUMN,...",
        help=f"a CSV file's columns, by name or from 1; the roles are {', '.join(ROLES)}",
    )
    add.add_argument(
        "--trace-unit",
        type=unit_bytes,
        metavar="UNIT",
        help="what offsets count: pages, sectors, bytes, or blocks of a size such as 8K",
    )
    add.add_argument(
        "--trace-length-unit", type=unit_bytes, metavar="UNIT", help="what lengths count"
    )


def chosen(options: Namespace) -> Layout:
    return Layout(
        options.trace_format, options.trace_columns, options.trace_unit, options.trace_length_unit
    )
