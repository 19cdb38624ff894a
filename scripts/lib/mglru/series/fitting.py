# SPDX-License-Identifier: GPL-2.0
"""Trying the patchset on copies of a base's files, so as to name every conflict."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from mglru import cache, host, process, removal
from mglru.errors import Error
from mglru.patchset import Changes, File
from mglru.series.origin import Origin


class Trial:
    def __init__(self, origin: Origin, stage: Path) -> None:
        self.origin = origin
        self.stage = stage
        self.conflicts: list[str] = []
        # The base's own files, as they were.
        self.originals: Changes = {}

    def remove_upstream(self) -> Changes:
        """Return the files without upstream's feature, but with the stubs that keep them whole."""
        self._fetch(removal.FILES)
        for name in self.origin.conditional_files():
            if name not in removal.STUBS:
                self.conflicts.append(f"{name} has CONFIG_LRU_GEN code that the removal overlooks")
        removal.remove_implementation(self.stage, self._note_misfit)
        removed = self._read(removal.FILES)
        removal.remove_stubs(self.stage, self._note_misfit)
        return removed

    def apply(self, files: Mapping[str, Path]) -> Changes:
        """Return the files that these edit or add. They are named as by patchset.files()."""
        result: Changes = {}
        for listed, path in files.items():
            name = listed.removesuffix(".patch")
            if name != listed:
                self._patch(name, path)
                result |= self._read([name])
                continue
            if name not in removal.DOCUMENTS and (self.origin.base.tree / name).exists():
                self.conflicts.append(f"{name} is new in the series, but the tree has it")
            result[name] = File.read(path)
        return result

    def _patch(self, name: str, patch: Path) -> None:
        self._fetch([name])
        if not self.originals[name]:
            return
        options = ["--fuzz=0", "--force", "--no-backup-if-mismatch", "--reject-file=-"]
        result = process.capture(["patch", *options, "--input", patch, name], cwd=self.stage)
        if result.returncode:
            hunks = re.findall(r"^Hunk #(\d+) FAILED", result.stdout, re.MULTILINE)
            if not hunks:
                raise process.failure(f"apply {name}.patch", result.stdout)
            self.conflicts += [f"{name} does not take hunk {n} of {name}.patch" for n in hunks]

    def _fetch(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self.originals:
                continue
            path = self.origin.base.tree / name
            self.originals[name] = File.read(path) if path.is_file() else None
            if not self.originals[name]:
                self.conflicts.append(f"{name} is missing")
            file = self.originals[name] or File(b"", 0o644)
            cache.update(self.stage / name, file.content, file.mode)

    def _read(self, names: Iterable[str]) -> Changes:
        paths = {name: self.stage / name for name in names}
        return {name: File.read(path) if path.exists() else None for name, path in paths.items()}

    def _note_misfit(self, name: str, problem: str) -> None:
        # A missing file has been named already.
        if self.originals[name]:
            self.conflicts.append(problem)


@contextmanager
def trial(origin: Origin) -> Iterator[Trial]:
    """The block ends with an error if anything that it tried did not fit."""
    host.require(host.PATCH)
    with tempfile.TemporaryDirectory(prefix="mglru-") as folder:
        attempt = Trial(origin, Path(folder))
        yield attempt
    origin.require_committed(attempt.originals)
    if attempt.conflicts:
        lines = "".join(f"\n  {conflict}" for conflict in attempt.conflicts)
        raise Error(f"the series does not fit {origin.description}:{lines}")
