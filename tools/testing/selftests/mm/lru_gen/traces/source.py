# SPDX-License-Identifier: GPL-2.0
"""A trace's file as bytes and as lines, unpacked on the fly so that none is unpacked whole."""

import gzip
import io
import lzma
import os
import subprocess
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import IO, cast

from harness import programs
from harness.model import BadInput
from harness.replayer import MAX_ACCESSES

HEAD_BYTES = 1 << 16
MAX_LINE = 1 << 14


class Source:
    def __init__(self, path: str) -> None:
        self.path = path
        with self.open() as file:
            # What formats, columns and units are told from.
            self.head = file.read(HEAD_BYTES)
        lines = list(as_text(io.BytesIO(self.head)))
        self.head_lines = lines[: -1 if len(self.head) == HEAD_BYTES and lines[1:] else None]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        suffix = os.path.splitext(self.path)[1].lower()
        with open(self.path, "rb") as file:
            if suffix in (".zst", ".zstd"):
                with through_zstd(file) as unpacked:
                    yield unpacked
            elif suffix in (".xz", ".gz"):
                try:
                    with lzma.open(file) if suffix == ".xz" else gzip.open(file) as stream:
                        yield cast(IO[bytes], stream)
                except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
                    raise BadInput(f"cannot unpack: {error}") from error
            else:
                yield file

    def lines(self) -> Iterator[str]:
        with self.open() as file:
            for number, line in enumerate(bounded_lines(file), 1):
                if len(line) > MAX_LINE:
                    raise BadInput(f"line {number}: is longer than {MAX_LINE} characters")
                yield line

    def check_length(self, is_request: Callable[[str], object], skip: int = 0) -> None:
        """Counting is many times faster than parsing up to the limit."""
        with self.open() as file:
            requests = filter(is_request, islice(bounded_lines(file), skip, None))
            if next(islice(requests, MAX_ACCESSES, None), None):
                raise BadInput(f"a trace can have at most {MAX_ACCESSES} requests")


def as_text(file: IO[bytes]) -> IO[str]:
    # File names need not be UTF-8, and two that differ must stay apart.
    return io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape")


def bounded_lines(file: IO[bytes]) -> Iterator[str]:
    return iter(partial(as_text(file).readline, MAX_LINE + 1), "")


@contextmanager
def through_zstd(packed: IO[bytes]) -> Iterator[IO[bytes]]:
    """Python has no module for it before 3.14."""
    if not programs.on_path("zstd"):
        raise BadInput("cannot unpack: install the program zstd")
    command = ["zstd", "--decompress", "--stdout", "--quiet", "--memory=2048MB"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=packed, stdout=pipe, stderr=pipe) as zstd:
        assert zstd.stdout and zstd.stderr
        try:
            yield zstd.stdout
        finally:
            # If the reader stopped early, SIGPIPE ends it. Its error explains a cut-off line.
            zstd.stdout.close()
            cause = zstd.stderr.read().decode(errors="replace").rpartition(": ")[2].strip()
            if zstd.wait() > 0:
                raise BadInput(f"cannot unpack: {cause}")
