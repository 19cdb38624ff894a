# SPDX-License-Identifier: GPL-2.0
"""Where a table begins, and what separates its fields."""

import csv
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from harness.model import BadInput
from traces.columns import named
from traces.fields import is_number

# The rarer in running text, the earlier.
DELIMITERS = "\t;|, "
MAX_TITLE_ROWS = 50
# A row may begin with a spreadsheet's #N/A or #REF!.
COMMENT = re.compile(r"\s*#(?!N/A|[A-Z]+(/0)?[!?])")


class Row(NamedTuple):
    line: int
    delimiter: str
    fields: list[str]
    is_comment: bool

    @property
    def has_numbers(self) -> bool:
        return any(map(is_number, self.fields))


def split(text: str, delimiter: str) -> list[str]:
    return next(csv.reader([text.strip("# \n")], delimiter=delimiter, skipinitialspace=True), [])


def as_row(line: int, text: str) -> Row:
    delimiter = next((each for each in DELIMITERS if split(text, each)[1:]), ",")
    return Row(line, delimiter, split(text, delimiter), bool(COMMENT.match(text)))


def is_header(row: Row, following: str, choice: Mapping[str, list[str]]) -> bool:
    """A title may say "page" too, but has no data under that word."""
    below = split(following, row.delimiter)
    as_wide = len(below) == len(row.fields)
    if row.has_numbers or COMMENT.match(following) or (row.is_comment and not as_wide):
        return False
    if offsets := named("offset", row.fields, choice):
        return offsets[0].position < len(below) and is_number(below[offsets[0].position])
    return as_wide and bool(named("key", row.fields, choice))


def find(lines: Sequence[str], choice: Mapping[str, list[str]]) -> tuple[Row, bool]:
    """The table's first row, and whether that is a header."""
    numbered = enumerate(lines, 1)
    filled = [(line, text) for line, text in numbered if text.strip(DELIMITERS + '"\n').strip()]
    rows = [(as_row(line, text), text) for line, text in filled[:MAX_TITLE_ROWS]]
    for (row, _), (_, following) in pairwise(rows):
        if is_header(row, following, choice):
            return row, True
    first = next((row for row, _ in rows if not row.is_comment), None)
    if not first:
        raise BadInput("holds no rows")
    return first, not first.has_numbers
