# SPDX-License-Identifier: GPL-2.0
"""replay's cases as worlds."""

import os
import shutil
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache as remember
from pathlib import Path

from harness import cli, model, replayer
from mglru import cache
from mglru.errors import Error
from mglru.lab.runfile import Case
from mglru.lab.suite import Selection, Suite
from mglru.simulate import world
from scenarios import replay

SCENARIO = "replay"
# What the scenario sets for --large-folios.
LARGE_READAHEAD_KIB = 128
LARGE_ORDER = 4


@dataclass(frozen=True)
class Replay:
    case: Case
    options: Namespace
    # If it is a trace, then a plain copy of it, named by a digest of its accesses.
    string: replayer.AccessString
    memory_mib: int

    def as_world(self, seed: int) -> str:
        options, string = self.options, self.string
        limit = self.memory_mib * model.PAGES_PER_MIB
        memory = limit if options.machine_wide else world.AMPLE_PAGES
        machine = world.Machine(1, memory, self.case.machine.swap, options.swappiness, seed)
        cgroup = world.Cgroup(SCENARIO, max=None if options.machine_wide else limit)
        regions = [self._region(f"r{i}", stream) for i, stream in enumerate(string.streams)]
        load = world.Load(
            SCENARIO, cgroup.name, writes=options.writes, fill=1, preread=int(options.large_folios)
        )
        if string.trace:
            load = replace(load, trace=string.trace, region=regions[0].name)
        else:
            streams = ",".join(
                f"{region.name}:{stream.pattern}:{stream.weight}:{stream.window}"
                for region, stream in zip(regions, string.streams, strict=True)
            )
            load = replace(load, seed=seed, accesses=string.accesses, streams=streams)
        return world.text(machine, cgroup, *regions, load)

    def _region(self, name: str, stream: replayer.Stream) -> world.Region:
        large = self.options.large_folios
        kib = self.string.readahead_kib or (LARGE_READAHEAD_KIB if large else 0)
        readahead = kib * 1024 // model.PAGE_SIZE if kib and stream.kind != "anon" else None
        order = LARGE_ORDER if large else None
        return world.Region(name, stream.kind, stream.pages, readahead, order)


def choose(suite: Suite, selections: Sequence[Selection], size: str, scratch: Path) -> list[Replay]:
    """The cases just as bench would run them, so that a report can pair the two."""
    os.environ.update(suite.env)
    parser = cli.common_parser(SCENARIO, None)
    replay.add_options(parser)

    @remember
    def plan(*words: str) -> tuple[Namespace, dict[str, replayer.AccessString], int]:
        options = parser.parse_args(words)
        if options.dump or options.simulate:
            raise Error("--dump and --simulate are for run_scenario.py; leave them out here")
        return options, *replay.plan(options)

    replays = []
    for case in suite.cases(selections, size):
        options, strings, memory_mib = plan(*case.argv[2:])
        string = strings[case.argv[1]]
        if string.trace:
            plain = scratch / cache.sha256(Path(string.trace))
            if not plain.exists():
                dump(string, 0, plain)
            string = string._replace(trace=str(plain))
        replays.append(Replay(case, options, string, memory_mib))
    return replays


def dump(string: replayer.AccessString, seed: int, path: Path) -> None:
    """Write one decimal page number a line, with " w" after a write, and nothing else."""
    with string.launch(replayer.start_offline, "dump", "-r", seed) as program:
        assert program.stdout and program.stderr
        # A comment for each stream comes first.
        for _ in string.streams:
            program.stdout.readline()
        with path.open("w") as file:
            shutil.copyfileobj(program.stdout, file)
        if program.wait():
            raise Error(f"cannot write out the access string: {program.stderr.read().strip()}")
