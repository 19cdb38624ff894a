# SPDX-License-Identifier: GPL-2.0
"""What stands under a message's tables: a report's notes, cut to the size of a mail."""

import re
from collections.abc import Iterator

from mglru.lab import notes
from mglru.lab.compare import Comparison


def caveats(shown: Comparison) -> Iterator[str]:
    # The cells show the kills, and a row's times come from one run.
    needless = re.compile("had an OOM kill|come from several runs|scenario's code changed")
    yield from (line for line in notes.caveats(shown) if not needless.search(line))
    # Which files changed for which cases would take a page.
    if any(result.changed_files(result.points) for result in shown.results):
        yield "* marks figures from before the scenario's code changed."


def method(shown: Comparison, *, commands: bool) -> list[str]:
    """The saved runs have the tools, the dates and the builds, which mean nothing on the list."""
    needless = "Tools: " if commands else r"Tools: |\S+ mglru "
    lines = (line for line in notes.method(shown) if not re.match(needless, line))
    return list(dict.fromkeys(re.sub(r"^\S+ (?=mglru )|, build \w+$", "", line) for line in lines))
