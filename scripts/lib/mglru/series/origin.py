# SPDX-License-Identifier: GPL-2.0
"""What a series is made on: a 7.3.y release, or the checkout of any kernel git tree."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from mglru import process, source
from mglru.errors import Error


@dataclass(frozen=True)
class Origin:
    base: source.Base
    is_git: bool = False
    # Only if others can fetch it.
    commit: str | None = None

    @property
    def description(self) -> str:
        release = f"Linux {self.base.version}"
        return f"commit {self.commit[:12]} ({release})" if self.commit else release

    def require_committed(self, names: Iterable[str]) -> None:
        """A series made from uncommitted text would not apply to the commit."""
        if self.is_git and (changed := _git(self.base.tree, "status", "--short", "--", *names)):
            raise Error(
                f"{self.base.tree} has uncommitted changes to the series' files:\n{changed}"
            )

    def conditional_files(self) -> list[str]:
        """A git tree's files with upstream's feature in them. A newer tree may have more."""
        if not self.is_git:
            return []
        pattern = r"^#[[:space:]]*(el)?if.*CONFIG_LRU_GEN"
        grep = ["git", "grep", "-lE", pattern, "--", "*.[ch]"]
        found = process.capture(grep, cwd=self.base.tree)
        if found.returncode > 1:
            raise process.failure(f"search {self.base.tree}", found.stdout)
        return found.stdout.splitlines()


def resolve(path: Path | None) -> Origin:
    if not (path and (path / ".git").exists()):
        return Origin(source.resolve(path))
    tree = path.resolve()
    base = source.Base(tree, _version(tree), cached=False)
    if (tree / source.ENGINE / "Kconfig").exists():
        raise Error(f"{path} is already patched: it has {source.ENGINE}/")
    commit = _git(tree, "rev-parse", "--verify", "HEAD")
    holders = ["for-each-ref", "--count=1", "--contains", commit]
    # A shallow clone of a tag has no remote branch.
    if _git(tree, "remote") and (
        _git(tree, *holders, "refs/remotes") or _git(tree, *holders, "refs/tags")
    ):
        return Origin(base, is_git=True, commit=commit)
    process.say(f"warning: no base-commit is written, as HEAD of {path} came from no remote")
    return Origin(base, is_git=True)


def _version(tree: Path) -> str:
    makefile = tree / "Makefile"
    match = re.search(
        r"^VERSION = (\d+)\nPATCHLEVEL = (\d+)\nSUBLEVEL = (\d+)\nEXTRAVERSION = *(\S*)",
        makefile.read_text(errors="replace") if makefile.is_file() else "",
        re.MULTILINE,
    )
    if not match:
        raise Error(f"{tree} is not a Linux source tree")
    return "{}.{}.{}{}".format(*match.groups())


def _git(tree: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", "--literal-pathspecs", *arguments]
    return process.run(f"read the git tree {tree}", command, cwd=tree).rstrip()
