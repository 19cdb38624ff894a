# SPDX-License-Identifier: GPL-2.0
"""CSV and its kin, with a request in each row."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice

from harness.model import PAGE_SIZE, BadInput
from traces import columns, fields, header, units
from traces.layout import Layout, parse_columns, unit_name
from traces.requests import Reading, Request, quoted
from traces.source import Source

HAS_DATA = re.compile(r"\s*[^\s#,;]")


def read(source: Source, layout: Layout) -> Reading:
    table = Table(source, layout)
    source.check_length(HAS_DATA.match, table.lines_before_data)
    requests = table.requests(source.lines())
    return Reading(table.summary(), requests, tuple(table.doubts), table.assumes_pages)


class Table:
    """How a file's rows are read, as its first lines and the user's options have it."""

    def __init__(self, source: Source, layout: Layout) -> None:
        choice = parse_columns(layout.columns) if layout.columns else {}
        first, has_header = header.find(source.head_lines, choice)
        self.delimiter, self.width = first.delimiter, len(first.fields)
        self.lines_before_data = first.line if has_header else first.line - 1
        if not (has_header or choice or any(first.fields[1:])):
            choice = {"offset": ["1"]}
        try:
            self.roles = columns.assign(first.fields if has_header else [""] * self.width, choice)
        except BadInput as error:
            text = quoted(source.head_lines[first.line - 1].strip())
            what = "" if choice else f"{text} is not a page number or a known header: "
            raise BadInput(f"line {first.line}: {what}{error}") from error

        self.doubts: list[str] = []
        self.assumes_pages = False
        self._head = [row for _, row in self._rows(source.head_lines)]
        self.place = (self.roles.get("offset") or self.roles["key"])[0]
        self.unit = layout.unit or self._offset_unit()
        self.length_unit = layout.length_unit or self._length_unit()

    def _sample(self, column: columns.Column) -> list[str]:
        return [row[column.position] for row in self._head if column.position < len(row)]

    def _numbers(self, column: columns.Column) -> list[int]:
        return [fields.whole_number(t) for t in self._sample(column) if fields.is_number(t)]

    def _offset_unit(self) -> int:
        if "key" in self.roles:
            return PAGE_SIZE
        if self.place.unit:
            return self.place.unit
        sample, has_length = self._numbers(self.place), "length" in self.roles
        unit, doubt = units.guess_offset_unit(self.place, sample, has_length=has_length)
        self.doubts += [doubt] if doubt else []
        self.assumes_pages = unit is None
        return unit or PAGE_SIZE

    def _length_unit(self) -> int:
        if "length" not in self.roles:
            return self.unit
        (column,) = self.roles["length"]
        if column.unit:
            return column.unit
        unit, doubt = units.guess_length_unit(column, self._numbers(column), self.unit)
        self.doubts += [doubt] if doubt else []
        return unit

    def summary(self) -> str:
        sizes = {"offset": self.unit, "key": self.unit, "length": self.length_unit}
        parts = (
            f"{role} {' and '.join(map(str, found))}"
            + (f" in {unit_name(sizes[role])}" if role in sizes else "")
            for role, found in self.roles.items()
        )
        return f"CSV, with {', '.join(parts)}"

    def _position(self, role: str) -> int | None:
        return self.roles[role][0].position if role in self.roles else None

    def _place_parser(self) -> Callable[[str], int]:
        """Keys that are not numbers are numbered as they appear."""
        if "offset" in self.roles or all(map(fields.is_number, self._sample(self.place))):
            return fields.whole_number
        numbers: dict[str, int] = defaultdict(count().__next__)
        return lambda key: numbers[key.strip()]

    def requests(self, lines: Iterable[str]) -> Iterator[Request]:
        place_at, parse_place = self.place.position, self._place_parser()
        length_at = self._position("length")
        is_flag = "write" in self.roles
        op_at = self._position("write" if is_flag else "op")
        parse_op = fields.flag_writes if is_flag else fields.operation_writes
        device_at = [column.position for column in self.roles.get("device", ())]
        needed = 1 + max(column.position for found in self.roles.values() for column in found)

        for line, row in self._rows(lines):
            try:
                if len(row) != self.width and (len(row) < needed or any(row[self.width :])):
                    raise ValueError(f"has {len(row)} fields, and the first row {self.width}")
                write = False if op_at is None else parse_op(row[op_at])
                if write is None:
                    continue
                offset = parse_place(row[place_at]) * self.unit
                if length_at is None:
                    length = self.unit
                else:
                    length = fields.whole_number(row[length_at]) * self.length_unit
            except ValueError as error:
                raise BadInput(f"line {line}: {error}") from error
            device = tuple([row[at].strip() for at in device_at]) if device_at else None
            yield line, device, offset, length, write

    def _rows(self, lines: Iterable[str]) -> Iterator[tuple[int, Sequence[str]]]:
        skip = self.lines_before_data
        # Emptied first, since a quote in a comment must not open a field.
        data = (
            "" if "#" in line and header.COMMENT.match(line) else line.strip(" \n")
            for line in islice(lines, skip, None)
        )
        reader = csv.reader(data, delimiter=self.delimiter, skipinitialspace=True)
        try:
            for line, row in enumerate(reader, skip + 1):
                # It would swallow the rows after it.
                if skip + reader.line_num != line:
                    raise BadInput(f"line {line}: a quote is not closed on its line")
                if any(row):
                    yield line, row
        except csv.Error as error:
            raise BadInput(f"line {skip + reader.line_num}: {error}") from error
