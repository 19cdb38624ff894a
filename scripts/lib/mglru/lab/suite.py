# SPDX-License-Identifier: GPL-2.0
"""The in-guest scenarios, as the host sees them: a built snapshot that describes its cases."""

import json
import os
import shlex
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mglru import SCENARIOS, cache, host, process, programs
from mglru.errors import Error
from mglru.lab.runfile import Case

SOURCE = SCENARIOS
PYTHON = programs.SCENARIO_COMMAND[:-1]
SUFFIXES = (".py", ".c", ".h", ".java")
# A group that spans scenarios, and so may stand in the place of one.
PROGRAMS = "programs"
IN_PROGRAMS = ("postgres", "rocksdb", "sqlite", "redis", "memcached", "jvm", "spark", "compile")
# With one of these a scenario only prints something, and needs no guest.
OFFLINE = {"--dump", "--simulate"}
# The word after one of these is the user's own, even if a scenario has that name.
FREE_TEXT = {"--bring", "--higher", "--lower", "--name", "--set-up", "--trace", "--warm-up"}


@dataclass(frozen=True)
class Selection:
    """A scenario, with the words that choose its cases and set its options."""

    scenario: str
    words: tuple[str, ...] = ()

    @property
    def offline(self) -> bool:
        return self.scenario == "replay" and not OFFLINE.isdisjoint(self.words)


@dataclass(frozen=True)
class Suite:
    """A copy of the scenarios, so that an edit during a long run does not reach its points."""

    folder: Path
    digests: dict[str, str]

    @property
    def scenarios(self) -> list[str]:
        owners = {_owner(name) for name in self.digests if name.startswith("scenarios/")}
        return sorted(owner for owner in owners if owner)

    @property
    def env(self) -> dict[str, str]:
        return {
            "LRU_GEN_TEST_BIN": str(self.folder / "bin"),
            # The host converts a trace when it describes the cases, and the guests find it there.
            "LRU_GEN_TRACE_CACHE": str(cache.directory("traces") / self.folder.name),
        }

    def code(self, scenario: str) -> dict[str, str]:
        """The digest of each file that can bear on the scenario's figures."""
        return {name: d for name, d in self.digests.items() if _owner(name) in (None, scenario)}

    def command(self, case: Case, seed: int) -> list[str]:
        return self._runner(*case.argv[:2], "--seed", str(seed), *case.argv[2:])

    def help(self, scenario: str) -> str:
        return self._ask(scenario, "--help")

    def run_offline(self, selection: Selection, size: str, seed: int) -> int:
        """Let the scenario print on this host. Returns its exit status."""
        words = [selection.scenario, "--size", size, "--seed", str(seed), *selection.words]
        env = os.environ | self.env | {"PATH": host.guest_path()}
        return subprocess.run(self._runner(*words), env=env).returncode

    def cases(self, selections: Iterable[Selection], size: str) -> list[Case]:
        chosen: dict[str, Case] = {}
        for selection in selections:
            for case in self._describe(selection, size):
                # One case may be asked for twice, with different options.
                if case.name in chosen and chosen[case.name].identity != case.identity:
                    case.case += f" {shlex.join(case.argv[2:])}".replace(f" --size {size}", "", 1)
                chosen[case.name] = case
        return list(chosen.values())

    def _describe(self, selection: Selection, size: str) -> list[Case]:
        reply = self._ask(selection.scenario, "--describe", "--size", size, *selection.words)
        described = json.loads(reply)
        for note in described["notes"]:
            process.say(note)
        cases = [Case.model_validate(case) for case in described["cases"]]
        if not cases:
            raise Error(f"{selection.scenario} has no default case with these options; name one")
        for case in cases:
            seed = case.argv.index("--seed")
            del case.argv[seed : seed + 2]
        words = {word for case in cases for word in case.argv[2:]}
        files = {word: cache.sha256(Path(word)) for word in words if os.path.isfile(word)}
        for case in cases:
            case.inputs = {word: files[word] for word in case.argv[2:] if word in files}
        return cases

    def _runner(self, *words: str) -> list[str]:
        return [*PYTHON, str(self.folder / "run_scenario.py"), *words]

    def _ask(self, *words: str) -> str:
        reply = process.capture(self._runner(*words), env=self.env | {"PATH": host.guest_path()})
        if reply.returncode:
            # The last line has the cause; argparse puts its usage before it.
            cause = process.tail(reply.stdout, 1 if reply.returncode == 2 else 20)
            raise Error(cause.removeprefix("run_scenario.py ").replace(": error: ", ": ", 1))
        return reply.stdout


def _owner(name: str) -> str | None:
    """The one program that a file belongs to, or None for a file that they share."""
    path = Path(name)
    if path.parent.name == "scenarios" and not path.name.startswith("_"):
        return path.stem.replace("_", "-")
    if path.suffix == ".java":
        return path.parent.name
    if "torture" in str(path):
        return "torture"
    return None


def snapshot() -> Suite:
    host.require(host.COMPILE)
    paths = (
        path for path in SOURCE.rglob("*") if path.suffix in SUFFIXES or path.name == "Makefile"
    )
    files = {str(path.relative_to(SOURCE)): path.read_bytes() for path in sorted(paths)}
    digests = {name: cache.key(content) for name, content in files.items()}
    folder = cache.directory("scenarios") / cache.key(json.dumps(digests))
    with cache.locked(folder):
        if not folder.exists():
            with cache.creating(folder) as partial:
                for name, content in files.items():
                    cache.update(partial / name, content)
                # A guest cannot save byte code, and would compile the modules at each start.
                for command in (["make", "OUTPUT=bin"], [*PYTHON, "-m", "compileall", "."]):
                    env = {"PATH": host.guest_path()}
                    process.run("build the scenarios", command, cwd=partial, env=env)
    return Suite(folder, digests)


def split(words: Sequence[str], scenarios: Sequence[str]) -> list[Selection]:
    """Read `SCENARIO[:CASES] [OPTION...] ... [OPTION...] [-- COMMAND]`.

    An option belongs to the scenario before it, and to COMMAND if there is none.
    `--set NAME=VALUE` spells an option whose name bench would take for itself.
    """
    end = words.index("--") if "--" in words else len(words)
    groups: list[list[str]] = []
    remaining = iter(words[:end])
    for word in remaining:
        if word == "--set":
            word = f"--{next(remaining, 'set')}"
        scenario, _, cases = word.partition(":")
        if groups and groups[-1][-1] in FREE_TEXT:
            groups[-1].append(word)
        elif word.lower() == PROGRAMS:
            groups.append([PROGRAMS])
        elif scenario.lower() in scenarios:
            groups.append([scenario.lower(), cases] if cases else [scenario.lower()])
        elif groups:
            groups[-1].append(word)
        elif end < len(words) and word.startswith("-"):
            groups.append(["command", word])
        else:
            raise Error(f"no scenario {word!r}; choose from {', '.join(scenarios)}, {PROGRAMS}")
    if end < len(words):
        if not groups or groups[-1][0] != "command":
            groups.append(["command"])
        groups[-1] += words[end:]
    return [selection for name, *rest in groups for selection in _selections(name, rest)]


def _selections(name: str, words: list[str]) -> list[Selection]:
    if name == PROGRAMS:
        return [Selection(scenario, (PROGRAMS, *words)) for scenario in IN_PROGRAMS]
    return [Selection(name, tuple(words))]
