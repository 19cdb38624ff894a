# SPDX-License-Identifier: GPL-2.0
"""`mglru report`: saved runs as tables and plots."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from mglru.errors import Error
from mglru.lab import runfile, text
from mglru.lab.compare import Comparison, Result, compare
from mglru.lab.contents import Contents, gather
from mglru.lab.runfile import Case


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

    contents = gather(comparison, metrics)
    if options.html:
        options.html.write_text(_page(contents), encoding="utf-8")
    if options.svg:
        options.svg.write_text(_plot(contents, metrics), encoding="utf-8")
    if options.mail:
        sys.stdout.write(text.mail(contents.tables, contents.notes))
    elif not options.html and not options.svg:
        text.show(contents.tables, contents.notes)
    return 0


def show(comparison: Comparison, metrics: Sequence[str]) -> None:
    contents = gather(comparison, metrics)
    text.show(contents.tables, contents.notes)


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
        names += [case.sweep] if case.sweep else []
        names += ["counted", result.device] if result.device else []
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


def _page(contents: Contents) -> str:
    # matplotlib is slow to import, and most reports draw nothing.
    from mglru.lab import page

    return page.render(contents)


def _plot(contents: Contents, metrics: Sequence[str]) -> str:
    from mglru.lab import plots, sweep_plot, verdict_plot

    if len(contents.verdicts) > 1:
        raise Error("--svg draws one plot; give --only simulated or --exclude simulated")
    if len(metrics) > 1:
        raise Error("--svg draws one plot; give a single --metric")
    if len(contents.chapters) > 1:
        return verdict_plot.draw(contents.verdicts[0])
    (chapter,) = contents.chapters
    if len(chapter.heat_maps) > 1:
        raise Error("--svg draws one heat map; choose its case with --only")
    if metrics and len(chapter.sections) > 1:
        units = " and ".join(section.metric.unit for section in chapter.sections)
        raise Error(f"--svg draws one unit, and {metrics[0]} is in {units}; choose with --only")
    if chapter.heat_maps:
        return plots.heat_map(chapter.heat_maps[0])
    return sweep_plot.draw(chapter.sweeps) if chapter.sweeps else plots.bars(chapter.sections[0])
