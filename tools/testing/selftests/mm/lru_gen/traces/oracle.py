# SPDX-License-Identifier: GPL-2.0
"""libCacheSim's oracleGeneral. It has no header, and does not tell writes from reads."""

import struct
from collections.abc import Iterator

from harness.model import PAGE_SIZE, BadInput
from harness.replayer import MAX_ACCESSES
from traces.layout import Layout, unit_name
from traces.requests import Reading, Request
from traces.source import Source

# The time, the object, its size in bytes, and the position of the next request for it.
RECORD = struct.Struct("<IQIq")
CHUNK_BYTES = RECORD.size << 16
NEVER_AGAIN = (-1, 2**63 - 1)


def first_records(source: Source) -> list[tuple[int, ...]]:
    return list(RECORD.iter_unpack(source.head[: len(source.head) // RECORD.size * RECORD.size]))


def recognize(source: Source) -> bool:
    """Text has none of the runs of zeros or ones that a position ends in."""
    records = first_records(source)
    return any(size for _, _, size, _ in records) and all(
        following in NEVER_AGAIN or 0 <= following < 1 << 40 for *_, following in records
    )


def read(source: Source, layout: Layout) -> Reading:
    check_length(source)
    unit = layout.unit or PAGE_SIZE
    length_unit = layout.length_unit or (None if unit == PAGE_SIZE else 1)
    how = "one page for each object"
    doubts: tuple[str, ...] = ()
    if length_unit:
        how = f"IDs as offsets in {unit_name(unit)} and sizes in {unit_name(length_unit)}"
    elif not layout.unit and any(size > PAGE_SIZE for _, _, size, _ in first_records(source)):
        doubts = (
            "objects are larger than a page, yet each is taken as one; say --trace-unit pages, "
            "or if the IDs are offsets on a disk, sectors or bytes",
        )
    summary = f"libCacheSim's oracleGeneral, with {how}"
    return Reading(summary, requests(source, unit, length_unit), doubts, counts="record")


def chunks(source: Source) -> Iterator[bytes]:
    with source.open() as file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


def check_length(source: Source) -> None:
    size = 0
    for chunk in chunks(source):
        size += len(chunk)
        if size // RECORD.size > MAX_ACCESSES:
            raise BadInput(f"a trace can have at most {MAX_ACCESSES} requests")
    if size % RECORD.size:
        number = size // RECORD.size + 1
        raise BadInput(f"record {number}: is cut off; oracleGeneral's have {RECORD.size} bytes")


def requests(source: Source, unit: int, length_unit: int | None) -> Iterator[Request]:
    records = (record for chunk in chunks(source) for record in RECORD.iter_unpack(chunk))
    for number, (_, name, size, _) in enumerate(records, 1):
        # libCacheSim skips objects of no size too.
        if size:
            yield number, None, name * unit, size * length_unit if length_unit else unit, False
