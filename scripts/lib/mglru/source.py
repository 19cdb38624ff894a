# SPDX-License-Identifier: GPL-2.0
"""The base: an unpatched kernel tree, which nothing here ever writes to."""

import re
from dataclasses import dataclass
from pathlib import Path

from mglru import cache, download, host, process
from mglru.download import SERIES
from mglru.errors import Error

ENGINE = "mm/lru_gen"


@dataclass(frozen=True)
class Base:
    tree: Path
    version: str
    # A tree in the cache is named by its tarball's checksum and never changes. A user's may.
    cached: bool

    @property
    def name(self) -> str:
        return f"{self.version}-{self.tree.name if self.cached else cache.key(str(self.tree))}"


def check(tree: Path, origin: Path | None = None) -> str:
    """Return the version of an unpatched tree of the supported series, or say what it is."""
    origin = origin or tree
    makefile = tree / "Makefile"
    text = makefile.read_text(errors="replace") if makefile.is_file() else ""
    numbers = re.findall(r"^(?:VERSION|PATCHLEVEL|SUBLEVEL) = (\d+)$", text, re.MULTILINE)
    if len(numbers) != 3 or not (tree / "mm/vmscan.c").is_file():
        raise Error(f"{origin} is not a Linux source tree")
    version = ".".join(numbers)
    if not version.startswith(f"{SERIES}."):
        raise Error(f"{origin} is Linux {version}, but the patchset needs {SERIES}.y")
    if (tree / ENGINE / "Kconfig").exists():
        raise Error(f"{origin} is already patched: it has {ENGINE}/")
    return version


def resolve(source: Path | None = None) -> Base:
    """The base for a tree, a tarball, or by default the release that was downloaded first."""
    host.require(host.UNPACK)
    if source and source.is_dir():
        return Base(source.resolve(), check(source), cached=False)
    tree = _unpack(source) if source else _default()
    return Base(tree, check(tree), cached=True)


def _default() -> Path:
    link = cache.directory("sources") / "default"
    with cache.locked(link):
        if not link.exists():
            with cache.scratch(link) as folder:
                tree = _unpack(download.tarball(folder))
            link.unlink(missing_ok=True)
            link.symlink_to(tree.name)
    return link.resolve()


def _unpack(tarball: Path) -> Path:
    tree = cache.directory("sources") / cache.sha256(tarball)[:16]
    with cache.locked(tree):
        if not tree.exists():
            with cache.creating(tree) as partial, process.step(f"unpacking {tarball.name}"):
                tar = ["tar", "--extract", "--no-same-owner", "--strip-components=1"]
                process.run(f"unpack {tarball}", [*tar, "-f", tarball.absolute()], cwd=partial)
                check(partial, tarball)
    return tree
