# SPDX-License-Identifier: GPL-2.0
"""What each rule is worth, as a table for the design document."""

import textwrap
from collections.abc import Sequence
from itertools import zip_longest

from mglru.errors import Error
from mglru.lab.runfile import Simulation
from mglru.simulate import trials
from mglru.simulate.program import Simulator
from mglru.simulate.trials import Score, Trial
from mglru.simulate.tuning import NOISE_NOTE

WIDTH = 80
GAP = "  "
# reStructuredText lets any column but the first run over several lines.
HEADER = ("Misses", "Without this rule", "Worst case", "Ratio", "Lose", "Gain")
SUMMARY, CASE = 1, 2
CASE_WIDTH = 22


def show(simulator: Simulator, corpus: Sequence[Trial], base: Simulation, points: int) -> int:
    rules = {name: text for name, text in simulator.rules.items() if name not in base.without}
    if not rules:
        raise Error("no rule is left to switch off")
    variants = [Simulation(without=[*base.without, r], constants=base.constants) for r in rules]
    with_all, *others = trials.run(simulator, corpus, [base, *variants], points)
    rows = [
        _row(f"{summary} (``{name}``)", corpus, scores, with_all)
        for (name, summary), scores in zip(rules.items(), others, strict=True)
    ]
    print(simple_table(rows))
    notes = [
        f"Misses is the geometric mean of {trials.title('misses', base)} without the rule to those "
        f"with it, over {len(corpus)} cases. Points a case: {points}.",
        NOISE_NOTE,
        *trials.caveats(corpus, with_all, *others),
    ]
    print(textwrap.fill(" ".join(notes), WIDTH, break_on_hyphens=False))
    return int(any(score.invalid for score in with_all))


def _row(
    rule: str, corpus: Sequence[Trial], without: Sequence[Score], base: Sequence[Score]
) -> list[str]:
    pairs = list(zip(without, base, strict=True))
    ratios = [score.over(default) for score, default in pairs]
    changes = [score.change(default) for score, default in pairs]
    # A kill that the rule would have prevented is the greatest loss.
    kills = [score.killed and not default.killed for score, default in pairs]
    worst = max(range(len(pairs)), key=lambda index: (kills[index], ratios[index] or 0))
    harmed = kills[worst] or (ratios[worst] or 0) > 1
    mean = trials.mean_ratio(ratios)
    return [
        f"{mean:.3f}" if mean else "none",
        rule,
        corpus[worst].name if harmed else "none",
        "OOM" if kills[worst] else f"{ratios[worst]:.2f}" if harmed else "",
        str(changes.count(1)),
        str(changes.count(-1)),
    ]


def simple_table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(HEADER, *rows, strict=True)]
    widths[CASE] = min(widths[CASE], CASE_WIDTH)
    rest = sum(widths) - widths[SUMMARY] + len(GAP) * (len(widths) - 1)
    widths[SUMMARY] = min(widths[SUMMARY], WIDTH - rest)
    border = ["=" * width for width in widths]
    lines = []
    for row in (border, HEADER, border, *rows, border):
        cells = [
            textwrap.wrap(cell, width, break_on_hyphens=False)
            for cell, width in zip(row, widths, strict=True)
        ]
        for parts in zip_longest(*cells, fillvalue=""):
            lines.append(GAP.join(map(str.ljust, parts, widths)).rstrip())
    return "\n".join(lines) + "\n"
