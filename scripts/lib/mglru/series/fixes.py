# SPDX-License-Identifier: GPL-2.0
"""The steps of the fixes for an unpatched tree. Each is a series that needs no other."""

from pathlib import Path

from mglru import patchset
from mglru.series import fitting, messages
from mglru.series.history import Step
from mglru.series.origin import Origin

FOLDER = messages.FOLDER / "fixes"


def folders() -> list[Path]:
    """Each has a fix's messages, and its kernel files laid out as the repository's are."""
    return sorted(path for path in FOLDER.iterdir() if path.is_dir())


def steps(origin: Origin, folder: Path) -> list[Step]:
    planned = messages.patches(folder)
    with fitting.trial(origin) as trial:
        final = trial.apply(patchset.files(folder))
    return [
        Step(message, {name: final[name] for name in share})
        for message, share in zip(planned, messages.assign(final, planned), strict=True)
    ]
