# SPDX-License-Identifier: GPL-2.0
"""How far simulated misses are from a guest's, on the same cases and seeds."""

from collections.abc import Collection
from statistics import fmean, median

from mglru.lab.compare import Comparison, Result
from mglru.lab.tables import Cell, Table, number

METRIC = "misses"


def tables(comparison: Comparison, metrics: Collection[str] = ()) -> list[Table]:
    if metrics and METRIC not in metrics:
        return []
    # With a rule off or a constant changed, the simulator models no kernel that a guest ran.
    simulated = {
        result.case.identity: _misses_by_seed(result)
        for result in comparison.results
        if result.simulation and not result.simulation.changes
    }
    rows, errors = [], []
    for result in comparison.part(simulated=False).results:
        real, model = _misses_by_seed(result), simulated.get(result.case.identity, {})
        seeds = real.keys() & model.keys()
        if not any(real[seed] for seed in seeds):
            continue
        guest, simulator = (fmean(side[seed] for seed in seeds) for side in (real, model))
        errors.append(simulator / guest - 1)
        texts = [result.label, str(len(seeds)), number(guest), number(simulator)]
        rows.append([*map(Cell, texts), Cell(f"{errors[-1]:+.1%}")])
    if not rows:
        return []
    sizes = [abs(error) for error in errors]
    summary = {f"median of {len(sizes)}": median(sizes), "worst": max(sizes)}
    footer = [[*map(Cell, (name, "", "", "", f"{size:.1%}"))] for name, size in summary.items()]
    title = "The simulator's error: simulated misses of ours against a guest's (pages)"
    return [Table(title, ["case", "seeds", "guest", "simulated", "error"], rows, footer)]


def _misses_by_seed(result: Result) -> dict[int, float]:
    whole = [p for p in result.of("ours") if p.valid and not p.killed and METRIC in p.measured]
    return {
        seed: fmean(point.measured[METRIC] for point in whole if point.seed == seed)
        for seed in {point.seed for point in whole}
    }
