# SPDX-License-Identifier: GPL-2.0
"""Which of the saved points a message shows: for each case, its newest plain points."""

import dataclasses
import shlex
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from mglru.lab.compare import Comparison, Result
from mglru.lab.runfile import Case, Point

_DEFAULT_SIZE = ("--size", "quick")


def choose(comparison: Comparison, patterns: Sequence[str]) -> list[Result]:
    """One result, and so one host, for each case and clock that match. No pattern matches all.

    Only if none of them was run plain does each scenario's newest variant stand in, so that
    a sender's own run, such as one with `--size full`, still gives figures.
    """
    matching = [
        result
        for result in comparison.results
        if result.points and (not patterns or matches(result.case, patterns))
    ]
    matching = [result for result in matching if not variant(result.case)] or matching
    started = {run.id: run.started for run in comparison.runs}

    def recency(result: Result) -> tuple[bool, str]:
        ours = result.of("ours")
        return bool(ours), max(started.get(point.run, "") for point in ours or result.points)

    by_age = sorted(matching, key=recency)
    shown = {result.case.scenario: variant(result.case) for result in by_age}
    newest = {_row(r): r for r in by_age if variant(r.case) == shown[r.case.scenario]}
    in_order = dict.fromkeys(map(_row, matching))
    return [_newest_of_each_seed(newest[case]) for case in in_order if case in newest]


def narrow(comparison: Comparison, results: Sequence[Result]) -> Comparison:
    """These results, with only the runs that have their points."""
    used = {_key(point) for result in results for point in result.points}
    runs = [run for run in comparison.runs if not used.isdisjoint(map(_key, run.points))]
    return Comparison(runs, list(results))


def name(case: Case) -> str:
    """Without the options that bench appends when a run has the case twice."""
    return f"{case.scenario}:{case.case.partition(' ')[0]}"


def variant(case: Case) -> str:
    """The options that set a case apart from a plain run of it. A trace brings its own memory."""
    own = ("--trace", "--memory") if _is_trace(case) else ()
    words = case.argv[2:]
    for index in reversed(range(len(words))):
        if words[index] in own or tuple(words[index : index + 2]) == _DEFAULT_SIZE:
            del words[index : index + 2]
    return shlex.join(words)


def matches(case: Case, patterns: Iterable[str]) -> bool:
    groups = [*case.groups, *(["traces"] if _is_trace(case) else [])]
    names = [case.scenario, name(case), *groups]
    names += (f"{case.scenario}:{group}" for group in groups)
    for pattern in patterns:
        scenario, colon, cases = pattern.partition(":")
        wanted = [scenario + colon + part for part in cases.split(",")]
        if any(fnmatchcase(known, one) for known in names for one in wanted):
            return True
    return False


def _row(result: Result) -> tuple[str, str | None]:
    return name(result.case), result.device


def _is_trace(case: Case) -> bool:
    return "--trace" in case.argv


def _newest_of_each_seed(result: Result) -> Result:
    """A seed that was measured again counts once. Seeds from other runs of that build stay."""
    last = {point.policy: point.run for point in result.points}
    newest = {(point.policy, point.seed): point for point in result.points}
    label = name(result.case).partition(":")[2]
    return dataclasses.replace(
        result,
        case=result.case.model_copy(update={"case": label}),
        label=label,
        points=[point for point in result.points if point is newest[point.policy, point.seed]],
        timed_run=last.get("ours", result.points[-1].run),
        superseded=set(),
    )


def _key(point: Point) -> tuple[str, str, str, int]:
    return point.run, point.case, point.policy, point.seed
