# SPDX-License-Identifier: GPL-2.0
"""The cache's copy of a base with our changes, kept so that kbuild sees only what really moved."""

import json
from pathlib import Path

from mglru import cache, process
from mglru.patchset import Changes, File
from mglru.source import Base

OUTPUT = ".build"
# What a user's tree may hold besides sources. kbuild refuses a tree with the first four.
NOT_SOURCE = (
    "/.config",
    "/include/config/",
    "/include/generated/",
    "/arch/*/include/generated/",
    "/.git",
    "/vmlinux*",
    "*.o",
    "*.ko",
    ".*.cmd",
    f"/{OUTPUT}*/",
)


def copy(base: Base, tree: Path, *options: str) -> None:
    excludes = [f"--exclude={pattern}" for pattern in NOT_SOURCE]
    command = ["rsync", "-rlpt", *excludes, *options, f"{base.tree}/", str(tree)]
    process.run(f"copy Linux {base.version} to {tree}", command)


def sync(base: Base, changes: Changes, tree: Path) -> None:
    """Make `tree` the base plus the changes. The caller holds its lock."""
    manifest = tree.with_name(f"{tree.name}.json")
    populated = manifest.exists() and tree.exists()
    previous = set(json.loads(manifest.read_text())) if populated else set()
    if not base.cached:
        copy(base, tree, "--delete", *(f"--exclude=/{name}" for name in previous))
    elif not populated:
        copy(base, tree, f"--link-dest={base.tree}")

    # Listed before they are written, so that an interrupted run is put right by the next.
    names = sorted({*previous, *changes})
    cache.update(manifest, json.dumps(names).encode())
    for name in names:
        original = base.tree / name
        file = changes.get(name, File.read(original) if original.exists() else None)
        if file:
            cache.update(tree / name, file.content, file.mode)
        else:
            (tree / name).unlink(missing_ok=True)
    cache.update(manifest, json.dumps(sorted(changes)).encode())
