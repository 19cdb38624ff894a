# SPDX-License-Identifier: GPL-2.0
"""blkparse's default output."""

import re
from collections.abc import Iterator

from harness.model import BadInput
from traces.layout import SECTOR_SIZE
from traces.requests import Reading, Request, quoted
from traces.source import Source

# Device, CPU, sequence number, time, PID, action, RWBS, and what depends on the action.
EVENT = re.compile(r"(\d+,\d+)\s+\d+\s+-?\d+\s+-?\d+\.\d+\s+\d+\s+([A-Za-z]{1,2})\s+(\w+)\s*(.*)")
EXTENT = re.compile(r"([0-9]{1,20})\s+\+\s+([0-9]{1,20})\s+[\[(]")
# A flush has no sectors, and a SCSI command has its bytes in parentheses.
NO_EXTENT = re.compile(r"(\d+\s+)?[\[(]")
# The statistics at the end, those of -s for each program, and the list of inputs.
COMMENTARY = re.compile(r"#|(?!\d+,\d)(.*:|.* \(\d+(, \.\.\.)?\)$|input file )", re.IGNORECASE)
# An F before the operation is a flush. WZ writes zeroes, and carries no data.
TRANSFER = re.compile(r"F?(R|W(?!Z))", re.IGNORECASE)
# Each request passes through all three. Queueing is nearest to what the program did, and the
# others serve for a log that was filtered.
STAGES = {"Q": "queued", "D": "issued", "C": "completed"}


def read(source: Source) -> Reading:
    events = (EVENT.match(line.strip()) for line in source.head_lines)
    actions = {event[2].upper() for event in events if event and EXTENT.match(event[4])}
    stage = next((stage for stage in STAGES if stage in actions), "Q")
    summary = f"blkparse's output, by its {STAGES[stage]} requests ({stage})"
    return Reading(summary, requests(source, stage))


def requests(source: Source, stage: str) -> Iterator[Request]:
    for number, line in enumerate(map(str.strip, source.lines()), 1):
        if not (event := EVENT.match(line)):
            if line and not COMMENTARY.match(line):
                raise BadInput(f"line {number}: {quoted(line)} is not blkparse's default output")
        elif event[2].upper() == stage and (transfer := TRANSFER.match(event[3])):
            if extent := EXTENT.match(event[4]):
                offset, length = int(extent[1]) * SECTOR_SIZE, int(extent[2]) * SECTOR_SIZE
                yield number, event[1], offset, length, transfer[1] in "Ww"
            elif not NO_EXTENT.match(event[4]):
                raise BadInput(f"line {number}: {quoted(event[4])} is not SECTOR + COUNT [NAME]")
