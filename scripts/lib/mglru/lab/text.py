# SPDX-License-Identifier: GPL-2.0
"""Tables and notes as text: in colour for a terminal, or plain and narrow for a mail."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.text import Text

from mglru.lab.tables import Cell, Table

# What checkpatch allows in a commit message, so a table can go into one.
MAIL_WIDTH = 75
GAP = 2
STYLES = {"": "", "good": "green", "bad": "red"}


def show(tables: Sequence[Table], notes: Sequence[str]) -> None:
    console = Console(highlight=False, soft_wrap=True)
    for line in _lines(tables, notes, console.width if console.is_terminal else 160):
        console.print(line)


def mail(tables: Sequence[Table], notes: Sequence[str]) -> str:
    return "".join(line.plain.rstrip() + "\n" for line in _lines(tables, notes, MAIL_WIDTH))


def printable(text: str) -> str:
    """A run file may come from anyone; its text must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def _wrap(text: str, width: int) -> list[str]:
    return textwrap.wrap(printable(text), width, subsequent_indent="  ", break_on_hyphens=False)


def _lines(tables: Sequence[Table], notes: Sequence[str], width: int) -> Iterator[Text]:
    for table in tables:
        yield from (Text(line, style="bold") for line in _wrap(table.title, width))
        yield from _grid(table, width)
    for note in notes:
        yield from (Text(line) for line in _wrap(note, width))


def _grid(table: Table, width: int) -> Iterator[Text]:
    header = [Cell(name) for name in table.header]
    columns = zip(header, *table.rows, *table.footer, strict=True)
    widths = [max(len(cell.text) for cell in column) for column in columns]
    rule = [Cell("-" * size) for size in widths]
    rows = [header, rule, *table.rows, *([rule, *table.footer] if table.footer else [])]
    for block in _blocks(widths, width):
        for row in rows:
            if any(row[column].text for column in block):
                line = Text(printable(row[0].text).ljust(widths[0]))
                for column in block:
                    text = printable(row[column].text).rjust(GAP + widths[column])
                    line.append(text, STYLES[row[column].tone])
                line.rstrip()
                yield line
        yield Text()


def _blocks(widths: Sequence[int], width: int) -> list[list[int]]:
    """Split the columns after the first into groups that each fit beside it."""
    blocks: list[list[int]] = []
    used = width
    for column in range(1, len(widths)):
        if used + GAP + widths[column] > width:
            blocks.append([])
            used = widths[0]
        blocks[-1].append(column)
        used += GAP + widths[column]
    return blocks
