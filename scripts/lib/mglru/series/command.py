# SPDX-License-Identifier: GPL-2.0
"""The series command."""

import argparse
import functools
from collections.abc import Sequence
from pathlib import Path

from mglru import cache, host, outdir, process
from mglru.errors import Error
from mglru.series import (
    directives,
    fixes,
    history,
    mail,
    messages,
    origin,
    people,
    prose,
    replacement,
    repository,
    tested,
    tests_only,
)

RUNS = cache.REPOSITORY / "docs/runs"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("dir", type=Path, metavar="DIR", help="a new or empty folder")
    add(
        "--source",
        type=Path,
        metavar="PATH",
        help="an unpatched Linux 7.3.y tarball or tree, or a mainline or mm git tree "
        "(default: download 7.3.y)",
    )
    add(
        "--run",
        type=Path,
        action="append",
        metavar="RUN",
        help="a saved run, or a folder of them, for the tables; may be repeated "
        "(default: the repository's docs/runs)",
    )
    add(
        "--repository",
        metavar="URL",
        help="this repository's public address, for the cover letter (default: its git remote)",
    )
    add("--signoff", action="store_true", help="add your Signed-off-by to each patch")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead(
        "--tests-only", action="store_true", help="write the tests for an unpatched tree instead"
    )
    instead(
        "--fixes",
        action="store_true",
        help="write the fixes for an unpatched tree instead, each in a folder of its own",
    )


def main(args: argparse.Namespace) -> int:
    if args.run and (args.tests_only or args.fixes):
        option = "--fixes" if args.fixes else "--tests-only"
        raise Error(f"{option} has no tables, so it does not go with --run")
    host.require(history.GIT)
    address = repository.sentence(args.repository)
    with outdir.filling(args.dir) as folder:
        start = origin.resolve(args.source)
        author = people.sender(start)
        expanders: dict[str, directives.Expander] = {
            "base": lambda _: _made_on(start),
            "repository": lambda _: address,
        }
        # By the folder within DIR: where the messages are, and the steps.
        if args.fixes:
            postings = {fix.name: (fix, fixes.steps(start, fix)) for fix in fixes.folders()}
        elif args.tests_only:
            postings = {"": (tests_only.FOLDER, tests_only.steps(start))}
        else:
            postings = {"": (replacement.FOLDER, replacement.steps(start, mailed=True))}
            expanders |= {"tested": lambda _: tested.state(), **_tables(args.run or [RUNS])}
        for name, (texts, plain) in postings.items():
            steps = [
                history.Step(directives.expand(s.message, expanders), s.changes) for s in plain
            ]
            cover = directives.expand(messages.read(texts / messages.COVER), expanders)
            with history.record(start.base, steps, author) as commits:
                rfc = not args.fixes
                mail.write(folder / name, commits, start, cover, rfc=rfc, signoff=args.signoff)
    for name, (_, steps) in postings.items():
        process.say(
            f"a cover letter and {len(steps)} patches for {start.description} "
            f"are in {args.dir / name}"
        )
    return 0


def _made_on(start: origin.Origin) -> str:
    # checkpatch wants a subject beside any commit that the text cites.
    release = f"Linux {start.base.version}"
    base = f"the base-commit below ({release})" if start.commit else release
    return prose.fill(f"This posting was generated against {base}.", 72)


def _tables(runs: Sequence[Path]) -> dict[str, directives.Expander]:
    # The lab's imports would slow every other command.
    from mglru.series import figures, summary

    comparison = figures.load(runs)
    return {
        "figures": functools.partial(figures.tables, comparison),
        "summary": functools.partial(summary.table, comparison),
    }
