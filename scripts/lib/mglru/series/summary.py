# SPDX-License-Identifier: GPL-2.0
"""The cover letter's figures: one narrow table of the headline cases, and then the losses."""

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence

from mglru import process
from mglru.lab import text
from mglru.lab.compare import Comparison, Result, on_device
from mglru.lab.runfile import PEERS, TIME_TO_KILL, Policy
from mglru.lab.tables import NOISE, Section
from mglru.lab.verdict import Standing
from mglru.series import figures, losses, prose, remarks, selection

_EARLIER_BUILD = "^"
# A longer group is given by its best, median and worst case, and more losses by the worst.
_MAX_ROWS = 6
# Of the losses in each measure.
_MAX_NAMED = 3
# A row of one cell is a heading.
Row = list[str]


def table(comparison: Comparison, patterns: Sequence[str]) -> str:
    """Each pattern's cases under a heading of their own, then the losses that those leave out."""
    results = selection.choose(comparison, [])
    groups = {p: [r for r in results if selection.matches(r.case, [p])] for p in patterns}
    policies = Comparison([], results).policies
    sections = {p: _sections(p, group, policies) for p, group in groups.items()}
    listed = {r.name for found in sections.values() for s in found for r in _sample(s).results}
    others = losses.lost(losses.by_headline(r) for r in results if r.name not in listed)
    worst = {standing.result.name for standing in others[:_MAX_ROWS]}
    measured = {measure: losses.by_measure(results, measure) for measure in losses.MEASURES}

    named = worst | {result.name for group in groups.values() for result in group}
    for standings in measured.values():
        named |= {s.result.name for s in losses.soundest_first(standings)[:_MAX_NAMED]}
    shown = selection.narrow(comparison, [result for result in results if result.name in named])
    if not shown.results:
        return _fill(figures.missing(patterns or ["this table"]))
    build = _newest_build(shown)

    rows: list[Row] = []
    for pattern, found in sections.items():
        if not found:
            rows.append([figures.missing([pattern])])
        for section in found:
            rows += [_heading(section, pattern), *_rows(_sample(section), build), *_mean(section)]
    if others:
        which = "Every other case"
        if len(others) > len(worst):
            which = f"The worst {len(worst)} of the {len(others)} other cases"
        rows += [[""], [f"{which} that ours loses by more than {NOISE:.0%}:"]]
    for section in figures.headlines([r for r in results if r.name in worst], policies):
        rows += [_heading(section, section.results[0].case.scenario), *_rows(section, build)]

    ratios = _ratio_columns(figures.headlines(shown.results, policies)[0])
    header = ["", *policies, *(column.removeprefix("ours") for column in ratios)]
    notes = [*_remarks(shown, build), *_left_out(comparison, results)]
    notes += remarks.method(shown, commands=False)
    sentences = " ".join(f"{note.removesuffix('.')}." for note in notes)
    parts = ["\n".join(_lay_out([header, *rows])), _measures(measured, build)]
    return "\n\n".join(filter(None, [*parts, _fill(sentences)]))


def _sections(name: str, group: Sequence[Result], policies: list[Policy]) -> list[Section]:
    """Scenarios that have a headline and a clock in common share a section, and so a mean."""
    found: dict[tuple[str, str | None], Section] = {}
    for section in figures.headlines(group, policies):
        metric, device = section.metric, section.results[0].device
        first = found.setdefault((metric.name, device), section)
        if first is not section:
            unit = metric.unit if metric.unit == first.metric.unit else "mixed units"
            shared = metric.model_copy(update={"unit": unit})
            results = [*first.results, *section.results]
            found[metric.name, device] = Section(name, shared, policies, results)
    return list(found.values())


def _measures(measured: Mapping[str, Sequence[Standing]], build: str | None) -> str:
    """For each measure, how many cases ours loses in it, and the worst of them."""
    items = []
    for measure, standings in measured.items():
        lost = losses.soundest_first(standings)
        item = f"{measure}, {len(lost)} of {len(standings)} cases"
        if lost:
            item += ", chiefly " if len(lost) > _MAX_NAMED else ": "
            item += ", ".join(_loss(standing, build) for standing in lost[:_MAX_NAMED])
        if standings:
            items.append(_fill(f"{item}.", bullet=" - "))
    lead = f"Headline or not, ours loses by more than {NOISE:.0%} to the better peer in:"
    return "\n".join([lead, *items]) if items else ""


def _loss(standing: Standing, build: str | None) -> str:
    mark = _EARLIER_BUILD if _is_earlier(standing.result, build) else ""
    figure = standing.failure("ours") or f"{standing.ratio(standing.better):.2f}"
    return f"{standing.result.name}{mark} ({figure}{', emulated' * standing.emulated})"


def _sample(section: Section) -> Section:
    standings = map(losses.by_headline, section.results)
    scores = {s.result.name: score for s in standings if (score := s.score) is not None}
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
    first = section.results[0]
    name = f"{name} {selection.variant(first.case)}".rstrip() + on_device(first.device)
    return [name + section.title.removeprefix(section.scenario).replace(", lower is better", "")]


def _rows(section: Section, build: str | None) -> Iterator[Row]:
    ratios = _ratio_columns(section).values()
    for result, row in zip(section.results, section.tables[0].rows, strict=True):
        values = [_shorten(cell.text, section) for cell in row[1 : 1 + len(section.policies)]]
        mark = _EARLIER_BUILD if _is_earlier(result, build) else ""
        label = result.label if result.scenario == section.scenario else selection.name(result.case)
        yield [f"  {label}{mark}", *values, *(row[index].text for index in ratios)]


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
    widths[0] = min(widths[0], text.MAIL_WIDTH - sum(width + text.GAP for width in widths[1:]))
    for first, *rest in rows:
        if rest:
            if len(first) > widths[0]:
                yield text.printable(first)
                first = ""
            cells = (c.rjust(w + text.GAP) for c, w in zip(rest, widths[1:], strict=True))
            yield text.printable(first.ljust(widths[0]) + "".join(cells))
        else:
            yield _fill(first)


def _remarks(shown: Comparison, build: str | None) -> Iterator[str]:
    yield from remarks.caveats(shown)
    if earlier := [result.name for result in shown.results if _is_earlier(result, build)]:
        process.say(f"warning: an earlier build of ours gave the figures for {', '.join(earlier)}")
        yield f"{_EARLIER_BUILD} marks figures from an earlier build of ours"
    if len({result.host.identity for result in shown.results}) > 1:
        process.say("warning: the rows of the summary come from several hosts")
        yield "Each row comes from one of these hosts"


def _left_out(comparison: Comparison, chosen: Sequence[Result]) -> Iterator[str]:
    """The variants' losses are at least counted, or the list of losses would mislead."""
    options = {selection.variant(result.case) for result in chosen}
    others = [
        result
        for result in comparison.results
        if result.of("ours")
        and any(map(result.of, PEERS))
        and selection.variant(result.case) not in options
    ]
    if others:
        lost = losses.count_in_anything(others)
        yield f"Cases run with other options are not shown; ours loses {lost} of {len(others)}"


def _fill(paragraph: str, bullet: str = "") -> str:
    return prose.fill(text.printable(paragraph), text.MAIL_WIDTH, bullet)
