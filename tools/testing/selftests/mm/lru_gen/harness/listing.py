# SPDX-License-Identifier: GPL-2.0
"""The files in debugfs. Each lists memcgs, their nodes, and rows under each node."""

from collections.abc import Iterator
from typing import NamedTuple

from harness.counters import read_text
from harness.model import Failure

LRU_GEN = "/sys/kernel/debug/lru_gen"
LRU_GEN_FULL = f"{LRU_GEN}_full"
LRU_GEN_CHECK = f"{LRU_GEN}_check"


class Lruvec(NamedTuple):
    memcg: int
    node: int
    path: str

    def __str__(self) -> str:
        """As a command names it."""
        return f"{self.memcg} {self.node}"


def rows(path: str) -> Iterator[tuple[Lruvec, list[str]]]:
    memcg, node, cgroup = 0, 0, ""
    for words in map(str.split, read_text(path).splitlines()):
        if words[0] == "memcg":
            memcg, cgroup = int(words[1]), " ".join(words[2:])
        elif words[0] == "node":
            node = int(words[1])
        else:
            yield Lruvec(memcg, node, cgroup), words


def youngest_seqs() -> dict[Lruvec, int]:
    # The oldest comes first.
    return {lruvec: int(row[0]) for lruvec, row in rows(LRU_GEN)}


def listed_pages() -> int:
    return sum(int(anon) + int(file) for _, (_seq, _age, anon, file) in rows(LRU_GEN))


def engine_evictions() -> int:
    """Pages that the multi-generational LRU has reclaimed since boot."""
    evicted = [int(row[1]) + int(row[2]) for _, row in rows(LRU_GEN_FULL) if row[0] == "evicted"]
    if not evicted:
        raise Failure(f'{LRU_GEN_FULL} has no "evicted" row: the kernel is not patched')
    return sum(evicted)
