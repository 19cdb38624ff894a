# SPDX-License-Identifier: GPL-2.0
"""The command line: choosing cases, and describing or running them."""

import os
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from importlib import import_module
from types import ModuleType

from harness.model import OOM_KILLS, BadInput, Case, Failure, Skip
from harness.options import integer
from harness.programs import SOURCE_DIR

USAGE = """run_scenario.py SCENARIO [CASE] [options] [-- COMMAND]
       run_scenario.py SCENARIO --help
       run_scenario.py --describe [--size SIZE]"""


def scenario_names() -> list[str]:
    files = os.listdir(os.path.join(SOURCE_DIR, "scenarios"))
    modules = (file[:-3] for file in files if file.endswith(".py") and file[0] != "_")
    return sorted(module.replace("_", "-") for module in modules)


def common_parser(scenario: str, description: str | None) -> ArgumentParser:
    parser = ArgumentParser(
        prog=f"run_scenario.py {scenario}",
        description=description,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("case", nargs="?", help='cases, groups or patterns, separated by commas; or "all"')
    add("--size", choices=("test", "quick", "full"), default="quick", help="default: quick")
    add("--seed", type=integer(0, 2**31 - 1), default=1, help="default: 1")
    add("--dir", type=os.path.abspath, help="a folder on a disk; default: $LRU_GEN_TEST_DIR")
    add("--describe", action="store_true", help="run nothing; print the cases as JSON")
    add(
        "--expect-engine",
        action="store_true",
        help="fail on an OOM kill, or if reclaim bypassed the multi-generational LRU",
    )
    return parser


def select(cases: list[Case], wanted: str | None) -> list[Case]:
    if wanted is None:
        return [case for case in cases if case.default]
    chosen: dict[str, Case] = {}
    for pattern in wanted.lower().split(","):
        matches = {
            case.name: case
            for case in cases
            if pattern in ("all", *case.groups) or fnmatchcase(case.name.lower(), pattern)
        }
        if not matches:
            groups = sorted({group for case in cases for group in case.groups})
            known = ", ".join([*(case.name for case in cases), *groups, "all"])
            raise BadInput(f"no case {pattern!r}; choose from {known}")
        chosen |= matches
    return list(chosen.values())


def option_words(parser: ArgumentParser, options: Namespace) -> list[str]:
    """Spell the options out again, with paths made absolute."""
    words = []
    for action in parser._actions:
        value = getattr(options, action.dest, action.default)
        if not action.option_strings or action.dest == "describe":
            continue
        if value == action.default and action.dest not in ("size", "seed"):
            continue
        flag = action.option_strings[-1]
        if action.nargs == 0:
            words.append(flag)
            continue
        for item in map(str, value if isinstance(value, list) else [value]):
            words += [f"{flag}={item}"] if item.startswith("-") else [flag, item]
    return [*words, "--", *options.command] if options.command else words


def own_words(case: Case, words: list[str]) -> list[str]:
    """A case of a sweep does the same work whichever other limits were asked for."""
    if not case.sweep:
        return words
    before = ["", *words]
    kept = [word for at, word in enumerate(words) if "--limits" not in (word, before[at])]
    return [*kept, "--limits", f"{case.limit_mib}M"]


def describe(scenario: str, cases: list[Case], words: list[str]) -> list[dict[str, object]]:
    return [
        {
            "scenario": scenario,
            "case": case.name,
            "groups": case.groups,
            "argv": [scenario, case.name, *own_words(case, words)],
            "machine": case.machine._asdict(),
            "programs": case.programs,
            "metrics": [metric._asdict() for metric in (*case.metrics, OOM_KILLS)],
            "sweep": case.sweep,
            "limit_mib": case.limit_mib,
        }
        for case in cases
    ]


def print_described(cases: list[dict[str, object]], notes: Sequence[str] = ()) -> None:
    import json

    print(json.dumps({"cases": cases, "notes": notes}, indent=2))


def load(scenario: str) -> ModuleType:
    return import_module("scenarios." + scenario.replace("-", "_"))


def parse(scenario: str, argv: list[str]) -> tuple[list[Case], Namespace, list[str]]:
    """Returns the chosen cases, the options, and the words that repeat those."""
    module = load(scenario)
    parser = common_parser(scenario, module.__doc__)
    module.add_options(parser)
    end = argv.index("--") if "--" in argv else len(argv)
    options = parser.parse_args(argv[:end], Namespace(command=argv[end + 1 :]))
    if options.command and scenario != "command":
        raise BadInput('only the "command" scenario takes a program after "--"')
    cases = select(module.cases(options), options.case)
    return cases, options, option_words(parser, options)


def dispatch(argv: list[str]) -> int:
    names = scenario_names()
    usage = f"usage: {USAGE}\nscenarios: {' '.join(names)}"
    if argv[:1] in (["-h"], ["--help"]):
        print(usage)
        return 0
    if argv and argv[0].startswith("-") and "--describe" in argv:
        described = []
        for scenario in names:
            cases, _, words = parse(scenario, argv)
            described += describe(scenario, cases, words)
        print_described(described)
        return 0
    if not argv or argv[0] not in names:
        problem = f"no scenario {argv[0]!r}" if argv else "name a scenario"
        print(f"run_scenario.py: {problem}\n{usage}", file=sys.stderr)
        return 2

    scenario = argv[0]
    cases, options, words = parse(scenario, argv[1:])
    if options.describe:
        notes = getattr(load(scenario), "notes", None)
        print_described(describe(scenario, cases, words), notes(options) if notes else ())
        return 0
    offline = getattr(load(scenario), "run_offline", None)
    if offline and offline(options, cases):
        return 0

    from harness.verdict import KSFT_SKIP, run_cases

    if not cases:
        print(f"KTAP version 1\n1..0 # SKIP {scenario} has no default case with these options")
        return KSFT_SKIP
    return run_cases(scenario, cases, options)


def main(argv: list[str]) -> int:
    try:
        return dispatch(argv)
    except (BadInput, Failure, Skip) as error:
        print(f"run_scenario.py: {error}", file=sys.stderr)
        return 2
