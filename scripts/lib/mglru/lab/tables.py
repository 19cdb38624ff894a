# SPDX-License-Identifier: GPL-2.0
"""Lays a comparison out as tables, whatever they are then printed on."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from statistics import geometric_mean
from typing import Literal

from mglru.lab import clock
from mglru.lab.compare import Comparison, Result
from mglru.lab.runfile import LRU_MISSES, OOM_KILLS, PEERS, Metric, Policy
from mglru.lab.stats import welch_interval

Tone = Literal["", "good", "bad"]
# Repeated runs of one kernel differ by about this much, so smaller changes get no colour.
NOISE = 0.02
# One square of a heat map, which would make a poor table of its own.
GRID_METRIC = re.compile(r"(?:p99|served)_(\d+)t_(\d+)qps")


@dataclass(frozen=True)
class Cell:
    text: str
    tone: Tone = ""


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[Cell]]
    footer: list[list[Cell]] = field(default_factory=list)
    # What must be read with the figures, such as the model that they come from.
    remarks: list[str] = field(default_factory=list)
    # A heading to put before the row of that index.
    headings: dict[int, str] = field(default_factory=dict)
    # So many of the last columns repeat other tables, and may go where there is no room.
    optional: int = 0
    # The columns of words, beside the first.
    left_aligned: tuple[int, ...] = ()


@dataclass
class Section:
    """One metric of one scenario, over the cases that have it."""

    scenario: str
    metric: Metric
    policies: list[Policy]
    results: list[Result] = field(default_factory=list)

    @property
    def emulated(self) -> bool:
        return self.metric.kind == "time" and any(r.emulated for r in self.results)

    @property
    def simulated(self) -> bool:
        return any(result.simulation for result in self.results)

    @property
    def models(self) -> list[str]:
        return clock.models(self.results)

    @property
    def headlines(self) -> int:
        """How many of the cases have this metric as their claim."""
        return sum(result.metrics[0].name == self.metric.name for result in self.results)

    @property
    def baseline(self) -> str:
        """What ratios are to. The simulator has no upstream."""
        return "LRU" if self.simulated else "upstream"

    def base(self, result: Result) -> float | None:
        if not self.simulated:
            return result.mean("upstream", self.metric)
        return result.reference(LRU_MISSES) if LRU_MISSES in self.references else None

    @property
    def title(self) -> str:
        metric = self.metric
        direction = f"{metric.better} is better" if metric.ranked else "not better either way"
        words = [metric.unit, direction, "emulated time" * self.emulated]
        words.append("a model" * bool(self.models))
        return f"{self.scenario}: {metric.name} ({', '.join(filter(None, words))})"

    @property
    def references(self) -> list[str]:
        """Such as the optimum. They stand beside the headline that they bound."""
        names = (
            metric.name
            for result in self.results
            for metric in result.case.metrics
            if metric.kind == "reference"
            and metric.unit == self.metric.unit
            and result.case.metrics[0].name == self.metric.name
        )
        return list(dict.fromkeys(names))

    @property
    def tables(self) -> list[Table]:
        return [table for table in (_means(self), _intervals(self)) if table.rows]


def sections(comparison: Comparison, metrics: Collection[str] = ()) -> list[Section]:
    """The named metrics, or else all with something to show. A scenario's headlines lead."""
    found: dict[tuple[str, str, str], Section] = {}
    policies = {
        kind: comparison.part(simulated=kind).policies or ["ours"] for kind in (False, True)
    }
    for result in comparison.results:
        for metric in result.metrics:
            if metrics and metric.name not in metrics:
                continue
            if metrics or metric == result.metrics[0] or _informative(result, metric):
                empty = Section(result.scenario, metric, policies[bool(result.simulation)])
                # An option can change a metric's unit, as --icount does.
                key = (empty.scenario, metric.name, metric.unit)
                found.setdefault(key, empty).results.append(result)
    scenarios = [section.scenario for section in found.values()]

    def place(section: Section) -> tuple[int, int, bool]:
        return scenarios.index(section.scenario), -section.headlines, section.emulated

    return sorted(found.values(), key=place)


def _informative(result: Result, metric: Metric) -> bool:
    if GRID_METRIC.fullmatch(metric.name):
        return False
    return any(any(result.sample(point.policy, metric)) for point in result.points)


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 or value.is_integer() else f"{value:#.3g}"


def value_cell(result: Result, policy: Policy, metric: Metric) -> Cell:
    points, mean = result.of(policy), result.mean(policy, metric)
    words = [] if mean is None else [number(mean) + "*" * result.stale(policy)]
    if (kills := result.kills(policy)) and metric.name != OOM_KILLS:
        words.append(f"OOM {kills}/{len(points)}" if len(points) > 1 else "OOM")
    if words:
        return Cell(" ".join(words), "bad" if kills else "")
    if not points or any(point.valid for point in points):
        return Cell("-")
    return Cell("invalid", "bad") if any(point.invalid for point in points) else Cell("skipped")


