# SPDX-License-Identifier: GPL-2.0
"""Everything that a report shows, whatever it is then printed on."""

from collections.abc import Sequence
from dataclasses import dataclass

from mglru.lab import accuracy, notes, verdict_table
from mglru.lab.compare import Comparison, Result
from mglru.lab.heatmap import HeatMap, heat_maps
from mglru.lab.sweeps import Sweep, sweeps
from mglru.lab.tables import Section, Table, sections
from mglru.lab.verdict import Verdict, verdicts


@dataclass
class Chapter:
    """One scenario, on one clock and device."""

    scenario: str
    results: list[Result]
    sweeps: list[Sweep]
    sections: list[Section]
    heat_maps: list[HeatMap]

    @property
    def tables(self) -> list[Table]:
        tables = [table for sweep in self.sweeps for table in sweep.tables]
        tables += [table for section in self.sections for table in section.tables]
        return tables + [grid.table for grid in self.heat_maps]


@dataclass
class Contents:
    verdicts: list[Verdict]
    chapters: list[Chapter]
    simulator_errors: list[Table]
    caveats: list[str]
    method: list[str]

    @property
    def tables(self) -> list[Table]:
        tables = [verdict_table.table(verdict) for verdict in self.verdicts]
        tables += [table for chapter in self.chapters for table in chapter.tables]
        return tables + self.simulator_errors

    @property
    def notes(self) -> list[str]:
        return [*self.caveats, *self.method]


def gather(comparison: Comparison, metrics: Sequence[str]) -> Contents:
    """With the named metrics only, if there are any."""
    all_sections, all_sweeps = sections(comparison, metrics), sweeps(comparison, metrics)
    grids = [] if metrics else heat_maps(comparison)
    chapters = [
        Chapter(
            scenario,
            [result for result in comparison.results if result.scenario == scenario],
            [sweep for sweep in all_sweeps if sweep.first.scenario == scenario],
            [section for section in all_sections if section.scenario == scenario],
            [grid for grid in grids if grid.result.scenario == scenario],
        )
        for scenario in dict.fromkeys(section.scenario for section in all_sections)
    ]
    return Contents(
        verdicts(comparison, metrics),
        chapters,
        accuracy.tables(comparison, metrics),
        notes.caveats(comparison),
        notes.method(comparison),
    )
