# SPDX-License-Identifier: GPL-2.0
"""simulate's command line. What it does not know is replay's."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from pathlib import Path

from harness import options
from mglru import host
from mglru.errors import Error
from mglru.lab import comma_list
from mglru.lab.bench import MAX_POINTS, MAX_SEED
from mglru.lab.runfile import Simulation
from mglru.lab.suite import Selection, split
from mglru.simulate.replays import SCENARIO
from mglru.simulate.survey import ONE_CGROUP, REFERENCES

USAGE = """mglru simulate [OPTION...] [CASES] [REPLAY'S OPTION...]
       mglru simulate [OPTION...] replay[:CASES] [REPLAY'S OPTION...] ...
       mglru simulate [OPTION...] --mixes N | --mix SEED | --world FILE | --corpus | --rules"""
EXAMPLES = """\
examples:
  mglru simulate twelve --output run.json
  mglru simulate replay:phases replay --trace FILE --memory 16M
  mglru simulate --corpus --without RULE
  mglru simulate --corpus --sweep CONSTANT=1,2,4
  mglru simulate --mixes 200
  mglru simulate replay --help             replay's own options"""
MAX_MIXES = 100_000
CORPUS_POINTS = 3


def parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="mglru simulate",
        usage=USAGE,
        description="Run the policy's source on the host, against a model of the kernel.",
        epilog=EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
        add_help=False,
    )
    add = parser.add_argument
    add("-h", "--help", action="store_true", help="show this help, or after `replay` its own")
    add("--list", action="store_true", help="list the cases, rules and constants; run nothing")
    add(
        "--points",
        type=options.integer(1, MAX_POINTS),
        metavar="N",
        help=f"seeds for each case (default: 1, and {CORPUS_POINTS} for the corpus)",
    )
    seed = options.integer(0, MAX_SEED)
    add("--seed", type=seed, default=1, metavar="N", help="the first (default: 1)")
    add(
        "--jobs",
        type=options.integer(1, 4096),
        default=host.cpus(),
        metavar="N",
        help="simulations at once (default: one for each CPU)",
    )

    add = parser.add_argument_group("replay's cases").add_argument
    add("--size", type=str.lower, choices=("test", "quick", "full"), default="quick")
    add("--metric", type=comma_list, default=[], metavar="NAMES", help="show only these metrics")
    add("--output", type=Path, metavar="FILE", help="save the run, for `mglru report`")
    add(
        "--no-libcachesim",
        dest="libcachesim",
        action="store_false",
        help="leave out LIRS and S3-FIFO, and install nothing for them",
    )

    add = parser.add_argument_group("the policy").add_argument
    add(
        "--without",
        action="extend",
        type=lambda text: comma_list(_name(text)),
        default=[],
        metavar="RULES",
        help="switch these rules off",
    )
    add(
        "--constant",
        action="append",
        type=_constant,
        default=[],
        metavar="NAME=VALUE",
        help="set a constant; may be repeated",
    )
    add("--sweep", action="append", type=_values, metavar="NAME=V1,V2,...", help="try each value")
    add("--corpus", action="store_true", help="use a fixed set of cases and mixes, and those named")
    add("--rules", action="store_true", help="tabulate what each rule is worth on that corpus")

    add = parser.add_argument_group("mixes and worlds").add_argument
    add(
        "--mixes",
        type=options.integer(1, MAX_MIXES),
        metavar="N",
        help="list the worst of N random mixes, or have N in the corpus",
    )
    add("--mix", type=options.integer(0, 2**31), metavar="SEED", help="show one mix in full")
    add(
        "--against",
        type=str.lower,
        choices=(ONE_CGROUP, *REFERENCES),
        help=f"the mixes' reference (default: {ONE_CGROUP}, and lru with --one-cgroup)",
    )
    add("--one-cgroup", action="store_true", help="put all loads of a mix into one cgroup")
    add("--world", type=Path, metavar="FILE", help="run this world")
    add("--state", action="store_true", help="with --world, print each cgroup's counters too")
    return parser


def parse(words: Sequence[str], scenarios: Sequence[str]) -> tuple[Namespace, list[Selection]]:
    args, rest = parser().parse_known_args(words)
    selections = _selections(rest, scenarios)
    if not args.help:
        _check_combination(args, bool(selections))
    args.words = list(words)
    args.corpus |= args.rules
    args.points = args.points or (CORPUS_POINTS if args.corpus else 1)
    args.against = args.against or ("lru" if args.one_cgroup else ONE_CGROUP)
    constants = dict(sorted(dict(args.constant).items()))
    args.settings = Simulation(without=sorted(set(args.without)), constants=constants)
    return args, selections


def _selections(words: Sequence[str], scenarios: Sequence[str]) -> list[Selection]:
    named = [word.partition(":")[0].lower() in scenarios for word in words]
    if words and not named[0]:
        if words[0].startswith("-") and any(named):
            raise Error(f"{words[0]} is not simulate's option; put replay's after `{SCENARIO}`")
        words = [SCENARIO, *words]
    selections = split(words, scenarios)
    for selection in selections:
        if selection.scenario != SCENARIO:
            raise Error(f"only {SCENARIO} can be simulated; use `bench` for {selection.scenario}")
    return selections


def _check_combination(args: Namespace, has_cases: bool) -> None:
    """Refuse an option that would have no effect."""
    names = ("corpus", "rules", "sweep", "mixes", "mix", "world", "against", "one_cgroup")
    given = {
        "--" + name.replace("_", "-")
        for name in (*names, "output", "metric", "points")
        if (value := getattr(args, name)) is not None and value is not False and value != []
    }
    cases = "a case or option of replay's"
    given |= {cases} if has_cases else set()
    corpus = ("--corpus", "--rules")
    not_a_run = (*corpus, "--sweep", "--mixes", "--mix", "--world")
    conflicts = {
        "--output": not_a_run,
        "--metric": not_a_run,
        "--world": (*corpus, "--mixes", "--mix", "--points", cases),
        "--mix": (*corpus, "--mixes", cases),
        "--mixes": () if given.intersection(corpus) else (cases,),
        "--sweep": ("--rules", "--against"),
        "--against": corpus,
        "--one-cgroup": corpus,
    }
    for option, others in conflicts.items():
        for other in others:
            if {option, other} <= given:
                raise Error(f"{option} does not go with {other}")
    for option in ("--against", "--one-cgroup"):
        if option in given and given.isdisjoint(("--mixes", "--mix")):
            raise Error(f"{option} needs --mixes or --mix")
    if args.one_cgroup and args.against == ONE_CGROUP:
        raise Error(f"--one-cgroup needs another reference: --against {' or '.join(REFERENCES)}")
    if args.state and (not args.world or args.sweep):
        raise Error("--state is for one run of --world; replay's cases take --show-state")
    if args.sweep and len(args.sweep) > 1:
        raise Error("--sweep takes one constant at a time; fix the others with --constant")


def _name(text: str) -> str:
    """The source spells constants in capitals."""
    return text.strip().lower().replace("-", "_")


def _values(text: str) -> tuple[str, list[int]]:
    name, _, values = text.partition("=")
    words = comma_list(values)
    if not all(re.fullmatch(r"-?[0-9]+", word) for word in words):
        raise ArgumentTypeError(f"{text!r} is not a name, '=' and whole numbers")
    return _name(name), [int(word) for word in words]


def _constant(text: str) -> tuple[str, int]:
    name, values = _values(text)
    if len(values) > 1:
        raise ArgumentTypeError(f"{text!r} has several values; --sweep tries each")
    return name, values[0]
