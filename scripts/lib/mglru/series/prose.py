# SPDX-License-Identifier: GPL-2.0
"""Generated paragraphs of a mail."""

import textwrap


def fill(paragraph: str, width: int, bullet: str = "") -> str:
    """A hyphen is no place to break: it may be part of a name or an option."""
    indent = " " * len(bullet)
    return textwrap.fill(
        paragraph, width, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False
    )
