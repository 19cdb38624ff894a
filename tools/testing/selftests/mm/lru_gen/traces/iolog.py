# SPDX-License-Identifier: GPL-2.0
"""What fio's --write_iolog writes: versions 2 and 3 of its "Trace file format"."""

import re
from collections.abc import Iterator

from harness.model import BadInput
from traces.requests import Reading, Request, quoted
from traces.source import Source

HEADER = re.compile(r"fio\s+version\s+(\d+)\s+iolog", re.IGNORECASE)
ACTION = r"(.+?)\s+(?:add|open|close|([a-z_]+)\s+([0-9]{1,20})\s+([0-9]{1,20}))"
# Version 3 puts a time first.
LINES = {"2": re.compile(ACTION, re.IGNORECASE), "3": re.compile(rf"\d+\s+{ACTION}", re.IGNORECASE)}
TRANSFER = re.compile(r" (?:read|write) \d")
WITHOUT_DATA = ("trim", "sync", "datasync", "sync_file_range", "wait")


def read(source: Source) -> Reading:
    source.check_length(TRANSFER.search)
    return Reading("fio's iolog", requests(source))


def requests(source: Source) -> Iterator[Request]:
    pattern = None
    for number, line in enumerate(map(str.strip, source.lines()), 1):
        if match := pattern and pattern.fullmatch(line):
            file, action, offset, length = match.groups()
            action = action and action.lower()
            if action in ("read", "write"):
                yield number, file, int(offset), int(length), action == "write"
            elif action and action not in WITHOUT_DATA:
                raise BadInput(f"line {number}: {quoted(action)} is not an action of fio")
        # fio appends to a log, so each run leaves a header.
        elif header := HEADER.fullmatch(line):
            if not (pattern := LINES.get(header[1])):
                raise BadInput(f"line {number}: fio's iolog version {header[1]} is not 2 or 3")
        elif line and line[0] != "#":
            wanted = "a line of fio's iolog" if pattern else "the header of fio's iolog"
            raise BadInput(f"line {number}: {quoted(line)} is not {wanted}")
