# SPDX-License-Identifier: GPL-2.0
"""Reads a point's figures and verdict from what its guest printed."""

import math
import re
from dataclasses import dataclass, field

DIAGNOSTIC = re.compile(r"^# (measured|version|invalid|error): (.*\S)", re.MULTILINE)
SKIP = re.compile(r"^ok \d+ .* # SKIP (.*\S)", re.MULTILINE)
PROGRAM_OUTPUT = re.compile(r"^# output: ?(.*)", re.MULTILINE)
KEPT_LINES = 1000
KSFT_SKIP = 4


@dataclass
class Outcome:
    measured: dict[str, float] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    invalid: list[str] = field(default_factory=list)
    skipped: str | None = None
    output: list[str] = field(default_factory=list)


def parse(output: str, status: int | None, guest_failure: str | None) -> Outcome:
    outcome = Outcome(invalid=[guest_failure] if guest_failure else [])
    lines = PROGRAM_OUTPUT.findall(output)
    if (left_out := len(lines) - KEPT_LINES) > 0:
        lines[:left_out] = [f"[{left_out} lines left out]"]
    outcome.output = lines
    for kind, text in DIAGNOSTIC.findall(output):
        name, _, value = text.partition(" ")
        if kind == "version":
            outcome.versions[name] = value
        elif kind != "measured":
            outcome.invalid.append(text)
        elif math.isfinite(figure := _number(value)):
            outcome.measured[name] = figure
        else:
            outcome.invalid.append(f"{name} is not a number: {value}")
    if outcome.invalid:
        return outcome
    if status == KSFT_SKIP and (skip := SKIP.search(output)):
        outcome.skipped = skip[1]
    elif status:
        outcome.invalid.append(f"the scenario ended with status {status}")
    elif not outcome.measured:
        outcome.invalid.append("the scenario measured nothing")
    return outcome


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
