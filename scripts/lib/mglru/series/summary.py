# SPDX-License-Identifier: GPL-2.0
"""The cover letter's figures: one narrow table of the headline cases, and of every other loss."""

import dataclasses
import math
import re
import textwrap
from collections.abc import Iterator, Sequence

from mglru import process
from mglru.lab import notes, text
from mglru.lab.compare import Comparison, Result
from mglru.lab.runfile import PEERS, TIME_TO_KILL, Policy
from mglru.lab.tables import NOISE, Section
from mglru.series import figures, selection

_EARLIER_BUILD = "^"
# A longer group is given by its best, median and worst case.
_MAX_ROWS = 6
# A row of one cell is a heading.
Row = list[str]


def table(comparison: Comparison, patterns: Sequence[str]) -> str:
    """Each pattern's cases under a heading of their own, then the losses that those leave out."""
    results = selection.choose(comparison, [])
    groups = {p: [r for r in results if selection.matches(r.case, [p])] for p in patterns}
    named = {result.name for group in groups.values() for result in group}
    shown = selection.narrow(comparison, [r for r in results if r.name in named or _is_loss(r)])
    if not shown.results:
        return _fill(figures.missing(patterns or ["this table"]))
    build = _newest_build(shown)

    rows: list[Row] = []
    listed: set[str] = set()
    for pattern, group in groups.items():
        if not group:
            rows.append([figures.missing([pattern])])
        for section in figures.headlines(group, shown.policies):
            sample = _sample(section)
            rows += [_heading(section, pattern), *_rows(sample, build), *_mean(section)]
            listed |= {result.name for result in sample.results}
    if losses := [r for r in shown.results if r.name not in listed and _is_loss(r)]:
        rows += [[""], [f"Every other case that ours loses by more than {NOISE:.0%}:"]]
    for section in figures.headlines(losses, shown.policies):
        rows += [_heading(section, section.scenario), *_rows(section, build)]

    ratios = _ratio_columns(figures.headlines(shown.results, shown.policies)[0])
    header = ["", *shown.policies, *(column.removeprefix("ours") for column in ratios)]
    remarks = [*_remarks(shown, build), *_left_out(comparison, shown), *_method(shown)]
    sentences = " ".join(f"{remark.removesuffix('.')}." for remark in remarks)
    return "\n".join([*_lay_out([header, *rows]), "", _fill(figures.for_checkpatch(sentences))])


def _shortfall(result: Result) -> float | None:
    """Ours to the better peer, turned so that more is worse."""
    metric = result.case.metrics[0]
    ours = result.mean("ours", metric)
    peers = [mean for peer in PEERS if (mean := result.mean(peer, metric)) is not None]
    if ours is None or not peers:
        return None
    above, below = (ours, min(peers)) if metric.better == "lower" else (max(peers), ours)
    if not below:
        return math.inf if above else 1
    return above / below


def _is_loss(result: Result) -> bool:
    """A kill or an invalid point that a peer was spared is a loss, whatever the means say."""

    def failed(policy: Policy) -> bool:
        meant = result.case.metrics[0].name == TIME_TO_KILL
        return any(point.invalid or (point.killed and not meant) for point in result.of(policy))

    if failed("ours") and any(result.of(peer) and not failed(peer) for peer in PEERS):
        return True
    return (_shortfall(result) or 0) > 1 + NOISE


