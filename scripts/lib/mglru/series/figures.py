# SPDX-License-Identifier: GPL-2.0
"""The tables of a message, from saved runs and laid out as `report --mail` does."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from mglru import process
from mglru.errors import Error
from mglru.lab import notes, runfile, text
from mglru.lab.compare import Comparison, Result, compare
from mglru.lab.tables import sections


def load(paths: Sequence[Path]) -> Comparison:
    files = []
    for path in paths:
        found = sorted(path.glob("*.json")) if path.is_dir() else [path]
        if not found or not path.exists():
            raise Error(f"there is no saved run at {path}; name one from `bench` with --run")
        files += found
    comparison = compare([runfile.load(file) for file in files])
    if not comparison.policies:
        raise Error("the saved runs have no finished point")
    if "ours" not in comparison.policies:
        process.say("warning: the saved runs did not measure the policy 'ours'")
    return comparison


def tables(comparison: Comparison, patterns: Sequence[str]) -> str:
    """Each chosen case's headline metric, won or lost. No pattern chooses all."""
    results = [r for r in comparison.results if not patterns or _matches(r, patterns)]
    origins = {point.run for result in results for point in result.points}
    if not origins:
        missing = " or ".join(patterns)
        process.say(f"warning: the saved runs have no figures for {missing}")
        return f"No figures were taken for {missing}."
    names = {result.case.name for result in results}
    runs = [run for run in comparison.runs if any(case.name in names for case in run.cases)]
    chosen = Comparison(runs, results)
    headlines = [
        table
        for section in sections(chosen)
        if any(result.metrics[0].name == section.metric.name for result in section.results)
        for table in section.tables
    ]
    report = text.mail(headlines, [*notes.caveats(chosen), *notes.method(chosen)])
    report = _for_checkpatch(report).rstrip()
    return f"With the whole series applied:\n\n{report}" if patterns else report


def _for_checkpatch(report: str) -> str:
    """It takes a rule of dashes for the message's end, and a build's whole digest for a commit."""
    report = re.sub(r"(?m)^-[- ]+$", lambda rule: rule[0].replace("-", "="), report)
    return re.sub(r"\b(build\s+[0-9a-f]{8})[0-9a-f]+", r"\1", report)


def _matches(result: Result, patterns: Sequence[str]) -> bool:
    case = result.case
    names = [case.scenario, *(f"{case.scenario}:{name}" for name in (case.case, *case.groups))]
    return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)
