# SPDX-License-Identifier: GPL-2.0
"""The tables of a message, from saved runs and laid out as `report --mail` does."""

import re
from collections.abc import Sequence
from pathlib import Path

from mglru import process
from mglru.errors import Error
from mglru.lab import runfile, text
from mglru.lab.compare import Comparison, Result, compare
from mglru.lab.runfile import Policy
from mglru.lab.tables import Section
from mglru.series import prose, remarks, selection


def load(paths: Sequence[Path]) -> Comparison:
    files = []
    for path in paths:
        found = sorted(path.glob("*.json")) if path.is_dir() else [path]
        if not found or not path.exists():
            raise Error(f"there is no saved run at {path}; name one from `bench` with --run")
        files += found
    runs = {file: runfile.load(file) for file in files}
    simulated = ", ".join(str(file) for file, run in runs.items() if run.simulation)
    if all(run.simulation for run in runs.values()):
        raise Error(f"the series shows no simulated figures; name a run from `bench`: {simulated}")
    if simulated:
        process.say(f"warning: leaving out simulated runs: {simulated}")
    comparison = compare([run for run in runs.values() if not run.simulation])
    if not comparison.policies:
        raise Error("the saved runs have no finished point")
    if "ours" not in comparison.policies:
        process.say("warning: the saved runs did not measure the policy 'ours'")
    return comparison


def tables(comparison: Comparison, patterns: Sequence[str]) -> str:
    """Each chosen case's headline metric, won or lost. No pattern chooses all."""
    chosen = selection.narrow(comparison, selection.choose(comparison, patterns))
    if not chosen.results:
        return prose.fill(missing(patterns), text.MAIL_WIDTH)
    found = [t for section in headlines(chosen.results, chosen.policies) for t in section.tables]
    report = text.mail(found, [*remarks.caveats(chosen), *remarks.method(chosen, commands=True)])
    # checkpatch takes a rule of dashes for the message's end.
    report = re.sub(r"(?m)^-[- ]+$", lambda rule: rule[0].replace("-", "="), report).rstrip()
    return f"With the whole series applied:\n\n{report}" if patterns else report


def headlines(results: Sequence[Result], policies: list[Policy]) -> list[Section]:
    """A section for each scenario and headline."""
    found: dict[tuple[str, str, str], Section] = {}
    for result in results:
        scenario, metric = result.scenario, result.case.metrics[0]
        key = (scenario, metric.name, metric.unit)
        found.setdefault(key, Section(scenario, metric, policies)).results.append(result)
    return list(found.values())


def missing(patterns: Sequence[str]) -> str:
    wanted = " or ".join(patterns)
    process.say(f"warning: the saved runs have no figures for {wanted}")
    return f"No figures were taken for {wanted}."
