# SPDX-License-Identifier: GPL-2.0
"""Tables and notes as text: in colour for a terminal, or plain and narrow for a mail."""

import dataclasses
import textwrap
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.text import Text

from mglru.lab.tables import Cell, Table

# What checkpatch allows in a commit message, so a table can go into one.
MAIL_WIDTH = 75
GAP = 2
MIN_NAME_WIDTH = 12
STYLES = {"": "", "good": "green", "bad": "red"}


def show(tables: Sequence[Table], notes: Sequence[str]) -> None:
    console = Console(highlight=False, soft_wrap=True)
    for line in _lines(tables, notes, console.width if console.is_terminal else 160):
        console.print(line)


def mail(tables: Sequence[Table], notes: Sequence[str]) -> str:
    lines = (line.plain.rstrip() + "\n" for line in _lines(tables, notes, MAIL_WIDTH))
    return "".join(lines).replace("\N{MICRO SIGN}", "u")


def printable(text: str) -> str:
    """A run file may come from anyone; its text must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def _wrap(text: str, width: int) -> list[str]:
    return textwrap.wrap(printable(text), width, subsequent_indent="  ", break_on_hyphens=False)


def _lines(tables: Sequence[Table], notes: Sequence[str], width: int) -> Iterator[Text]:
    for table in tables:
        yield from (Text(line, style="bold") for line in _wrap(table.title, width))
        yield from _grid(_fitted(table, width), width)
        for remark in table.remarks:
            yield from (Text(line) for line in _wrap(remark, width))
        yield Text()
    for note in notes:
        yield from (Text(line) for line in _wrap(note, width))


def _widths(table: Table) -> list[int]:
    columns = zip(map(Cell, table.header), *table.rows, *table.footer, strict=True)
    return [max(len(cell.text) for cell in column) for column in columns]


def _span(widths: Sequence[int]) -> int:
    return sum(widths) + GAP * (len(widths) - 1)


def _fitted(table: Table, width: int) -> Table:
    """Without its optional columns, unless there is room for all of them."""
    if not table.optional or _span(_widths(table)) <= width:
        return table
    end = -table.optional
    rows, footer = ([row[:end] for row in part] for part in (table.rows, table.footer))
    return dataclasses.replace(table, header=table.header[:end], rows=rows, footer=footer)


def _grid(table: Table, width: int) -> Iterator[Text]:
    widths = _widths(table)
    if table.optional:
        # Such a table is read at a glance, so a long name gets a line of its own to keep it whole.
        widths[0] = min(widths[0], max(width - _span(widths[1:]) - GAP, MIN_NAME_WIDTH))
    header, rule = [Cell(name) for name in table.header], [Cell("-" * size) for size in widths]
    for number, block in enumerate(_blocks(widths, width)):
        if number:
            yield Text()
        rows = [header, rule, *table.rows, *([rule, *table.footer] if table.footer else [])]
        for index, row in enumerate(rows, -2):
            if heading := table.headings.get(index):
                yield Text(heading, style="bold")
            if not any(row[column].text for column in block):
                continue
            name = printable(row[0].text)
            if len(name) > widths[0]:
                yield from map(Text, _wrap(name, width))
                name = ""
            line = Text(name.ljust(widths[0]))
            for column in block:
                align = str.ljust if column in table.left_aligned else str.rjust
                text = " " * GAP + align(printable(row[column].text), widths[column])
                line.append(text, STYLES[row[column].tone])
            line.rstrip()
            yield line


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
