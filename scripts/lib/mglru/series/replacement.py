# SPDX-License-Identifier: GPL-2.0
"""The steps of the main series, from the base to the patched tree."""

import re
from collections.abc import Iterable

from mglru import patchset
from mglru.patchset import File
from mglru.series import fitting, messages
from mglru.series.history import Step
from mglru.series.origin import Origin
from mglru.source import ENGINE

FOLDER = messages.FOLDER / "replacement"

# What ties an option into the build: its entry with the help text, and its Makefile lines.
_WIRING = {
    f"{ENGINE}/Kconfig": r"^config {}\n(?:\t.*\n|\n)*",
    f"{ENGINE}/Makefile": r"^.*\$\(CONFIG_{}\)(?:.*\\\n)*.*\n",
}


def steps(origin: Origin) -> list[Step]:
    """The first message is the removal's. Every other file arrives whole, but for the wiring."""
    first, *rest = messages.patches(FOLDER)
    with fitting.trial(origin) as trial:
        result = [Step(first, trial.remove_upstream())]
        trial.apply(patchset.files())
    final = patchset.changes(origin.base)
    arrived: list[str] = []
    for index, share in enumerate(messages.assign(final, rest)):
        arrived += share
        changes = {name: final[name] for name in share}
        waiting = [option for later in rest[index + 1 :] for option in later.options]
        for name, pattern in _WIRING.items():
            if name in arrived and (file := final[name]):
                changes[name] = _without(file, pattern, waiting)
        result.append(Step(rest[index], changes))
    return result


def _without(file: File, pattern: str, options: Iterable[str]) -> File:
    text = file.content.decode()
    for option in options:
        text = re.sub(pattern.format(re.escape(option)), "", text, flags=re.MULTILINE)
    return File(text.encode(), file.mode)
