# SPDX-License-Identifier: GPL-2.0
"""The repository's kernel files, and the changes that they make to a base."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from mglru import cache, host, process, removal
from mglru.errors import Error
from mglru.source import ENGINE, Base

KERNEL_FOLDERS = ("Documentation", "fs", "include", "kernel", "mm", "tools")
KERNEL_FILES = {"Kconfig.mglru": f"{ENGINE}/Kconfig", "MAINTAINERS.patch": "MAINTAINERS.patch"}
# What editors, patch and Python leave beside the sources.
LITTER_SUFFIXES = ("~", ".swp", ".orig", ".rej", ".pyc", ".o")
LITTER_FOLDERS = {"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"}


@dataclass(frozen=True)
class File:
    content: bytes
    mode: int

    @classmethod
    def read(cls, path: Path) -> "File":
        return cls(path.read_bytes(), 0o755 if path.stat().st_mode & 0o100 else 0o644)


# By path in the kernel tree. None deletes the file.
Changes = dict[str, File | None]


def sources(repository: Path, *names: str) -> list[str]:
    """The repository's files with these names, or under them."""
    paths = [
        path for name in names for path in (repository / name, *(repository / name).rglob("*"))
    ]
    relative = (path.relative_to(repository) for path in paths if path.is_file())
    return sorted(
        str(path)
        for path in relative
        if not (path.name.endswith(LITTER_SUFFIXES) or LITTER_FOLDERS & set(path.parts))
    )


def files(repository: Path = cache.REPOSITORY) -> dict[str, Path]:
    """Map each kernel path, with .patch appended for an edit, to its file in the repository."""
    names = sources(repository, *KERNEL_FILES, *KERNEL_FOLDERS)
    return {KERNEL_FILES.get(name, name): repository / name for name in names}


def changes(base: Base, repository: Path = cache.REPOSITORY) -> Changes:
    """Work out the patched form of every file, on copies, so that a failure harms no tree."""
    host.require(host.PATCH)
    ours = files(repository)
    patches = {name.removesuffix(".patch"): ours[name] for name in ours if name.endswith(".patch")}
    edited = sorted({*removal.FILES, *patches})
    with tempfile.TemporaryDirectory(prefix="mglru-") as folder:
        stage = Path(folder)
        for name in edited:
            if not (base.tree / name).is_file():
                raise Error(f"the patchset does not fit Linux {base.version}: it has no {name}")
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(base.tree / name, stage / name)
            os.chmod(stage / name, File.read(base.tree / name).mode)
        digests = removal.remove_implementation(stage)
        removal.remove_stubs(stage)
        if drifted := removal.drifted(digests):
            process.say(
                f"warning: upstream's multi-gen LRU in this tree differs from that of "
                f"{removal.CHECKED_VERSION}, in {', '.join(drifted)}. The change is removed with "
                f"the rest; check whether {ENGINE}/ needs the same fix."
            )
        for name, patch in patches.items():
            _patch(stage, name, patch, base)
        result: Changes = {
            name: File.read(stage / name) if (stage / name).exists() else None for name in edited
        }
    for name, path in ours.items():
        if name.endswith(".patch"):
            continue
        if name not in removal.DOCUMENTS and (base.tree / name).exists():
            raise Error(f"the patchset adds {name}, but {base.tree} already has it")
        result[name] = File.read(path)
    return result


def _patch(stage: Path, name: str, patch: Path, base: Base) -> None:
    options = ["--fuzz=0", "--force", "--no-backup-if-mismatch", "--reject-file=-"]
    result = process.capture(["patch", *options, "--input", patch, name], cwd=stage)
    if result.returncode:
        raise process.failure(f"apply {name}.patch to Linux {base.version}", result.stdout)
