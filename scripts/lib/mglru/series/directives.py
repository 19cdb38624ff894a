# SPDX-License-Identifier: GPL-2.0
"""The lines of a message that stand for generated text, such as `@figures replay`."""

import dataclasses
import re
from collections.abc import Callable, Mapping

from mglru.errors import Error
from mglru.series.messages import Message

# Turns a directive's words into its text.
Expander = Callable[[list[str]], str]


def expand(message: Message, expanders: Mapping[str, Expander]) -> Message:
    def replace(line: re.Match[str]) -> str:
        name, *words = line[1].split()
        if name not in expanders:
            known = ", ".join(f"@{name}" for name in expanders)
            raise Error(f"{message.path}: @{name} is not one of {known}")
        return expanders[name](words)

    body = re.sub(r"^@(\w.*)", replace, message.body, flags=re.MULTILINE)
    return dataclasses.replace(message, body=body.strip("\n"))
