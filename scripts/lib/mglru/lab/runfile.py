# SPDX-License-Identifier: GPL-2.0
"""The run file: everything that one `bench` or `simulate` measured, as JSON.

Every later release must open format 1. Add fields with a default; never rename or remove one.
"""

import json
import os
import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    model_validator,
)

from harness.model import Machine
from mglru.errors import Error

FORMAT = 1
Policy = Literal["classic", "upstream", "ours"]
POLICIES: tuple[Policy, ...] = get_args(Policy)
PEERS: tuple[Policy, ...] = ("classic", "upstream")
OOM_KILLS = "oom_kills"
# A case that measures this is meant to end in a kill.
TIME_TO_KILL = "time_to_kill"
LRU_MISSES = "lru_misses"
# In place of an accelerator, so that even a reader that knows of no simulation pools nothing.
SIMULATOR = "simulator"
# Likewise for the machine that ran the command, with no guest.
HERE = "none"


class Record(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class Host(Record):
    cpu: str
    cores: int
    accelerator: str
    tools: dict[str, str]

    @property
    def here(self) -> bool:
        return self.accelerator == HERE

    @property
    def emulated(self) -> bool:
        # Such a machine may itself be an emulated one.
        return "QEMU TCG" in self.cpu if self.here else self.accelerator != "kvm"

    @property
    def identity(self) -> str:
        return json.dumps([self.cpu, self.cores, self.accelerator, self.tools], sort_keys=True)

    def identity_for(self, case: "Case") -> str:
        """Equal for hosts whose points of this case may be compared and pooled."""
        # Of the host, only the emulator that counts the instructions bears on the counted clock.
        if case.counted and self.accelerator != SIMULATOR:
            return json.dumps(["counted", self.tools.get("QEMU")])
        return self.identity


class Simulation(Record):
    """How the simulated policy differs from the kernel's."""

    without: list[str] = []
    constants: dict[str, int] = {}

    @property
    def changes(self) -> str:
        rules = [f"without {rule}" for rule in sorted(self.without)]
        return ", ".join([*rules, *(f"{n}={v}" for n, v in sorted(self.constants.items()))])


class Kernel(Record):
    release: str
    patched: bool
    config: list[str]


class Metric(Record):
    name: str
    unit: str
    better: Literal["lower", "higher"]
    # A reference, such as the optimum, does not depend on the policy.
    kind: Literal["counter", "time", "reference"]
    # Cleared for a figure that describes the run, and is not better either way.
    ranked: bool = True


def _machine_fields(stored: object) -> object:
    """As for a Record: ignore a later release's fields, and make up no size that is missing."""
    if not isinstance(stored, dict):
        return stored
    return {name: stored.get(name) for name in Machine._fields}


class Case(Record):
    scenario: str
    case: str
    groups: list[str] = []
    argv: Annotated[list[str], Field(min_length=1)]
    inputs: dict[str, str] = {}
    machine: Annotated[Machine, BeforeValidator(_machine_fields), PlainSerializer(Machine._asdict)]
    programs: list[str] = []
    metrics: Annotated[list[Metric], Field(min_length=1)]
    # Cases that differ only in the memory that they get have one name here.
    sweep: str | None = None
    limit_mib: int | None = None

    @model_validator(mode="after")
    def _check_headline(self) -> Self:
        if self.metrics[0].kind == "reference":
            raise ValueError("the first metric is the headline, and cannot be a reference")
        return self

    @property
    def name(self) -> str:
        return f"{self.scenario}:{self.case}"

    @property
    def counted(self) -> bool:
        """Whether its times come from the counted clock, and so owe nothing to the host."""
        return self.machine.device is not None

    @property
    def hardware(self) -> dict[str, Any]:
        return {key: value for key, value in self.machine._asdict().items() if key != "timeout_s"}

    @property
    def identity(self) -> str:
        """Equal for cases that do the same work. An input counts by content, not by path."""
        argv = [self.inputs.get(word, word) for word in self.argv]
        return json.dumps([argv, self.hardware], sort_keys=True)


class Point(Record):
    """One boot, or one run of a case without a guest or in the simulator."""

    case: str
    policy: Policy
    seed: int
    kernel: str
    code: str
    run: str
    seconds: float
    measured: dict[str, float]
    versions: dict[str, str] = {}
    invalid: list[str] = []
    skipped: str | None = None
    log: list[str] = []
    # What the user's own program printed.
    output: list[str] = []

    @property
    def valid(self) -> bool:
        return not self.invalid and self.skipped is None

    @property
    def killed(self) -> bool:
        return self.measured.get(OOM_KILLS, 0) > 0


class Run(Record):
    format: int = FORMAT
    id: str
    started: str
    command: list[str]
    host: Host
    size: str
    seeds: list[int]
    policies: dict[Policy, str]
    cases: Annotated[list[Case], Field(min_length=1)]
    points: list[Point] = []
    code: dict[str, dict[str, str]] = {}
    kernels: dict[str, Kernel]
    simulation: Simulation | None = None

    @model_validator(mode="after")
    def _check_marks(self) -> Self:
        if (self.host.accelerator == SIMULATOR) != bool(self.simulation):
            raise ValueError(f"simulation: goes with host.accelerator {SIMULATOR!r}, and only so")
        return self

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        names = {case.name for case in self.cases}
        seen = set()
        for index, point in enumerate(self.points):
            if (key := (point.case, point.policy, point.seed)) in seen:
                raise ValueError(
                    f"points.{index}: repeats an earlier point's case, policy and seed"
                )
            seen.add(key)
            if point.case not in names:
                raise ValueError(f"points.{index}.case: {point.case!r} is not among the cases")
            if point.kernel not in self.kernels:
                raise ValueError(
                    f"points.{index}.kernel: {point.kernel!r} is not among the kernels"
                )
        return self

    def pending(self) -> list[tuple[Case, Policy, int]]:
        """The points still to measure, in order.

        The policies take turns, each round starting with the next one, so that
        neither drift in the host nor going first favours a policy.
        """
        done = {(point.case, point.policy, point.seed) for point in self.points}
        policies = list(self.policies)
        order = []
        for round_, seed in enumerate(self.seeds):
            turns = [policies[(round_ + turn) % len(policies)] for turn in range(len(policies))]
            order += [(case, policy, seed) for case in self.cases for policy in turns]
        return [
            (c, policy, seed) for c, policy, seed in order if (c.name, policy, seed) not in done
        ]


def name_and_start() -> tuple[str, str]:
    """The `id` and `started` of a run that begins now."""
    now = datetime.now(UTC)
    return f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}", now.isoformat(timespec="milliseconds")


def explain(error: ValidationError) -> str:
    """Name the first bad field, as in `points.3.seed: Input should be a valid integer`."""
    first = error.errors()[0]
    message = first["msg"].removeprefix("Value error, ")
    field = ".".join(str(part) for part in first["loc"])
    return f"{field}: {message}" if field else message


class _Header(Record):
    format: Annotated[int, Field(ge=1)]


def load(path: Path) -> Run:
    try:
        text = path.read_text(encoding="utf-8-sig")
        if (found := _Header.model_validate_json(text).format) > FORMAT:
            raise Error(f"{path}: format: {found} needs a later release; this one reads {FORMAT}")
        return Run.model_validate_json(text)
    except OSError as error:
        raise Error(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise Error(f"{path}: not a run file: byte {error.start} is not UTF-8") from error
    except ValidationError as error:
        raise Error(f"{path}: {explain(error)}") from error


def save(run: Run, path: Path) -> None:
    """Replace the file in one step, so that a crash leaves the previous points."""
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("w", encoding="utf-8") as file:
        file.write(run.model_dump_json(indent=1) + "\n")
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
