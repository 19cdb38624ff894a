# SPDX-License-Identifier: GPL-2.0
"""Seeded random mixes of loads, each load in its own cgroup of a random tree."""

from dataclasses import dataclass, replace
from random import Random

from mglru.simulate import loads, world
from mglru.simulate.loads import MEMORY, Dice, Drawn
from mglru.simulate.world import Cgroup

ACCESSES = 150_000
# With less, a good policy hardly misses, and a ratio of misses says nothing.
LEAST_DEMAND = MEMORY * 5 // 4
TOP = "all"


@dataclass(frozen=True)
class Mix:
    seed: int
    drawn: list[Drawn]
    tree: list[Cgroup]
    nodes: int
    swap: str
    machine_wide: bool

    @property
    def summary(self) -> str:
        place = ("global" if self.machine_wide else "limit") + (", 2 nodes" * (self.nodes > 1))
        kinds = (drawn.load.name.rstrip("0123456789") for drawn in self.drawn)
        return f"{place}: {' '.join(kinds)}"

    def world(self, point: int, *, one_cgroup: bool, references: bool = False) -> str:
        """Each point has the same loads, with other strings and other luck for the policy."""
        seeds = Random(f"{self.seed} {point}")
        memory = MEMORY if self.machine_wide else world.AMPLE_PAGES
        cache = MEMORY if references else None
        machine = world.Machine(self.nodes, memory, self.swap, 60, seeds.getrandbits(31), cache)
        top = Cgroup(TOP, max=None if self.machine_wide else MEMORY)
        regions = dict.fromkeys(drawn.region for drawn in self.drawn)
        members = [replace(drawn.load, seed=seeds.getrandbits(31)) for drawn in self.drawn]
        if one_cgroup:
            return world.text(machine, top, *regions, *(replace(m, cgroup=TOP) for m in members))
        return world.text(machine, top, *self.tree, *regions, *members)


def draw(seed: int) -> Mix:
    random = Random(seed)
    drawn: list[Drawn] = []
    while sum(one.demand for one in drawn) < LEAST_DEMAND:
        drawn = _draw_loads(random)
    nodes, machine_wide = random.choice((1, 1, 2)), random.random() < 0.5
    if nodes > 1:
        drawn = [replace(d, load=replace(d.load, node=random.randrange(nodes))) for d in drawn]
    tree = _draw_tree(random, [one.load.cgroup for one in drawn])
    return Mix(seed, drawn, tree, nodes, random.choice(("disk", "zram")), machine_wide)


def _draw_loads(random: Random) -> list[Drawn]:
    weights = [random.choice((1, 2, 4, 8)) for _ in range(random.randint(2, 6))]
    drawn: list[Drawn] = []
    for number, weight in enumerate(weights, 1):
        kind = random.choice(list(loads.KINDS))
        rate = ACCESSES * weight // sum(weights) // loads.SECONDS
        drawn.append(loads.KINDS[kind](Dice(random, f"{kind}{number}", rate, tuple(drawn))))
    return drawn


def _draw_tree(random: Random, leaves: list[str]) -> list[Cgroup]:
    tree, parents = [], [TOP]
    for leaf in leaves:
        parent = random.choice(parents)
        while random.random() < 0.35:
            tree.append(Cgroup(f"slice{len(parents)}", parent))
            parent = tree[-1].name
            parents.append(parent)
        tree.append(Cgroup(leaf, parent))
    return tree
