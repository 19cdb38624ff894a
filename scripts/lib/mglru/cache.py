# SPDX-License-Identifier: GPL-2.0
"""The cache: shared by concurrent commands, and usable after any of them is killed."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mglru.errors import Error
from mglru.process import say

REPOSITORY = Path(__file__).resolve().parents[3]


def directory(name: str) -> Path:
    """A folder of the cache, created on demand."""
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    path = Path(home).absolute() / "mglru" / name
    if any(char.isspace() or char == ":" for char in str(path)):
        raise Error(
            f"the kernel cannot be built under '{home}', which has a space or a colon; "
            "set XDG_CACHE_HOME to another folder"
        )
    path.mkdir(parents=True, exist_ok=True)
    return path


def key(*parts: str | bytes) -> str:
    """A short name that depends on every part."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(hashlib.sha256(os.fsencode(part)).digest())
    return digest.hexdigest()[:16]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other commands, and other threads, away from a cache entry."""
    with path.with_name(f"{path.name}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another command to finish with {path}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def scratch(path: Path) -> Iterator[Path]:
    """Yield an empty folder beside `path`, whose lock the caller holds."""
    partial = path.with_name(f"{path.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        yield partial
    finally:
        shutil.rmtree(partial, ignore_errors=True)


@contextmanager
def creating(path: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `path` once the block succeeds."""
    with scratch(path) as partial:
        yield partial
        partial.rename(path)


def update(path: Path, content: bytes, mode: int = 0o644) -> None:
    """Replace a file unless it is already so: make sees no change, and hard links are spared."""
    if path.is_file() and path.stat().st_mode & 0o777 == mode and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(content)
    partial.chmod(mode)
    partial.replace(path)
