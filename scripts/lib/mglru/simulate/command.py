# SPDX-License-Identifier: GPL-2.0
"""`mglru simulate`: chooses what to run, and which table to make of it."""

import tempfile
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from harness import model
from mglru import cache
from mglru.errors import Error
from mglru.lab.runfile import Simulation
from mglru.lab.suite import Selection, Suite, snapshot
from mglru.simulate import arguments, build, mixes, record, replays, rules, survey, trials, tuning
from mglru.simulate.mixes import Mix
from mglru.simulate.program import Simulator
from mglru.simulate.replays import SCENARIO
from mglru.simulate.trials import Trial

CORPUS_CASES = (
    Selection(SCENARIO, ("twelve,phases,phases-mmap,phases-anon,loops", "--scale", "0.25")),
    # Their readahead does not scale, and would not fit in less memory.
    Selection(SCENARIO, ("readers", "--scale", "1")),
    Selection(SCENARIO, ("read-zipf,anon-gauss,mmap-hot+scan", "--large-folios", "--scale", "1")),
)
CORPUS_MIXES = 30


def main(words: Sequence[str]) -> int:
    suite = snapshot()
    args, selections = arguments.parse(words, suite.scenarios)
    if args.help:
        print(suite.help(SCENARIO) if selections else arguments.parser().format_help(), end="")
        return 0
    simulator = Simulator(build.simulator(), args.jobs)
    if args.list:
        _list(suite, selections, args.size, simulator)
        return 0
    simulator.check(args.settings)
    for name, values in args.sweep or ():
        for value in values:
            simulator.check(Simulation(constants={name: value}))
    # A world cannot name a path with white space, and the cache's has none.
    with tempfile.TemporaryDirectory(dir=cache.directory("traces")) as scratch:
        try:
            return _run(args, selections, suite, simulator, Path(scratch))
        except (model.BadInput, model.Failure) as error:
            raise Error(str(error)) from error


def _run(
    args: Namespace, selections: list[Selection], suite: Suite, simulator: Simulator, scratch: Path
) -> int:
    settings, points, drawn = args.settings, args.points, _mixes(args)
    if args.corpus:
        selections = [*CORPUS_CASES, *selections]
    elif not (selections or drawn or args.world):
        selections = [Selection(SCENARIO)]
    cases = replays.choose(suite, selections, args.size, scratch)

    chosen = [trials.of_replay(case, args.seed) for case in cases]
    for one_cgroup in (True, False) if args.corpus else (args.one_cgroup,):
        chosen += [trials.of_mix(mix, one_cgroup=one_cgroup) for mix in drawn]
    if args.world:
        chosen.append(_world(args.world))

    if args.rules:
        return rules.show(simulator, chosen, settings, points)
    if args.sweep:
        ((name, values),) = args.sweep
        return tuning.sweep(simulator, chosen, settings, name, values, points)
    if args.corpus:
        return tuning.against_default(simulator, chosen, settings, points)
    if args.world:
        return survey.show_world(simulator, chosen[0], settings, state=args.state)
    if drawn:
        look = survey.Survey(simulator, settings, points, args.against, args.one_cgroup)
        return look.worst(drawn) if args.mixes else look.detail(drawn[0])
    return record.main(args, suite, simulator, cases, scratch)


def _mixes(args: Namespace) -> list[Mix]:
    if args.mix is not None:
        return [mixes.draw(args.mix)]
    count = args.mixes or (CORPUS_MIXES if args.corpus else 0)
    return [mixes.draw(seed) for seed in range(args.seed, args.seed + count)]


def _world(path: Path) -> Trial:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise Error(f"{path}: byte {error.start} is not UTF-8; save the world as that") from error
    return Trial(str(path), lambda _: text)


def _list(suite: Suite, selections: list[Selection], size: str, simulator: Simulator) -> None:
    cases = suite.cases(selections or [Selection(SCENARIO, ("all",))], size)
    lines = [(case.name, " ".join(case.groups)) for case in cases]
    if not selections:
        lines += [(f"rule {name}", summary) for name, summary in simulator.rules.items()]
        lines += [
            (f"constant {name}", f"{constant.value}, from {constant.low} to {constant.high}")
            for name, constant in simulator.constants.items()
        ]
    print("\n".join(f"{name:34} {text}".rstrip() for name, text in lines))
