# SPDX-License-Identifier: GPL-2.0
"""The kinds of load that a random mix is drawn from.

Each runs at a rate and ends its warm-up at one common time. So the order of accesses does not
depend on the policy, and exact LRU is counted over the same accesses as ours.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

from mglru.simulate.world import Load, Region

MEMORY = 4096
SECONDS = 30
WARM_UP_SECONDS = SECONDS // 3
READAHEAD = 32
FILES = ("read", "mmap")
ANY_KIND = (*FILES, "anon")


@dataclass(frozen=True)
class Drawn:
    load: Load
    region: Region
    # The pages that it alone needs after the warm-up in order not to miss.
    demand: int
    shareable: bool = False


@dataclass(frozen=True)
class Dice:
    """What a kind of load is drawn with."""

    random: Random
    name: str
    rate: int
    earlier: Sequence[Drawn]

    def pages(self, low: float, high: float) -> int:
        """Between these multiples of memory."""
        return round(MEMORY * self.random.uniform(low, high))

    def region(self, kinds: Sequence[str], pages: int, readahead: int | None = None) -> Region:
        return Region(self.name, self.random.choice(kinds), pages, readahead)

    def steady(self, region: Region, pattern: str, window: int | None = None) -> Drawn:
        anon = region.kind == "anon"
        load = Load(
            self.name,
            self.name,
            accesses=self.rate * SECONDS,
            streams=f"{region.name}:{pattern}:1:{window or region.pages}",
            writes=self.random.choice((0, 10, 50)) if anon else None,
            fill=1 if anon else None,
            rate=self.rate,
        )
        # A slow load does not come round to all of its pages.
        demand = min(window or region.pages, self.rate * (SECONDS - WARM_UP_SECONDS) // 2)
        shareable = region.kind in (*FILES, "text") and region.pages <= MEMORY
        return Drawn(load, region, demand, shareable)


def _skewed(dice: Dice) -> Drawn:
    return dice.steady(dice.region(ANY_KIND, dice.pages(0.5, 3)), "zipf")


def _uniform(dice: Dice) -> Drawn:
    return dice.steady(dice.region((*ANY_KIND, "text"), dice.pages(0.1, 0.8)), "uniform")


def _gaussian(dice: Dice) -> Drawn:
    drawn = dice.steady(dice.region(ANY_KIND, dice.pages(0.4, 2)), "gauss")
    return replace(drawn, demand=drawn.demand * 2 // 3)


def _loop(dice: Dice) -> Drawn:
    return dice.steady(dice.region(ANY_KIND, dice.pages(0.2, 1.5)), "loop")


def _stream(dice: Dice) -> Drawn:
    drawn = dice.steady(dice.region(FILES, dice.rate * SECONDS, READAHEAD), "loop")
    if dice.random.random() < 0.5:
        return drawn
    # It sets in when the others have settled, as a backup does.
    accesses = dice.rate * (SECONDS - WARM_UP_SECONDS)
    load = replace(drawn.load, accesses=accesses, warm_up=0, start=WARM_UP_SECONDS * 1000)
    return replace(drawn, load=load)


def _changing(dice: Dice) -> Drawn:
    pattern, window = dice.random.choice(("switch", "moving-loop", "twice")), dice.pages(0.15, 0.6)
    return dice.steady(dice.region(ANY_KIND, window * 5), pattern, window)


def _shifting(dice: Dice) -> Drawn:
    return dice.steady(dice.region(ANY_KIND, dice.pages(0.5, 3)), "shift")


def _sleeper(dice: Dice) -> Drawn:
    drawn = dice.steady(dice.region(ANY_KIND, dice.pages(0.1, 0.6)), "loop")
    bursts = dice.random.choice((3, 6, 15))
    period_ms, burst = SECONDS * 1000 // bursts, max(drawn.region.pages, dice.rate)
    sleep = period_ms * 4 // 5
    rate = -(-burst * 1000 // (period_ms - sleep))
    # It sleeps first, so that a burst ends where the warm-up does.
    load = replace(
        drawn.load, accesses=burst * bursts, start=sleep, rate=rate, burst=burst, sleep=sleep
    )
    return replace(drawn, load=load, demand=drawn.region.pages)


def _dead(dice: Dice) -> Drawn:
    drawn = dice.steady(dice.region(ANY_KIND, dice.pages(0.2, 0.7)), "loop")
    rate = drawn.region.pages * dice.random.randint(2, 5) // WARM_UP_SECONDS
    accesses = rate * WARM_UP_SECONDS
    load = replace(drawn.load, accesses=accesses, warm_up=accesses, rate=rate)
    return replace(drawn, load=load, demand=0)


def _sharer(dice: Dice) -> Drawn:
    owners = [drawn for drawn in dice.earlier if drawn.shareable]
    if not owners:
        return dice.steady(dice.region(FILES, dice.pages(0.1, 0.8)), "uniform")
    owner = dice.random.choice(owners)
    drawn = dice.steady(owner.region, dice.random.choice(("uniform", "gauss", "loop")))
    return replace(drawn, demand=max(0, drawn.demand - owner.demand))


def _churn(dice: Dice) -> Drawn:
    drawn = dice.steady(dice.region(("anon",), dice.pages(0.02, 0.25)), "loop")
    free_every = drawn.region.pages * dice.random.randint(1, 3)
    return replace(drawn, load=replace(drawn.load, writes=100, fill=None, free_every=free_every))


def _writer(dice: Dice) -> Drawn:
    region = dice.region(("read",), dice.pages(0.3, 3))
    drawn = dice.steady(region, dice.random.choice(("loop", "zipf")))
    return replace(drawn, load=replace(drawn.load, file_writes=dice.random.choice((20, 100))))


def _slab_flood(dice: Dice) -> Drawn:
    return dice.steady(dice.region(("slab",), dice.rate * SECONDS), "loop")


def _slab_in_use(dice: Dice) -> Drawn:
    return dice.steady(dice.region(("slab",), dice.pages(0.1, 0.4)), "uniform")


KINDS: dict[str, Callable[[Dice], Drawn]] = {
    "skewed": _skewed,
    "uniform": _uniform,
    "gaussian": _gaussian,
    "loop": _loop,
    "stream": _stream,
    "changing": _changing,
    "shifting": _shifting,
    "sleeper": _sleeper,
    "dead": _dead,
    "sharer": _sharer,
    "churn": _churn,
    "writer": _writer,
    "slab_flood": _slab_flood,
    "slab_in_use": _slab_in_use,
}
