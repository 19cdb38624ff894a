# SPDX-License-Identifier: GPL-2.0
"""Converts a trace once.

The result stays in $LRU_GEN_TRACE_CACHE if that is set, so an emulated guest
finds what its host converted, and neither unpacks nor parses the original.
"""

import os
from functools import cache
from typing import NamedTuple

from harness.model import PAGE_SIZE, BadInput
from traces.layout import Layout


class Trace(NamedTuple):
    # A list of pages, numbered densely.
    path: str
    accesses: int
    pages: int
    writes: int
    notes: list[str]


# Imports are slow under emulation, and most replays have no trace, so they are made late.
def converted(path: str, layout: Layout) -> Trace:
    import hashlib
    import json

    if not os.path.isfile(path):
        raise BadInput(f"{path}: no such file")
    try:
        # A digest of the content would cost a guest as much as the parsing that it saves.
        stat = os.stat(path)
        identity = (path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, layout, PAGE_SIZE)
        folder = os.environ.get("LRU_GEN_TRACE_CACHE") or temporary_folder()
        entry = os.path.join(folder, hashlib.sha256(repr(identity).encode()).hexdigest())
        if not os.path.exists(f"{entry}.json"):
            save(path, layout, entry)
        with open(f"{entry}.json", encoding="utf-8") as file:
            return Trace(entry, *json.load(file))
    except (BadInput, OSError) as error:
        raise BadInput(f"{path}: {error}") from error


def save(path: str, layout: Layout, entry: str) -> None:
    import json
    import tempfile

    from traces.convert import convert

    folder = os.path.dirname(entry)
    os.makedirs(folder, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as partial:
        trace = convert(path, layout, f"{partial}/pages")
        with open(f"{partial}/facts", "w", encoding="utf-8") as file:
            json.dump(trace[1:], file)
        os.replace(trace.path, entry)
        # Last, since it marks the entry as whole.
        os.replace(file.name, f"{entry}.json")


@cache
def temporary_folder() -> str:
    import atexit
    import tempfile

    # /tmp is often memory, which would take part in the reclaim that is measured.
    folder = tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR") or "/var/tmp")
    atexit.register(folder.cleanup)
    return folder.name
