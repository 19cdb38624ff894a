# SPDX-License-Identifier: GPL-2.0
"""A headline over memory limits, and how much memory ours needs to match a peer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import geometric_mean
from typing import Literal

from mglru.lab import clock
from mglru.lab.compare import Comparison, Result, on_device
from mglru.lab.runfile import PEERS, POLICIES, Case, Metric, Policy
from mglru.lab.tables import NOISE, Cell, Table, Tone, number

LIMITS_OPTION = "--limits"
INTERPOLATED = f"Interpolated between measured limits; a figure within {NOISE:.0%} is a match."
NO_OVERLAP = "Where the curves do not overlap there is only a bound, which no mean includes."
FLAT = "Where the peer's curve is flat, it does as well with less memory, so no saving is given."


@dataclass(frozen=True)
class Need:
    """The memory with which ours matches a figure, or a bound on it."""

    mib: float
    bound: Literal["", "at most", "over"] = ""


@dataclass
class Sweep:
    metric: Metric
    # By limit in MiB, the smallest first.
    results: dict[int, Result]

    @property
    def first(self) -> Result:
        return next(iter(self.results.values()))

    @property
    def name(self) -> str:
        case = self.first.case
        # What tells it from a namesake: its options, or the #2 of another host.
        repeat = "".join(self.first.label.partition(" ")[1:])
        scenario = self.first.scenario if self.first.simulation else case.scenario
        return f"{scenario}:{case.sweep}{repeat}{on_device(self.first.device)}"

    @property
    def models(self) -> list[str]:
        return clock.models(self.results.values())

    @property
    def emulated(self) -> str:
        return ", emulated time" if self.first.emulated and self.metric.kind == "time" else ""

    @property
    def title(self) -> str:
        return f"{self.name}: {self.metric.name} against memory{self.emulated}"

    @property
    def policies(self) -> list[Policy]:
        return [p for p in POLICIES if any(result.of(p) for result in self.results.values())]

    def curve(self, policy: Policy) -> dict[int, float]:
        means = {limit: r.whole_mean(policy, self.metric) for limit, r in self.results.items()}
        return {limit: mean for limit, mean in means.items() if mean is not None}

    def lead(self, figure: float, other: float) -> float:
        """By how much the figure is better than the other."""
        return figure - other if self.metric.better == "higher" else other - figure

    def need(self, target: float) -> Need | None:
        """From which limit on ours is no worse. A lucky point below a dip or a kill is not it."""
        killed = max((limit for limit, r in self.results.items() if r.kills("ours")), default=0)
        curve = [(limit, mean) for limit, mean in self.curve("ours").items() if limit > killed]
        if not curve:
            return Need(killed, "over") if killed else None
        # Where a curve levels off, noise would otherwise pass for a great deal of memory.
        slack = NOISE * abs(target)
        if self.lead(curve[-1][1], target) < -slack:
            return Need(curve[-1][0], "over")
        for (low, below), (high, above) in reversed(list(pairwise(curve))):
            if self.lead(below, target) < -slack:
                return Need(low + (high - low) * min((target - below) / (above - below), 1))
        return Need(curve[0][0], "at most" if self.lead(curve[0][1], target) > slack else "")

    def flat(self, peer: Policy, limit: int) -> bool:
        """Whether the peer did as well with less, so that some of this limit is spare."""
        curve = self.curve(peer)
        leads = (self.lead(curve[limit], mean) for less, mean in curve.items() if less < limit)
        return any(lead <= NOISE * abs(curve[limit]) for lead in leads)

    @property
    def tables(self) -> list[Table]:
        return [table] if self.metric.ranked and (table := _savings(self)).rows else []


def sweeps(comparison: Comparison, metrics: Sequence[str] = ()) -> list[Sweep]:
    groups = defaultdict(list)
    for result in comparison.results:
        case, metric = result.case, result.headline(metrics)
        if case.sweep and case.limit_mib and metric:
            host = result.host.identity_for(case)
            groups[result.scenario, case.sweep, host, metric.name, metric.unit].append(result)
    return [
        Sweep(metric, dict(sorted(by_limit.items())))
        for results in groups.values()
        for by_limit in _curves(results)
        if len(by_limit) > 1 and (metric := results[0].headline(metrics))
    ]


def _curves(results: Sequence[Result]) -> Iterator[dict[int, Result]]:
    """One name may have been swept with several sets of options, which are other work."""
    by_options: dict[tuple[str, ...], dict[int, Result]] = defaultdict(dict)
    for result in results:
        by_options[_options(result.case)][result.case.limit_mib or 0] = result
    yield from by_options.values()


def _options(case: Case) -> tuple[str, ...]:
    """Without the list of limits, so that a later run can add some to a curve."""
    return tuple(
        case.inputs.get(word, word)
        for before, word in pairwise(case.argv[1:])
        if LIMITS_OPTION not in (before, word.partition("=")[0])
    )


def _savings(sweep: Sweep) -> Table:
    rows, footer, remarks = [], [], [INTERPOLATED]
    for peer in PEERS:
        curve, ratios = sweep.curve(peer), []
        for limit, figure in curve.items():
            if (need := sweep.need(figure)) is None:
                continue
            if sweep.flat(peer, limit):
                cells = [Cell("-"), Cell("peer's curve is flat")]
                remarks.append(FLAT)
            else:
                cells = [Cell(f"{need.bound} {need.mib:,.0f} MiB".lstrip()), _saving(need, limit)]
                if need.bound:
                    remarks.append(NO_OVERLAP)
                else:
                    ratios.append(need.mib / limit)
            rows.append([Cell(f"{peer}, {limit:,} MiB"), Cell(number(figure)), *cells])
        if len(ratios) > 1:
            name = f"{peer}, geomean of {len(ratios)}/{len(curve)}"
            footer.append([Cell(name), Cell(""), Cell(""), _change(geometric_mean(ratios))])
    metric = sweep.metric
    title = f"{sweep.name}: the memory that ours needs for a peer's {metric.name}{sweep.emulated}"
    header = ["peer", metric.unit or metric.name, "ours needs", "memory"]
    return Table(title, header, rows, footer, [*dict.fromkeys(remarks), *sweep.models])


def _change(ratio: float) -> Cell:
    if round(ratio, 2) == 1:
        return Cell("the same")
    tone: Tone = "" if abs(ratio - 1) <= NOISE else "good" if ratio < 1 else "bad"
    return Cell(f"{abs(ratio - 1):.0%} {'less' if ratio < 1 else 'more'}", tone)


def _saving(need: Need, limit: int) -> Cell:
    change = _change(need.mib / limit)
    if not need.bound:
        return change
    # A bound says how much only if it lies on its own side of the peer's limit.
    telling = need.mib < limit if need.bound == "at most" else need.mib > limit
    return Cell(f"no overlap; over {change.text}", change.tone) if telling else Cell("no overlap")
