# SPDX-License-Identifier: GPL-2.0
"""The report as one HTML page that loads nothing."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from html import escape

from mglru.lab import plots
from mglru.lab.heatmap import HeatMap
from mglru.lab.tables import Cell, Section, Table

HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Page reclaim policies compared</title>
<link rel="icon" href="data:,">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1b1b1b; background: white;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc; }
nav a { margin-right: 1rem; }
li { overflow-wrap: anywhere; }
img { max-width: 100%; }
summary { cursor: pointer; margin: .4rem 0; }
.scroll { overflow-x: auto; margin: 1rem 0; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
caption { text-align: left; font-weight: 600; padding-bottom: .3rem; }
th, td { padding: .15rem .55rem; text-align: right; white-space: nowrap; }
tr > :first-child { text-align: left; }
thead { border-bottom: 1px solid #888; }
tfoot { border-top: 1px solid #888; font-weight: 600; }
tbody tr:nth-child(even) { background: #f5f5f5; }
.good { color: #00694b; }
.bad { color: #b33a00; }
</style>
<h1>Page reclaim policies compared</h1>"""
GUESTS = """\
<p><b>classic</b> and <b>upstream</b> are the unpatched kernel with its multi-gen LRU off and on;
<b>ours</b> is the patched kernel. Figures are means, and <i>better</i> is the better of the two
peers. Geometric means are of ratios, to upstream unless the column says otherwise.
Intervals are Welch's.</p>"""
SIMULATED = """<p>Figures under a heading that says <b>simulated</b> come from a model that runs our
policy's source, not from a kernel. Their geometric means are of ratios to exact LRU.</p>"""


def render(
    sections: Sequence[Section],
    heat_maps: Sequence[HeatMap],
    errors: Sequence[Table],
    caveats: Sequence[str],
    method: Sequence[str],
) -> str:
    scenarios = list(dict.fromkeys(section.scenario for section in sections))
    links = (f'<a href="#s{i}">{escape(name)}</a>' for i, name in enumerate(scenarios))
    parts = [HEAD, *dict.fromkeys(SIMULATED if s.simulated else GUESTS for s in sections)]
    parts += [f'<nav>{" ".join(links)} <a href="#method">Method</a></nav>', _list(caveats)]
    for index, scenario in enumerate(scenarios):
        parts.append(f'<h2 id="s{index}">{escape(scenario)}</h2>')
        headline, *others = (section for section in sections if section.scenario == scenario)
        parts += _section(headline)
        for grid in heat_maps:
            if grid.name.startswith(f"{scenario}:"):
                parts += [_image(plots.heat_map(grid), grid.title), _table(grid.table)]
        for section in others:
            parts.append(f"<details><summary>{escape(section.title)}</summary>")
            parts += [*_section(section), "</details>"]
    if errors:
        parts += ["<h2>The simulator's error</h2>", *map(_table, errors)]
    parts += ['<h2 id="method">Method</h2>', _list(method), "</html>\n"]
    return "\n".join(parts)


def _section(section: Section) -> Iterator[str]:
    yield _image(plots.bars(section), section.title)
    yield from (_table(table) for table in section.tables)


def _image(svg: str, description: str) -> str:
    data = b64encode(svg.encode()).decode()
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{data}">'


def _list(items: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>"


def _rows(rows: Iterable[Sequence[Cell]]) -> str:
    def cells(row: Sequence[Cell]) -> str:
        return "".join(f'<td class="{cell.tone}">{escape(cell.text)}</td>' for cell in row)

    return "".join(f"<tr>{cells(row)}</tr>\n" for row in rows)


def _table(table: Table) -> str:
    header = "".join(f"<th>{escape(name)}</th>" for name in table.header)
    footer = f"<tfoot>{_rows(table.footer)}</tfoot>" if table.footer else ""
    return (
        f'<div class="scroll"><table><caption>{escape(table.title)}</caption>\n'
        f"<thead><tr>{header}</tr></thead>\n<tbody>{_rows(table.rows)}</tbody>{footer}</table></div>"
    )
