# SPDX-License-Identifier: GPL-2.0
"""`mglru report`: saved runs as tables and plots."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from mglru.errors import Error
from mglru.lab import accuracy, notes, runfile, text
from mglru.lab.compare import Comparison, Result, compare
from mglru.lab.heatmap import HeatMap, heat_maps
from mglru.lab.runfile import Case
from mglru.lab.tables import Table, sections


def main(options: Namespace) -> int:
    paths = [file for path in options.runs for file in _run_files(path)]
    for output in (options.html, options.svg):
        if output and output.exists() and any(output.samefile(path) for path in paths):
            raise Error(f"{output} is one of the runs; choose another file to write")
    comparison = compare([runfile.load(path) for path in paths])
    comparison.results = _select(comparison.results, options.only, options.exclude)
    if not comparison.policies:
        raise Error("there is no finished point to report")
    metrics = options.metric
    check_metrics(metrics, (result.case for result in comparison.results))

    if options.html:
        options.html.write_text(_page(comparison, metrics), encoding="utf-8")
    if options.svg:
        options.svg.write_text(_plot(comparison, metrics), encoding="utf-8")
    if options.mail:
        sys.stdout.write(text.mail(_tables(comparison, metrics), _notes(comparison)))
    elif not options.html and not options.svg:
        show(comparison, metrics)
    return 0


def show(comparison: Comparison, metrics: Sequence[str]) -> None:
    text.show(_tables(comparison, metrics), _notes(comparison))


def check_metrics(wanted: Sequence[str], cases: Iterable[Case]) -> None:
    known = {m.name: m for case in cases for m in case.metrics if m.kind != "reference"}
    for name in wanted:
        if name not in known:
            raise Error(f"no metric {name!r}; choose from {', '.join(known)}")


def _run_files(path: Path) -> list[Path]:
    files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    if not files:
        raise Error(f"{path} holds no run files")
    return files


def _select(results: list[Result], only: Sequence[str], exclude: Sequence[str]) -> list[Result]:
    def matches(result: Result, pattern: str) -> bool:
        scenario, case = result.case.scenario, result.case
        names = [case.case, *case.groups]
        names += [scenario, *(f"{scenario}:{name}" for name in names)]
        names += ["simulated"] if result.simulation else []
        return any(fnmatchcase(name.lower(), pattern.lower()) for name in names)

    for pattern in (*only, *exclude):
        if not any(matches(result, pattern) for result in results):
            raise Error(
                f"no case matches {pattern!r}; there are {', '.join(r.name for r in results)}"
            )
    kept = [r for r in results if not only or any(matches(r, pattern) for pattern in only)]
    kept = [r for r in kept if not any(matches(r, pattern) for pattern in exclude)]
    if not kept:
        raise Error("no case is left to report")
    return kept


def _heat_maps(comparison: Comparison, metrics: Sequence[str]) -> list[HeatMap]:
    return [] if metrics else heat_maps(comparison)


def _tables(comparison: Comparison, metrics: Sequence[str]) -> list[Table]:
    tables = [table for section in sections(comparison, metrics) for table in section.tables]
    tables += [grid.table for grid in _heat_maps(comparison, metrics)]
    return tables + accuracy.tables(comparison, metrics)


def _notes(comparison: Comparison) -> list[str]:
    return [*notes.caveats(comparison), *notes.method(comparison)]


def _page(comparison: Comparison, metrics: Sequence[str]) -> str:
    # matplotlib is slow to import, and most reports draw nothing.
    from mglru.lab import page

    return page.render(
        sections(comparison, metrics),
        _heat_maps(comparison, metrics),
        accuracy.tables(comparison, metrics),
        notes.caveats(comparison),
        notes.method(comparison),
    )


def _plot(comparison: Comparison, metrics: Sequence[str]) -> str:
    from mglru.lab import plots

    chosen = sections(comparison, metrics)
    grids = _heat_maps(comparison, metrics)
    scenarios = list(dict.fromkeys(section.scenario for section in chosen))
    if len({section.simulated for section in chosen}) > 1:
        raise Error("--svg draws one plot; give --only simulated or --exclude simulated")
    if len(scenarios) > 1:
        raise Error(f"--svg draws one scenario; choose with --only from {', '.join(scenarios)}")
    if len(metrics) > 1 or len(grids) > 1 or (metrics and not grids and len(chosen) > 1):
        raise Error("--svg draws one plot; choose it with --only and a single --metric")
    return plots.heat_map(grids[0]) if grids else plots.bars(chosen[0])
