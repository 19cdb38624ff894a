# SPDX-License-Identifier: GPL-2.0
"""The benchmark lab: `bench` saves raw runs, and `report` turns them into tables and plots."""

from __future__ import annotations

from argparse import REMAINDER, ArgumentParser, Namespace, _SubParsersAction
from pathlib import Path
from typing import Any


def register(subparsers: _SubParsersAction[ArgumentParser]) -> None:
    # bench shares its command line with the scenarios, so it takes every word and sorts them.
    bench = subparsers.add_parser(
        "bench",
        help="measure classic, upstream and ours side by side",
        add_help=False,
        prefix_chars="\0",
    )
    bench.add_argument("words", nargs=REMAINDER)
    bench.set_defaults(func=_bench)

    summary = "turn saved runs into tables and plots"
    report = subparsers.add_parser("report", help=summary, description=summary)
    add = report.add_argument
    add("runs", metavar="RUN", nargs="+", type=Path, help="a run file, or a folder of them")
    add("--mail", action="store_true", help="print plain text that fits a mail")
    add("--html", metavar="FILE", type=Path, help="write one self-contained page with plots")
    add(
        "--svg",
        metavar="FILE",
        type=Path,
        help="write a scenario's plot, or the verdict of several",
    )
    names: dict[str, Any] = {"action": "extend", "type": comma_list, "default": []}
    add("--only", metavar="CASES", help="keep only these, such as fio,replay:*-zipf", **names)
    add("--exclude", metavar="CASES", help="leave these out", **names)
    add("--metric", metavar="NAMES", help="show only these metrics", **names)
    report.set_defaults(func=_report)


def comma_list(text: str) -> list[str]:
    return list(dict.fromkeys(word.strip() for word in text.split(",")))


# The other commands do not pay for importing the lab.
def _bench(options: Namespace) -> int:
    from mglru.lab import bench

    return bench.main(options.words)


def _report(options: Namespace) -> int:
    from mglru.lab import report

    return report.main(options)
