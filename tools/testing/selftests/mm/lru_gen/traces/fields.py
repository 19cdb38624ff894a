# SPDX-License-Identifier: GPL-2.0
"""The values in a table's fields. Each function raises ValueError for one that it cannot read."""

import re
from functools import lru_cache

from traces.requests import quoted

# Spreadsheets and pandas add ".0". Three zeros could be a thousand.
NUMBER = re.compile(r"\s*(?:([0-9]{1,20})(?:[.,]00?)?|0x([0-9a-f]{1,16}))\s*", re.IGNORECASE)
# Words, blktrace's RWBS, and SCSI's operation codes. None stands for one that moves no data.
OPERATIONS = {
    r"read|pread(64)?|rd|get|gets|load|f?r[asm]*|(0x)?(08|28|a8|88)": False,
    r"write|pwrite(64)?|wr|set|put|store|add|replace|update|f?w[fsmu]*|(0x)?(0a|2a|aa|8a)": True,
    r"trim|discard|delete|flush|f?(data)?sync|open|close|f?[dfn][efsm]*": None,
}
TRUTH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def is_number(text: str) -> bool:
    return bool(NUMBER.fullmatch(text))


def whole_number(text: str) -> int:
    if text.isdecimal() and len(text) <= 20:
        return int(text)
    if not (match := NUMBER.fullmatch(text)):
        raise ValueError(f"{quoted(text)} is not a whole number of up to 20 plain digits")
    return int(match[1]) if match[1] else int(match[2], 16)


@lru_cache
def operation_writes(text: str) -> bool | None:
    for pattern, writes in OPERATIONS.items():
        if re.fullmatch(pattern, text.strip(), re.IGNORECASE):
            return writes
    raise ValueError(
        f"{quoted(text)} is not a read or a write; in --trace-columns, write=COLUMN takes 1 "
        "for a write and 0 for a read, and op= takes every row for a read"
    )


@lru_cache
def flag_writes(text: str) -> bool:
    if (writes := TRUTH.get(text.strip().lower())) is None:
        raise ValueError(f"{quoted(text)} is not one of {', '.join(TRUTH)}")
    return writes
