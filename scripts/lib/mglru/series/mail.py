# SPDX-License-Identifier: GPL-2.0
"""A history as mails, ready for git send-email."""

import re
from collections import defaultdict
from email.utils import formataddr
from pathlib import Path

from mglru.series import people
from mglru.series.history import DIFF_OPTIONS, History
from mglru.series.messages import Message
from mglru.series.origin import Origin
from mglru.source import ENGINE

_BLURB = "*** BLURB HERE ***"
# A longer diffstat is given by folder: these, and else those at the top of the tree.
_MAX_DIFFSTAT = 20
_FOLDERS = (
    f"{ENGINE}/tests/",
    f"{ENGINE}/",
    "tools/mm/",
    "tools/testing/lru_gen/",
    "tools/testing/selftests/mm/",
)
_UTF8 = (
    "MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: 8bit"
)


def write(
    folder: Path, history: History, origin: Origin, cover: Message, *, rfc: bool, signoff: bool
) -> None:
    to, cc = people.recipients(origin, history)
    # The text itself may be longer than an argument can be.
    history.git("config", "branch.series.description", f"{cover.subject}\n\n{_BLURB}")
    history.git(
        *("format-patch", "--quiet", "--zero-commit", "--no-signature", *DIFF_OPTIONS),
        *("--cover-letter", "--cover-from-description=subject", f"--output-directory={folder}"),
        *(["--rfc"] if rfc else []),
        *(["--signoff"] if signoff else []),
        *(f"--to={address}" for address in to),
        *(f"--cc={address}" for address in cc),
        "base",
    )
    letter = folder / "0000-cover-letter.patch"
    head, _, body = letter.read_text(encoding="utf-8").partition("\n\n")
    # Older versions of git leave the cover letter's sender unencoded.
    sender = formataddr((history.author.name, history.author.email))
    head = re.sub(r"(?m)^From: .*(?:\n .*)*", lambda _: f"From: {sender}", head, count=1)
    # These repeat the diffstat, in lines too long for checkpatch.
    body = re.sub(r"(?m)^ create mode .*\n", "", body)
    body = _fold_diffstat(body, history)
    body = body.replace(_BLURB, cover.body, 1).rstrip() + "\n"
    if origin.commit:
        body += f"\nbase-commit: {origin.commit}\n"
    if not body.isascii() and "\nContent-Type:" not in head:
        head += f"\n{_UTF8}"
    letter.write_text(f"{head}\n\n{body}", encoding="utf-8")


def _fold_diffstat(body: str, history: History) -> str:
    files = history.git("diff", "--numstat", *DIFF_OPTIONS, "base", "series").splitlines()
    if len(files) <= _MAX_DIFFSTAT:
        return body
    counts: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for added, removed, name in (line.split("\t") for line in files):
        top = "".join(name.partition("/")[:2])
        counts[next(filter(name.startswith, _FOLDERS), top)].append((added, removed))
    width, lines = max(map(len, counts)), ""
    for folder, pairs in counts.items():
        # git counts no lines in a binary file.
        plus, minus = (sum(int(n) for n in side if n != "-") for side in zip(*pairs, strict=True))
        noun = "files" if len(pairs) > 1 else "file"
        lines += f" {folder:{width}} | {len(pairs):3} {noun:5} {plus:+6} {f'-{minus}':>6}\n"
    return re.sub(r"(?m)(?:^ \S.* \| .*\n)+", lambda _: lines, body, count=1)