def _ratio(value: float | None, base: float | None) -> float | None:
    return value / base if value is not None and base else None


def _tone(change: float, metric: Metric) -> Tone:
    return "good" if (change < 0) == (metric.better == "lower") else "bad"


def ratio_cell(ratio: float | None, metric: Metric) -> Cell:
    if ratio is None:
        return Cell("-")
    return Cell(f"{ratio:.3f}", _tone(ratio - 1, metric) if abs(ratio - 1) > NOISE else "")


def _ratios(section: Section, result: Result) -> dict[str, float | None]:
    """For each column of the table of means, its ratio; to the baseline unless it says so."""
    metric, policies = section.metric, section.policies
    if not metric.ranked:
        return dict.fromkeys([*policies, *section.references])
    means = {policy: result.whole_mean(policy, metric) for policy in policies}
    base = section.base(result) if section.simulated else means.get("upstream")
    ours = means.get("ours")
    ratios: dict[str, float | None] = {p: _ratio(means.get(p), base) for p in policies}
    if section.simulated and LRU_MISSES in section.references:
        ratios["ours/LRU"] = _ratio(ours, base)
    if "upstream" in policies and len(policies) > 1:
        subject: Policy = "ours" if "ours" in policies else "classic"
        ratios[f"{subject}/upstream"] = ratios[subject]
    if "ours" in policies and len(policies) > 1:
        peers = [means.get(peer) for peer in PEERS if peer in policies]
        measured = [mean for mean in peers if mean is not None]
        best = min if metric.better == "lower" else max
        name = "ours/better" if len(peers) > 1 else f"ours/{policies[0]}"
        ratios[name] = _ratio(ours, best(measured) if measured == peers else None)
    return ratios | {name: _ratio(result.reference(name), base) for name in section.references}


def _means(section: Section) -> Table:
    metric = section.metric
    ratios = [_ratios(section, result) for result in section.results]
    columns = list(ratios[0])
    rows = []
    for result, ratio in zip(section.results, ratios, strict=True):
        row = [Cell(result.label)]
        row += [value_cell(result, policy, metric) for policy in section.policies]
        for column in columns[len(section.policies) :]:
            if column not in section.references:
                row.append(ratio_cell(ratio[column], metric))
            else:
                value = result.reference(column)
                row.append(Cell("-" if value is None else number(value)))
        rows.append(row)
    footer = _summary(section, ratios)
    return Table(section.title, ["case", *columns], rows, footer, section.models)


def _summary(section: Section, ratios: list[dict[str, float | None]]) -> list[list[Cell]]:
    """Geometric means of the ratios, every column over the same cases."""
    if len({result.device for result in section.results}) > 1:
        return []
    columns = list(ratios[0])
    filled = [column for column in columns if any(row[column] for row in ratios)]
    needed = [column for column in filled if column not in section.references]
    complete = [row for row in ratios if all((row[column] or 0) > 0 for column in needed)]
    if len(complete) < 2 or not any("/" in column for column in needed):
        return []
    worst_of = max if section.metric.better == "lower" else min
    count = len(complete) if complete == ratios else f"{len(complete)}/{len(ratios)}"
    means, worst = [Cell(f"geomean of {count}")], [Cell("worst")]
    for column in columns:
        values = [value for row in complete if (value := row[column])]
        if len(values) < len(complete):
            means.append(Cell("-"))
            worst.append(Cell(""))
        elif "/" in column:
            means.append(ratio_cell(geometric_mean(values), section.metric))
            known = [value for row in ratios if (value := row[column]) is not None]
            worst.append(ratio_cell(worst_of(known), section.metric))
        else:
            means.append(Cell(f"{geometric_mean(values):.3f}"))
            worst.append(Cell(""))
    return [means, worst]


def _intervals(section: Section) -> Table:
    *bases, subject = section.policies
    rows = []
    for result in section.results:
        cells = [_interval_cell(result, base, subject, section.metric) for base in bases]
        if any(cell.text != "-" for cell in cells):
            rows.append([Cell(result.label), *cells])
    title = f"{section.scenario}: change in {section.metric.name}, 95% interval"
    if section.emulated:
        title += ", emulated time"
    header = ["case", *(f"{subject} against {base}" for base in bases)]
    return Table(title, header, rows, remarks=section.models)


def _interval_cell(result: Result, base: Policy, subject: Policy, metric: Metric) -> Cell:
    if not metric.ranked or result.cut_short(base, metric) or result.cut_short(subject, metric):
        return Cell("-")
    interval = welch_interval(result.sample(base, metric), result.sample(subject, metric))
    if interval is None:
        return Cell("-")
    return Cell(str(interval), _tone(interval.low, metric) if interval.significant else "")
