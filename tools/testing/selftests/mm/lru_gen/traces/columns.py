# SPDX-License-Identifier: GPL-2.0
"""Which of a table's columns mean what, and in which unit."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harness.model import PAGE_SIZE, BadInput
from traces.layout import SECTOR_SIZE
from traces.requests import quoted

UNIT = r"(in)?(bytes?|b|ki?b|sectors?|pages?|blocks?)"
# Matched against a name's letters and digits, in lower case.
NAMES = {
    "offset": rf"(start|io|file)?({UNIT}?(offset|off|pos|position|v?addr|address)({UNIT})?"
    r"|(page|pfn|pgoff|vpn|sector|lba|lbn|block|blk)(number|num|no|nr|id|index)?)",
    "key": r"key|obj(ect)?(id)?",
    "length": rf"(io|req|request)?(length|len|size)({UNIT})?"
    r"|(n|nr|num)(byte|sector|page|block)s?|(byte|sector|page|block)(s|count)",
    "op": r"op|opcode|operation|rw|rwbs|readwrite|dir|direction|action"
    r"|(io|op|req|request|access)?type",
    "write": r"(is)?write",
    "device": r"(dev|device|disk|volume|vol|lun|asu|host|file|path|inode|ino)(name|number|num|id)?",
}
UNIT_IN_NAME = {
    r"byte|addr|(offset|size|length|len)b$": 1,
    r"ki?b$": 1024,
    r"sector|lba|lbn": SECTOR_SIZE,
    r"page|pfn|pgoff|vpn": PAGE_SIZE,
}
# A file has one of each pair, and the first is the better if it seems to have both.
RIVALS = (("offset", "key"), ("write", "op"))


class Column(NamedTuple):
    position: int
    # Empty without a header.
    name: str

    def __str__(self) -> str:
        return quoted(self.name) if self.name else f"column {self.position + 1}"

    @property
    def unit(self) -> int | None:
        name = squeezed(self.name)
        return next((size for hint, size in UNIT_IN_NAME.items() if re.search(hint, name)), None)


def squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def named(role: str, header: Sequence[str], choice: Mapping[str, list[str]]) -> list[Column]:
    """The columns of a header that the user, or else custom, names for a role."""
    columns = [Column(position, name.lstrip("# ")) for position, name in enumerate(header)]
    if role not in choice:
        return [column for column in columns if re.fullmatch(NAMES[role], squeezed(column.name))]
    wanted = {squeezed(word) for word in choice[role]}
    return [c for c in columns if wanted & {squeezed(c.name), str(c.position + 1)}]


def assign(header: Sequence[str], choice: Mapping[str, list[str]]) -> dict[str, list[Column]]:
    """By role, its columns. Only "device" can have several, and a role with none is left out."""
    chosen = {role: named(role, header, choice) for role in choice}
    names = ", ".join(str(Column(*column)) for column in enumerate(header))
    for role, words in choice.items():
        for word in words:
            if not named(role, header, {role: [word]}):
                raise BadInput(f"has no column {word!r}, only {names}")
    taken = {column for columns in chosen.values() for column in columns}
    roles = {role: [c for c in named(role, header, {}) if c not in taken] for role in NAMES}
    roles |= chosen
    for better, worse in RIVALS:
        if chosen.get(worse):
            roles[better] = []
        elif roles[better]:
            # Beside an offset, a key is the object that the offset is in.
            if worse == "key" and "device" not in choice:
                roles["device"] += roles[worse]
            roles[worse] = []
    if roles["key"] and "length" not in choice:
        roles["length"] = []
    for role, columns in roles.items():
        if role != "device" and columns[1:]:
            raise BadInput(
                f"{' and '.join(map(str, columns))} could each be the {role}; "
                f"choose with --trace-columns {role}=COLUMN"
            )
    if not (roles["offset"] or roles["key"]):
        raise BadInput(
            f"cannot tell which of {names} is the offset; "
            "choose with --trace-columns offset=COLUMN,length=COLUMN,op=COLUMN"
        )
    return {role: columns for role, columns in roles.items() if columns}
