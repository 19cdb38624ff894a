# SPDX-License-Identifier: GPL-2.0
"""A series as commits, in a throwaway git repository that holds only the files it touches."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mglru import cache, host, process
from mglru.errors import Error
from mglru.patchset import Changes, File
from mglru.series.messages import Message
from mglru.source import Base

GIT = {"git": "git"}
TRAILER = "Assisted-by: LLM"
DIFF_OPTIONS = ("--no-renames", "--histogram")
# git am takes such a line as the end of the message.
_START_OF_DIFF = re.compile(r"^(?:---(?: \S|\s*$)|diff -|Index: ).*", re.MULTILINE)


@dataclass(frozen=True)
class Step:
    message: Message
    changes: Changes


@dataclass(frozen=True)
class Author:
    name: str
    email: str


@dataclass(frozen=True)
class History:
    """The branch `series` holds the commits, on top of the tag `base`."""

    tree: Path
    author: Author

    def git(self, *arguments: str | Path) -> str:
        # The user's hooks, filters and diff settings would change what comes out.
        environment = {"PATH": os.environ.get("PATH", host.SYSTEM_PATH), "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            environment[f"GIT_{role}_NAME"] = self.author.name
            environment[f"GIT_{role}_EMAIL"] = self.author.email
        settings = [f"{name}={value}" for name, value in environment.items()]
        command = ["env", "--ignore-environment", *settings, "git", *arguments]
        return process.run(f"run git {arguments[0]}", command, cwd=self.tree)

    def commit(self, text: str, changes: Changes) -> None:
        for name, file in changes.items():
            if file:
                cache.update(self.tree / name, file.content, file.mode)
            else:
                (self.tree / name).unlink(missing_ok=True)
        message = self.tree / ".git/message"
        message.write_text(text, encoding="utf-8")
        self.git("add", "--all", "--force")
        self.git("commit", "--quiet", "--cleanup=whitespace", f"--file={message}")


@contextmanager
def record(base: Base, steps: Sequence[Step], author: Author) -> Iterator[History]:
    host.require(GIT)
    # The attributes give hunks their function names.
    touched = {".gitattributes", *(name for step in steps for name in step.changes)}
    paths = {name: base.tree / name for name in touched}
    with tempfile.TemporaryDirectory(prefix="mglru-") as folder:
        history = History(Path(folder), author)
        history.git("init", "--quiet", "--template=", "--initial-branch=series")
        history.commit("base", {name: File.read(p) for name, p in paths.items() if p.is_file()})
        history.git("tag", "base")
        for step in steps:
            message = step.message
            if line := _START_OF_DIFF.search(message.body):
                raise Error(f"{message.path}: git am would cut the message at '{line[0].strip()}'")
            history.commit(f"{message.subject}\n\n{message.body}\n\n{TRAILER}\n", step.changes)
        yield history
