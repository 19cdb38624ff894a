# SPDX-License-Identifier: GPL-2.0
"""The state of testing, for the cover letter. It stands once, in the developer's page."""

import re

from mglru import cache
from mglru.errors import Error
from mglru.series import prose

PAGE = cache.REPOSITORY / "docs/development.md"
HEADING = "### What has been run"
# checkpatch counts 75 bytes, and a mark such as a dagger takes three.
_WIDTH = 73


def state() -> str:
    """The text that leads up to the section's table, and then an item for each row."""
    section = PAGE.read_text(encoding="utf-8").partition(f"\n{HEADING}\n")[2].partition("\n#")[0]
    table = re.search(r"(?m)^\|.*\n\|[-:| ]+\n((?:\|.*\n?)+)", section)
    if not table:
        raise Error(f"{PAGE} has no table under '{HEADING}', which the cover letter needs")
    items = []
    for row in table[1].splitlines():
        cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip())[1:-1]]
        if len(cells) != 2:
            raise Error(f"{PAGE}: a row under '{HEADING}' takes two cells, unlike: {row}")
        items.append(_fill(f"{cells[0]}: {cells[1].removesuffix('.')}.", " - "))
    paragraphs = [_fill(text) for text in section[: table.start()].split("\n\n") if text.strip()]
    return "\n\n".join([*paragraphs, "\n".join(items)])


def _fill(markdown: str, bullet: str = "") -> str:
    plain = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", markdown)
    return prose.fill(" ".join(re.sub(r"`|\*\*|\\(?=\|)", "", plain).split()), _WIDTH, bullet)
