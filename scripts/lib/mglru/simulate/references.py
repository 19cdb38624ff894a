# SPDX-License-Identifier: GPL-2.0
"""Other policies' misses on replay's strings. They outlast any edit of ours, so are cached."""

import json
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from harness import replayer
from mglru import cache, environment, process
from mglru.errors import Error
from mglru.lab.runfile import LRU_MISSES
from mglru.lab.suite import Suite
from mglru.simulate import replays
from mglru.simulate.replays import Replay

OPTIMAL_MISSES = "optimal_misses"
# By metric, libCacheSim's name.
ALGORITHMS = {"lirs_misses": "LIRS", "s3fifo_misses": "S3FIFO"}
LIBRARY = "libcachesim"
SCRIPT = Path(__file__).with_name("cachesim.py")


@dataclass(frozen=True)
class Library:
    python: Path
    version: str
    scratch: Path

    def misses(self, replay: Replay, seed: int, algorithms: Iterable[str]) -> list[int]:
        string = replay.string
        sizes = (string.accesses, string.accesses // 3, replayer.cache_pages(replay.memory_mib))
        with tempfile.NamedTemporaryFile(dir=self.scratch) as file:
            if not string.trace:
                replays.dump(string, seed, Path(file.name))
            output = self.run(str(SCRIPT), string.trace or file.name, *map(str, sizes), *algorithms)
        # The library's own log comes first.
        return [int(word) for word in output.splitlines()[-1].split()]

    def run(self, *arguments: str) -> str:
        # On import it would make itself a folder for downloads in the user's home.
        env = {"LCS_HUB_CACHE": str(self.scratch)}
        return process.run(f"run {LIBRARY}", [self.python, "-I", *arguments], env=env)


def find_library(scratch: Path) -> Library | None:
    """Two columns are not worth a failure, so this only warns."""
    (requirement,) = environment.pinned(LIBRARY)
    try:
        library = Library(environment.ensure([requirement]), requirement.split("==")[1], scratch)
        library.run("-c", f"import {LIBRARY}")
    except Error as error:
        process.say(f"warning: no LIRS or S3-FIFO without {LIBRARY}: {process.tail(str(error), 1)}")
        return None
    return library


class References:
    def __init__(self, suite: Suite, library: Library | None) -> None:
        self._library = library
        self._generator = [d for name, d in suite.digests.items() if name.startswith("src/")]
        self.versions = {LIBRARY: library.version} if library else {}

    def key(self, replay: Replay, seed: int) -> str:
        """Equal for cases with one string and size, such as read-zipf and anon-zipf."""
        string = replay.string
        streams = [stream._replace(kind="").argument() for stream in string.streams]
        source = Path(string.trace).name if string.trace else [streams, string.accesses, seed]
        sizes = replayer.cache_pages(replay.memory_mib)
        return cache.key(json.dumps([source, sizes, self._generator]))

    def misses(self, replay: Replay, seed: int) -> dict[str, int]:
        key = self.key(replay, seed)
        exact = _cached(key, lambda: replayer.simulate(replay.string, seed, replay.memory_mib))
        figures = dict(zip((LRU_MISSES, OPTIMAL_MISSES), exact, strict=True))
        if library := self._library:
            key = cache.key(key, library.version, SCRIPT.read_bytes(), *ALGORITHMS.values())
            others = _cached(key, lambda: library.misses(replay, seed, ALGORITHMS.values()))
            figures |= zip(ALGORITHMS, others, strict=True)
        return figures


def _cached(key: str, compute: Callable[[], Iterable[int]]) -> list[int]:
    path = cache.directory("references") / key
    with cache.locked(path):
        if not path.exists():
            cache.update(path, " ".join(map(str, compute())).encode())
        return [int(word) for word in path.read_text().split()]