def _sample(section: Section) -> Section:
    scores = {r.name: score for r in section.results if (score := _shortfall(r)) is not None}
    ranked = sorted((r for r in section.results if r.name in scores), key=lambda r: scores[r.name])
    if len(ranked) <= _MAX_ROWS:
        return section
    picks = [ranked[0], ranked[len(ranked) // 2], ranked[-1]]
    return dataclasses.replace(section, results=picks)


def _newest_build(shown: Comparison) -> str | None:
    builds = [point.kernel for run in shown.runs for point in run.points if point.policy == "ours"]
    return builds[-1] if builds else None


def _is_earlier(result: Result, build: str | None) -> bool:
    return any(point.kernel != build for point in result.of("ours"))


def _ratio_columns(section: Section) -> dict[str, int]:
    return {column: i for i, column in enumerate(section.tables[0].header) if "/" in column}


def _heading(section: Section, name: str) -> Row:
    name = f"{name} {selection.variant(section.results[0].case)}".rstrip()
    return [name + section.title.removeprefix(section.scenario).replace(", lower is better", "")]


def _rows(section: Section, build: str | None) -> Iterator[Row]:
    ratios = _ratio_columns(section).values()
    for result, row in zip(section.results, section.tables[0].rows, strict=True):
        values = [_shorten(cell.text, section) for cell in row[1 : 1 + len(section.policies)]]
        mark = _EARLIER_BUILD if _is_earlier(result, build) else ""
        yield [f"  {result.label}{mark}", *values, *(row[index].text for index in ratios)]


def _mean(section: Section) -> Iterator[Row]:
    """Only where the rows are too many to take in at a glance."""
    if len(section.results) >= _MAX_ROWS and (footer := section.tables[0].footer):
        ratios = (footer[0][index].text for index in _ratio_columns(section).values())
        yield [f"  {footer[0][0].text}", *[""] * len(section.policies), *ratios]


def _shorten(value: str, section: Section) -> str:
    if section.metric.name == TIME_TO_KILL:
        value = value.partition(" OOM")[0]
    return re.sub(
        r"^\d{2,3}(,\d{3}){2,}|^\d(,\d{3}){3,}",
        lambda number: f"{int(number[0].replace(',', '')) / 1e6:,.0f}M",
        value,
    )


def _lay_out(rows: Sequence[Row]) -> Iterator[str]:
    columns = zip(*(row for row in rows if len(row) > 1), strict=True)
    widths = [max(map(len, column)) for column in columns]
    for first, *rest in rows:
        if rest:
            cells = (c.rjust(w + text.GAP) for c, w in zip(rest, widths[1:], strict=True))
            yield text.printable(first.ljust(widths[0]) + "".join(cells))
        else:
            yield _fill(first)


def _remarks(shown: Comparison, build: str | None) -> Iterator[str]:
    # The cells show the kills, and a row's times come from one run.
    needless = re.compile("had an OOM kill|come from several runs|scenario's code changed")
    yield from (line for line in notes.caveats(shown) if not needless.search(line))
    # Which files changed for which cases would take a page.
    if any(result.changed_files(result.points) for result in shown.results):
        yield "* marks figures from before the scenario's code changed"
    if earlier := [result.name for result in shown.results if _is_earlier(result, build)]:
        process.say(f"warning: an earlier build of ours gave the figures for {', '.join(earlier)}")
        yield f"{_EARLIER_BUILD} marks figures from an earlier build of ours"
    if len({result.host.identity for result in shown.results}) > 1:
        process.say("warning: the rows of the summary come from several hosts")
        yield "Each row comes from one of these hosts"


def _left_out(comparison: Comparison, shown: Comparison) -> Iterator[str]:
    """The variants' losses are at least counted, or the list of losses would mislead."""
    options = {selection.variant(result.case) for result in shown.results}
    others = [
        result
        for result in comparison.results
        if result.of("ours") and selection.variant(result.case) not in options
    ]
    if others:
        lost = sum(map(_is_loss, others))
        yield f"Cases run with other options are not shown; ours loses {lost} of {len(others)}"


def _method(shown: Comparison) -> list[str]:
    # The documents have the tools and the commands.
    return [line for line in notes.method(shown) if not re.match(r"Tools: |\S+ mglru ", line)]


def _fill(paragraph: str) -> str:
    return textwrap.fill(text.printable(paragraph), text.MAIL_WIDTH, break_on_hyphens=False)
