# SPDX-License-Identifier: GPL-2.0
"""Where ours loses to a peer: by a case's headline, and in what its users would feel."""

import re
from collections.abc import Iterable, Sequence

from mglru.lab.compare import Result
from mglru.lab.runfile import PEERS
from mglru.lab.verdict import Standing

# The names of each measure's metrics. They are times: a counter "stall" is not PSI's.
MEASURES = {"throughput": r"(\w+_)?throughput", "p99": r"p99(_\w+)?", "PSI stall": r"stall"}


def by_headline(result: Result) -> Standing:
    return Standing(result, result.case.metrics[0], PEERS)


def by_measure(results: Iterable[Result], measure: str) -> list[Standing]:
    """For each case that can be compared in a measure, its worst metric of that."""
    found = []
    for result in results:
        standings = [
            Standing(result, metric, PEERS)
            for metric in result.metrics
            if metric.kind == "time" and re.fullmatch(MEASURES[measure], metric.name)
        ]
        if compared := [s for s in standings if s.shortfall(s.better) is not None]:
            found.append(max(compared, key=lambda s: s.shortfall(s.better) or 0))
    return found


def lost(standings: Iterable[Standing]) -> list[Standing]:
    """The worst first."""
    found = [standing for standing in standings if standing.outcome == "loss"]
    return sorted(found, key=lambda standing: -(standing.score or 0))


def soundest_first(standings: Iterable[Standing]) -> list[Standing]:
    """The losses. An emulator's times scatter widely, and would crowd out the others."""
    return sorted(lost(standings), key=lambda standing: standing.emulated)


def count_in_anything(results: Sequence[Result]) -> int:
    standings = [*map(by_headline, results), *(s for m in MEASURES for s in by_measure(results, m))]
    return len({id(standing.result) for standing in lost(standings)})
