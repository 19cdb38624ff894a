# SPDX-License-Identifier: GPL-2.0
"""A table in SQLite, and the lookups that the scenario of that name makes in it."""

import random
import sqlite3
import time
from array import array
from collections.abc import Iterator
from contextlib import closing

from harness.model import WrongData

VALUE_DIGITS = 400
# A prime above any count of rows, so that multiplying by it permutes them.
SCATTER = 2_654_435_761


def create(path: str, rows: int) -> None:
    """Each row's value is its key, padded with zeros."""
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"""
            PRAGMA journal_mode = OFF;
            CREATE TABLE item (key INTEGER PRIMARY KEY, value TEXT);
            WITH RECURSIVE n(key) AS (VALUES (0) UNION ALL SELECT key + 1 FROM n LIMIT {rows})
            INSERT INTO item SELECT key, printf('%0{VALUE_DIGITS}d', key) FROM n;
        """)


def zipf_keys(rows: int, seed: int) -> Iterator[int]:
    """A key's share is in inverse proportion to its rank."""
    generator = random.Random(seed)
    while True:
        yield int(rows ** generator.random()) * SCATTER % rows


class Reader:
    def __init__(self, path: str, rows: int, seed: int, *, mapped: bool) -> None:
        self._rows = rows
        self._keys = zipf_keys(rows, seed)
        self._database = sqlite3.connect(path)
        if mapped:
            self._database.execute(f"PRAGMA mmap_size = {1 << 40}")

    def look_up(self, count: int, latencies: "array[float]") -> None:
        """Appends each one's seconds."""
        for _, key in zip(range(count), self._keys, strict=False):
            started = time.monotonic()
            found = self._database.execute(
                "SELECT value FROM item WHERE key = ?", (key,)
            ).fetchall()
            latencies.append(time.monotonic() - started)
            if found != [(str(key).zfill(VALUE_DIGITS),)]:
                raise WrongData(f"row {key} is not what was stored")

    def scan(self) -> None:
        (total,) = self._database.execute("SELECT sum(key) FROM item").fetchone()
        if total != self._rows * (self._rows - 1) // 2:
            raise WrongData("a scan did not find every row once")

    def rounds(self, count: int, lookups: int) -> "array[float]":
        """Each has a scan in the middle of its lookups. Returns their latencies."""
        latencies = array("f")
        for _ in range(count):
            self.look_up(lookups // 2, latencies)
            self.scan()
            self.look_up(lookups - lookups // 2, latencies)
        return latencies
