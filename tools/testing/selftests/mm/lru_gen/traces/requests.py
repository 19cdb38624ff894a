# SPDX-License-Identifier: GPL-2.0
"""What every format's reader gives, and the pages that this stands for."""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from harness.model import PAGE_SIZE, BadInput
from harness.replayer import MAX_ACCESSES

# The line's number; the file or device, if the format has any; offset and length in bytes; and
# whether it writes. A plain tuple, as there are millions.
Request = tuple[int, Hashable | None, int, int, bool]

# A page's number has its device in the bits above these.
PAGE_BITS = 44
MAX_DEVICES = 1 << (64 - PAGE_BITS)


class Reading(NamedTuple):
    # Completes "read as ...".
    summary: str
    requests: Iterable[Request]
    doubts: tuple[str, ...] = ()
    # Set if nothing but the lack of a better idea makes the offsets page numbers.
    assumes_pages: bool = False
    # What the number in a request counts.
    counts: str = "line"


def quoted(text: str) -> str:
    """For a message."""
    return repr("".join(c if c.isprintable() else "?" for c in text[:60]))


def page_lines(reading: Reading) -> Iterator[str]:
    """A line for each page that a request touches, as src/trace.c reads them."""
    bases: dict[Hashable, int] = {None: 0}
    accesses = 0

    def refuse(problem: str) -> BadInput:
        return BadInput(f"{reading.counts} {number}: {problem}")

    for number, device, offset, length, write in reading.requests:  # noqa: B007
        if not length:
            continue
        first, last = offset // PAGE_SIZE, (offset + length - 1) // PAGE_SIZE
        accesses += last - first + 1
        if accesses > MAX_ACCESSES:
            raise refuse(
                f"a trace can have at most {MAX_ACCESSES} accesses, one for each page of a request"
            )
        if last >> (bits := 64 if device is None else PAGE_BITS):
            raise refuse(f"page {last} does not fit in {bits} bits")
        if (base := bases.get(device)) is None:
            if len(bases) > MAX_DEVICES:
                raise refuse(f"a trace can have at most {MAX_DEVICES} files or devices")
            base = bases[device] = (len(bases) - 1) << PAGE_BITS
        end = " w\n" if write else "\n"
        for page in range(base + first, base + last + 1):
            yield f"{page}{end}"
    if not accesses:
        raise BadInput(f"holds no reads or writes, if read as {reading.summary}")
