# SPDX-License-Identifier: GPL-2.0
"""The units of a trace that does not state them: the best guess, and any doubt about it."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.model import PAGE_SIZE
from traces.columns import Column, squeezed
from traces.layout import SECTOR_SIZE, unit_name

SAY_UNIT = "say which with --trace-unit pages, sectors, bytes or a block's size"
# Below this, a list of byte offsets would be too small to be worth replaying.
FEWEST_BYTES = 16 * PAGE_SIZE


class Spacing(NamedTuple):
    """struct trace_spacing of src/replay.h."""

    adjacent: int
    near: int
    gap_bits: int
    largest: int


def doubt_about_pages(distinct: int, spacing: Spacing) -> str | None:
    """Programs use pages side by side. Hashes lie too far apart for their unit to matter."""
    step = spacing.gap_bits & -spacing.gap_bits
    if step >= PAGE_SIZE // SECTOR_SIZE:
        sign = f"lie multiples of {step} apart"
    elif spacing.near and spacing.adjacent < distinct // 2 and spacing.largest >= FEWEST_BYTES:
        sign = "are seldom adjacent"
    else:
        return None
    return f"the numbers are taken as pages, but {sign}, like byte or sector offsets; {SAY_UNIT}"


def whole_sectors(sample: Sequence[int]) -> bool:
    return not any(value % SECTOR_SIZE for value in sample)


def guess_offset_unit(
    column: Column, sample: Sequence[int], *, has_length: bool
) -> tuple[int | None, str | None]:
    """The unit and the doubt. With no unit, the numbers are judged as a plain list's are."""
    name = squeezed(column.name)
    if "block" in name or "blk" in name:
        unit = PAGE_SIZE
    elif has_length or "off" in name or "pos" in name:
        unit = 1
    else:
        return None, None
    if unit == 1 and whole_sectors(sample):
        return unit, None
    return unit, f"{column} is taken as {unit_name(unit)}, which is a guess; {SAY_UNIT}"


def guess_length_unit(
    column: Column, sample: Sequence[int], offset_unit: int
) -> tuple[int, str | None]:
    """Published traces give sectors a length in bytes as often as one in sectors."""
    if offset_unit == 1 or "block" in squeezed(column.name):
        return offset_unit, None
    unit = 1 if whole_sectors(sample) else offset_unit
    return unit, (
        f"{column} is taken as {unit_name(unit)}, which is a guess; "
        "say which with --trace-length-unit"
    )
