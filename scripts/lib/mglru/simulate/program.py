# SPDX-License-Identifier: GPL-2.0
"""Runs lru_gen_sim, and reads what it prints."""

import signal
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from mglru import process
from mglru.errors import Error
from mglru.lab.runfile import OOM_KILLS, Simulation

Task = TypeVar("Task")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Constant:
    value: int
    low: int
    high: int


@dataclass
class Outcome:
    loads: dict[str, dict[str, int]] = field(default_factory=dict)
    machine: dict[str, int] = field(default_factory=dict)
    state: list[str] = field(default_factory=list)
    has_slab: bool = False

    @property
    def misses(self) -> int:
        return sum(load["misses"] for load in self.loads.values())

    @property
    def killed(self) -> bool:
        return self.machine[OOM_KILLS] > 0

    @property
    def had_pressure(self) -> bool:
        """Slab is reclaimed with no page scanned, so a world that has any is taken on trust."""
        return self.killed or self.has_slab or self.machine["scanned"] > 0


class Simulator:
    def __init__(self, path: Path, jobs: int = 1) -> None:
        self._path = path
        self._jobs = jobs
        self.id = path.parent.name
        self.constants: dict[str, Constant] = {}
        # By name, each rule's summary.
        self.rules: dict[str, str] = {}
        for line in self._ask(["--list"], "").splitlines():
            kind, name, rest = line.split(maxsplit=2)
            if kind == "constant":
                self.constants[name] = Constant(*map(int, rest.split()))
            elif kind == "rule":
                self.rules[name] = rest

    def check(self, settings: Simulation) -> None:
        for name in settings.without:
            if name not in self.rules:
                raise Error(f"no rule {name!r}; choose from {', '.join(self.rules)}")
        for name, value in settings.constants.items():
            if not (known := self.constants.get(name)):
                raise Error(f"no constant {name!r}; choose from {', '.join(self.constants)}")
            if not known.low <= value <= known.high:
                raise Error(f"{name} must be from {known.low} to {known.high}, not {value}")

    def run(self, name: str, world: str, settings: Simulation, *, state: bool = False) -> Outcome:
        arguments = ["--state"] if state else []
        arguments += [f"{rule}=0" for rule in settings.without]
        arguments += [f"{constant}={value}" for constant, value in settings.constants.items()]
        try:
            outcome = _parse(self._ask(arguments, world))
        except Error as error:
            raise Error(f"{', '.join(filter(None, (name, settings.changes)))}: {error}") from error
        outcome.has_slab = "kind=slab" in world.lower()
        return outcome

    def each(self, work: Callable[[Task], Answer], tasks: Sequence[Task]) -> list[Answer]:
        """The answers in order, from as many tasks at once as there are jobs."""
        answers: list[Answer] = []
        with (
            process.step("simulating", lambda: f"{len(answers)}/{len(tasks)}"),
            ThreadPoolExecutor(self._jobs) as pool,
        ):
            for answer in pool.map(work, tasks):
                answers.append(answer)
        return answers

    def _ask(self, arguments: Sequence[str], world: str) -> str:
        done = subprocess.run(
            [*process.TIED_TO_PARENT, self._path, *arguments],
            input=world,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        cause = process.tail(done.stderr).removeprefix(f"{self._path.name}: ")
        if done.returncode < 0:
            raise Error(
                f"the simulator died: {signal.strsignal(-done.returncode)}\n{cause}".strip()
            )
        if done.returncode:
            raise Error(cause or f"the simulator ended with status {done.returncode}")
        return done.stdout


def _parse(output: str) -> Outcome:
    outcome = Outcome()
    for line in output.splitlines():
        kind, _, rest = line.partition(" ")
        if kind not in ("load", "machine"):
            outcome.state.append(line)
            continue
        fields = dict(word.split("=", 1) for word in rest.split())
        figures = outcome.machine if kind == "machine" else {}
        if kind == "load":
            outcome.loads[fields.pop("name")] = figures
        figures |= {name: int(value) for name, value in fields.items()}
    return outcome
