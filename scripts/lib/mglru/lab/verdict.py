# SPDX-License-Identifier: GPL-2.0
"""Whether ours loses, ties or wins each case, by its headline and against the better peer."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Literal, get_args

from mglru.lab import clock
from mglru.lab.compare import Comparison, Result
from mglru.lab.runfile import LRU_MISSES, PEERS, Metric, Policy
from mglru.lab.stats import welch_interval
from mglru.lab.tables import NOISE

Outcome = Literal["loss", "tie", "win", "open"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
# The simulator has no peers, so its figures stand against exact LRU.
Rival = Policy | Literal["LRU"]


@dataclass(frozen=True)
class Standing:
    """One case's headline, against each rival."""

    result: Result
    metric: Metric
    rivals: tuple[Rival, ...]

    def figure(self, side: Rival) -> float | None:
        if side != "LRU":
            return self.result.whole_mean(side, self.metric)
        return self.result.reference(LRU_MISSES) if self.metric.name == "misses" else None

    def killed(self, side: Rival) -> bool:
        """Whether it never finished the work."""
        return side != "LRU" and self.result.cut_short(side, self.metric)

    def failure(self, side: Rival) -> str:
        """What went wrong in any of its points."""
        if side == "LRU":
            return ""
        if self.result.kills(side):
            return "OOM"
        return "invalid" if any(point.invalid for point in self.result.of(side)) else ""

    @property
    def better(self) -> Rival | None:
        """The better of the rivals that have a figure."""
        figures = {r: figure for r in self.rivals if (figure := self.figure(r)) is not None}
        best = min if self.metric.better == "lower" else max
        return best(figures, key=figures.__getitem__, default=None)

    def ratio(self, rival: Rival | None) -> float | None:
        """Ours to the rival: 1 if both are zero, and infinite if only the rival is."""
        ours, theirs = self.figure("ours"), self.figure(rival) if rival else None
        if ours is None or theirs is None or not self.metric.ranked or min(ours, theirs) < 0:
            return None
        if not theirs:
            return math.inf if ours else 1
        return ours / theirs

    def shortfall(self, rival: Rival | None) -> float | None:
        """The ratio, turned so that more is worse."""
        ratio = self.ratio(rival)
        if ratio is None or self.metric.better == "lower":
            return ratio
        return 1 / ratio if ratio else math.inf

    def doubtful(self, rival: Rival | None) -> bool:
        """Whether the means differ, but the points scatter too much to be sure of it."""
        ratio = self.ratio(rival)
        if rival is None or rival == "LRU" or ratio is None or abs(ratio - 1) <= NOISE:
            return False
        theirs, ours = (self.result.sample(side, self.metric) for side in (rival, "ours"))
        interval = welch_interval(theirs, ours)
        return interval is not None and not interval.significant

    @property
    def forfeited(self) -> bool:
        """A kill or an invalid point that a rival was spared loses, whatever the means say."""
        spared = any(self.figure(r) is not None and not self.failure(r) for r in self.rivals)
        return spared and bool(self.failure("ours"))

    @property
    def score(self) -> float | None:
        """How many times worse ours is than the better rival."""
        if self.forfeited:
            return math.inf
        alone = self.better is None and self.figure("ours") is not None
        return 0 if alone and any(map(self.killed, self.rivals)) else self.shortfall(self.better)

    @property
    def outcome(self) -> Outcome:
        if (score := self.score) is None:
            return "open"
        if abs(score - 1) <= NOISE:
            return "tie"
        return "loss" if score > 1 else "win"

    @property
    def complete(self) -> bool:
        """Whether the better rival is known for sure, and the ratio to it can be averaged."""
        known = all(self.figure(r) is not None or self.killed(r) for r in self.rivals)
        return known and 0 < (self.ratio(self.better) or 0) < math.inf

    @property
    def emulated(self) -> bool:
        return self.result.emulated and self.metric.kind == "time"

    @property
    def changes(self) -> str:
        return self.result.simulation.changes if self.result.simulation else ""

    @property
    def name(self) -> str:
        # The verdict's title has said that it is simulated.
        return self.result.name.removeprefix("simulated " if self.result.simulation else "")


@dataclass(frozen=True)
class Mean:
    """The geometric mean of the ratios to the better rival, over cases with one headline."""

    members: list[Standing]

    @property
    def counted(self) -> list[Standing]:
        return [standing for standing in self.members if standing.complete]

    @property
    def ratio(self) -> float:
        return geometric_mean(s.ratio(s.better) or 1 for s in self.counted)


@dataclass(frozen=True)
class Verdict:
    rivals: tuple[Rival, ...]
    # The worst loss first.
    standings: list[Standing]

    @property
    def simulated(self) -> bool:
        return "LRU" in self.rivals

    @property
    def opponent(self) -> str:
        if self.simulated:
            return "exact LRU"
        return self.rivals[0] if len(self.rivals) == 1 else "the better peer"

    @property
    def title(self) -> str:
        heading = "Simulated verdict" if self.simulated else "Verdict"
        losses, ties, wins, others = (len(self.having(outcome)) for outcome in OUTCOMES)
        if others == len(self.standings):
            return f"{heading}: no case has a ranked figure for both ours and a rival"
        tally = f"ours loses {losses}, ties {ties} and wins {wins}"
        rest = f"; {others} not compared" if others else ""
        return f"{heading}: against {self.opponent}, {tally}{rest}"

    @property
    def models(self) -> list[str]:
        return clock.models(standing.result for standing in self.standings)

    def having(self, outcome: Outcome) -> list[Standing]:
        return [standing for standing in self.standings if standing.outcome == outcome]

    @property
    def means(self) -> list[Mean]:
        """Across scenarios and units, but never across clocks, devices or simulated policies."""
        groups = defaultdict(list)
        for s in self.standings:
            groups[s.metric.name, s.metric.better, s.result.device, s.emulated, s.changes].append(s)
        means = [Mean(members) for members in groups.values()]
        return sorted((m for m in means if len(m.counted) > 1), key=lambda m: -len(m.members))


def verdicts(comparison: Comparison, metrics: Sequence[str] = ()) -> list[Verdict]:
    """One for the guests and one for the simulator, as far as either has a case."""
    found = []
    for simulated in (False, True):
        part = comparison.part(simulated=simulated)
        peers: tuple[Rival, ...] = tuple(peer for peer in PEERS if peer in part.policies)
        rivals: tuple[Rival, ...] = ("LRU",) if simulated else peers
        standings = [Standing(r, m, rivals) for r in part.results if (m := r.headline(metrics))]
        standings.sort(key=lambda s: (OUTCOMES.index(s.outcome), -(s.score or 0)))
        if standings:
            found.append(Verdict(rivals, standings))
    return found
