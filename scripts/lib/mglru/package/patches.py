# SPDX-License-Identifier: GPL-2.0
"""The combined patch and the quilt series. They hold no date or name, so anyone gets the same."""

from pathlib import Path

from mglru.series import directives, history, replacement
from mglru.series.origin import Origin
from mglru.source import Base

# git needs one to commit, but it is never written out.
_NOBODY = history.Author("mglru", "mglru@localhost")


def write(folder: Path, base: Base) -> None:
    # The figures are for reviewers, and a release must not depend on saved runs.
    steps = [
        history.Step(directives.expand(step.message, {"figures": lambda _: ""}), step.changes)
        for step in replacement.steps(Origin(base))
    ]
    quilt = folder / "patches"
    quilt.mkdir()
    with history.record(base, steps, _NOBODY) as commits:
        combined = folder / f"linux-{base.version}-mglru.patch"
        commits.git("diff", *history.DIFF_OPTIONS, f"--output={combined}", "base", "series")
        names = []
        log = commits.git("log", "--reverse", "--format=%H %f", "base..series")
        for number, (commit, slug) in enumerate(map(str.split, log.splitlines()), 1):
            names.append(f"{number:04}-{slug}.patch")
            options = ["--format=Subject: %s%n%n%b---", f"--output={quilt / names[-1]}"]
            commits.git("show", *history.DIFF_OPTIONS, *options, commit)
    (quilt / "series").write_text("".join(f"{name}\n" for name in names))
