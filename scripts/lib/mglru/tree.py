# SPDX-License-Identifier: GPL-2.0
"""Writing to the user's own folders, all or nothing."""

import signal
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mglru import cache, patchset, process, source, worktree
from mglru.errors import Error


def export(target: Path, base: source.Base, changes: patchset.Changes) -> None:
    """Leave a whole kernel tree in a new or empty folder."""
    target = target.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise Error(f"{target} exists and is not an empty folder")
    if target.is_relative_to(base.tree):
        raise Error(f"{target} is inside the source tree")
    with ExitStack() as undo:
        _make_folders(target, undo)
        # Built inside the target, which may be a mount point or the user's working directory.
        with tempfile.TemporaryDirectory(prefix=".mglru-", dir=target) as folder:
            with process.step(f"copying Linux {base.version} to {target}"):
                worktree.copy(base, Path(folder))
            apply(Path(folder), changes)
            with _uninterrupted():
                for path in list(Path(folder).iterdir()):
                    path.rename(target / path.name)
                undo.pop_all()


def apply(tree: Path, changes: patchset.Changes) -> None:
    """Change a tree in place. Every byte is written first, so that only renames touch it."""
    with (
        _uninterrupted(),
        tempfile.TemporaryDirectory(prefix=".mglru-", dir=tree) as folder,
        ExitStack() as undo,
    ):
        stage = Path(folder)
        for name, file in changes.items():
            if file:
                cache.update(stage / "new" / name, file.content, file.mode)
        for number, (name, file) in enumerate(changes.items()):
            path = tree / name
            if path.exists():
                original = path.rename(stage / str(number))
                undo.callback(original.rename, path)
            if file:
                _make_folders(path.parent, undo)
                (stage / "new" / name).rename(path)
                undo.callback(path.unlink)
        undo.pop_all()


def _make_folders(folder: Path, undo: ExitStack) -> None:
    for path in reversed([folder, *folder.parents]):
        if not path.exists():
            path.mkdir()
            undo.callback(path.rmdir)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    signals = {signal.SIGHUP, signal.SIGINT, signal.SIGTERM}
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)
