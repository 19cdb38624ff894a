# SPDX-License-Identifier: GPL-2.0
"""A command's output folder, which gets all of its files or none."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from mglru.errors import Error


@contextmanager
def filling(target: Path) -> Iterator[Path]:
    """Yield a folder whose files move to the new or empty `target` if the block succeeds."""
    target = target.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise Error(f"{target} exists and is not an empty folder")
    with ExitStack() as undo:
        for folder in reversed([target, *target.parents]):
            if not folder.exists():
                folder.mkdir()
                undo.callback(_remove_if_empty, folder)
        # Inside the target, which may be a mount point or the user's working directory.
        with tempfile.TemporaryDirectory(prefix=".mglru-", dir=target) as stage:
            yield Path(stage)
            for path in list(Path(stage).iterdir()):
                path.rename(target / path.name)
        undo.pop_all()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
