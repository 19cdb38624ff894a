# SPDX-License-Identifier: GPL-2.0
"""Who a series is from, and who it is for."""

import re
from email.utils import formataddr

from mglru import host, process
from mglru.errors import Error
from mglru.series.history import GIT, Author, History
from mglru.series.origin import Origin


def sender(origin: Origin) -> Author:
    """The identity that git would commit with, in the kernel's git tree or else right here."""
    host.require(GIT)
    command = ["git", "-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT"]
    result = process.capture(command, cwd=origin.base.tree if origin.is_git else None)
    match = re.search(r"^(.+) <(.+)> \d+ \S+$", result.stdout, re.MULTILINE)
    if result.returncode or not match:
        raise Error(
            "the series needs an author: set user.name and user.email with `git config --global` "
            f"({process.tail(result.stdout, 1)})"
        )
    if not match[2].isascii():
        raise Error(f"the address {match[2]} cannot go into a mail header; change user.email")
    return Author(match[1], match[2])


def recipients(origin: Origin, history: History) -> tuple[list[str], list[str]]:
    """To and Cc, for all mails alike: the maintainers, and the reviewers and lists."""
    host.require({"perl": "perl"})
    tree = origin.base.tree
    diff = history.tree / ".git/series.diff"
    history.git("diff", "--no-renames", f"--output={diff}", "base", "series")
    # The series' own MAINTAINERS knows the new files.
    patched = history.tree / "MAINTAINERS"
    command: process.Command = [
        *("perl", "scripts/get_maintainer.pl", "--no-tree", "--nogit", "--nogit-fallback"),
        # By path alone: trying each keyword on each line would double the time.
        *("--nokeywords", "--nofixes", "--roles", "--norolestats", "--multiline"),
        f"--mpath={patched if patched.exists() else tree / 'MAINTAINERS'}",
        diff,
    ]
    with process.step("asking get_maintainer.pl for the recipients"):
        output = process.run("run get_maintainer.pl", command, cwd=tree)
    to: list[str] = []
    cc: list[str] = []
    entry = r'^(?:"?(.*?)"? <)?([^\s<>]+@[^\s<>]+?)>? \((.*)\)$'
    for name, address, role in re.findall(entry, output, re.MULTILINE):
        (to if role.startswith(("maintainer", "supporter")) else cc).append(
            formataddr((name, address))
        )
    if not to:
        raise process.failure("find a maintainer with get_maintainer.pl", output)
    return to, cc
