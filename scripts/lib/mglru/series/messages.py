# SPDX-License-Identifier: GPL-2.0
"""The files of scripts/series/: each patch's message, and the kernel files that belong to it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from email.parser import HeaderParser
from pathlib import Path, PurePosixPath

from mglru import cache
from mglru.errors import Error

FOLDER = cache.REPOSITORY / "scripts/series"
COVER = "cover-letter.txt"
# Documentation/process/submitting-patches.rst asks for about 15 at a time.
MAX_PATCHES = 20
_LISTS = ("Files", "Unmailed", "Options", "Stubs", "Hooks", "Fails", "Omit")
FIELDS = ("SPDX-License-Identifier", "Subject", *_LISTS)


@dataclass(frozen=True)
class Message:
    path: Path
    subject: str
    body: str
    files: Sequence[str] = ()
    # Those of its files that are in the tree and the release, but not in the mails.
    unmailed: Sequence[str] = ()
    # What waits for this patch in the files of earlier ones: see staging.py.
    options: Sequence[str] = ()
    stubs: Sequence[str] = ()
    hooks: Sequence[str] = ()
    # For an unpatched tree: the tests that fail there, and those that make no sense there.
    fails: Sequence[str] = ()
    omit: Sequence[str] = ()

    def claims(self, name: str) -> bool:
        return any(matches(name, pattern) for pattern in self.files)


def matches(name: str, pattern: str) -> bool:
    """As in MAINTAINERS, * stays within a folder and a trailing / takes all that is below."""
    path = PurePosixPath("/", name)
    candidates = path.parents if pattern.endswith("/") else [path]
    return any(candidate.match(f"/{pattern}") for candidate in candidates)


def read(path: Path) -> Message:
    head, _, body = path.read_text(encoding="utf-8-sig", errors="replace").partition("\n\n")
    fields = HeaderParser().parsestr(head)
    names = fields.keys()
    if fields.get_payload() or len(set(names)) < len(names) or not set(names) <= set(FIELDS):
        raise Error(f"{path}: the first paragraph takes only {', '.join(FIELDS)}, once each")

    def words(name: str) -> list[str]:
        return str(fields.get(name, "")).split()

    if not words("Subject") or not body.strip():
        raise Error(f"{path}: a message needs a Subject, a blank line and a text")
    lists = {name.lower(): words(name) for name in _LISTS}
    return Message(path, " ".join(words("Subject")), body.strip("\n"), **lists)


def patches(folder: Path) -> list[Message]:
    paths = sorted(folder.glob("[0-9]*.txt"))
    if not 0 < len(paths) <= MAX_PATCHES:
        raise Error(f"{folder} has {len(paths)} messages, but a series takes 1 to {MAX_PATCHES}")
    return [read(path) for path in paths]


def assign(names: Iterable[str], messages: Sequence[Message]) -> list[list[str]]:
    """For each message, the files that it is the first to claim."""
    left, shares = sorted(names), []
    for message in messages:
        shares.append([name for name in left if message.claims(name)])
        left = [name for name in left if name not in shares[-1]]
    if left:
        raise Error(
            f"no patch has {', '.join(left)}; "
            f"add each to the Files of a message in {messages[0].path.parent}"
        )
    for message, share in zip(messages, shares, strict=True):
        if not share and (message.files or not message.hooks):
            raise Error(f"{message.path}: its Files match nothing that an earlier patch left")
    return shares
