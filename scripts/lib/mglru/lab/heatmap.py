# SPDX-License-Identifier: GPL-2.0
"""The latency grid of memcached-slo: p99 over offered load and worker threads."""

from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from mglru.lab import clock
from mglru.lab.compare import Comparison, Result
from mglru.lab.runfile import Policy
from mglru.lab.tables import GRID_METRIC, Cell, Table, Tone, number

Verdict = Literal["met", "near", "missed", "overloaded"]
# The scenario's own rule for a load that was not served, and the margin for a near miss.
SERVED = 0.9
NEAR = 1.5
MARKS: dict[Verdict, str] = {"met": "", "near": " ~", "missed": " !", "overloaded": " x"}
TONES: dict[Verdict, Tone] = {"met": "good", "near": "", "missed": "bad", "overloaded": "bad"}


@dataclass(frozen=True)
class Square:
    p99_ms: float
    verdict: Verdict


@dataclass
class HeatMap:
    result: Result
    target_ms: float
    threads: list[int]
    loads: list[int]
    squares: dict[Policy, dict[tuple[int, int], Square]]

    @property
    def title(self) -> str:
        emulated = ", emulated time" if self.result.emulated else ""
        target = number(self.target_ms)
        return f"{self.result.name}: p99 in ms against a target of {target} ms{emulated}"

    @property
    def models(self) -> list[str]:
        return clock.models([self.result])

    @property
    def table(self) -> Table:
        rows = []
        for threads in self.threads:
            for policy, squares in self.squares.items():
                cells = [_cell(squares.get((threads, load))) for load in self.loads]
                rows.append([Cell(f"{threads}, {policy}"), *cells])
        title = f"{self.title} (~ up to {NEAR} times the target, ! beyond, x load not served)"
        header = ["threads", *(f"{load:,}/s" for load in self.loads)]
        return Table(title, header, rows, remarks=self.models)


def _cell(square: Square | None) -> Cell:
    if square is None:
        return Cell("-")
    return Cell(number(square.p99_ms) + MARKS[square.verdict], TONES[square.verdict])


def heat_maps(comparison: Comparison) -> list[HeatMap]:
    maps = []
    for result in comparison.results:
        if not (target := result.reference("target_ms")):
            continue
        squares = {p: grid for p in comparison.policies if (grid := _squares(result, p, target))}
        places = [place for grid in squares.values() for place in grid]
        if places:
            threads, loads = (sorted(set(axis)) for axis in zip(*places, strict=True))
            maps.append(HeatMap(result, target, threads, loads, squares))
    return maps


def _squares(result: Result, policy: Policy, target: float) -> dict[tuple[int, int], Square]:
    squares = {}
    for name in {name for point in result.of(policy) for name in point.measured}:
        if match := GRID_METRIC.fullmatch(name):
            threads, load = int(match[1]), int(match[2])
            p99 = result.values(policy, f"p99_{threads}t_{load}qps", timed=True)
            served = result.values(policy, f"served_{threads}t_{load}qps", timed=True)
            if p99 and served:
                verdict = _verdict(fmean(p99) / target, fmean(served), load)
                squares[threads, load] = Square(fmean(p99), verdict)
    return squares


def _verdict(of_target: float, served: float, load: int) -> Verdict:
    if served < SERVED * load:
        return "overloaded"
    if of_target <= 1:
        return "met"
    return "near" if of_target <= NEAR else "missed"
