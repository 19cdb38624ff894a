# SPDX-License-Identifier: GPL-2.0
"""The report as one HTML page that loads nothing."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from html import escape
from itertools import starmap

from mglru.lab import plots, sweep_plot, verdict_plot, verdict_table
from mglru.lab.canvas import NARROW, WIDE
from mglru.lab.compare import Result
from mglru.lab.contents import Chapter, Contents
from mglru.lab.tables import Cell, Table
from mglru.lab.text import printable

HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Page reclaim policies compared</title>
<link rel="icon" href="data:,">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1b1b1b; background: white;
       max-width: 68rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; line-height: 1.2; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc; }
nav { display: flex; flex-wrap: wrap; gap: 0 1rem; }
li { overflow-wrap: anywhere; }
picture img { display: block; max-width: 100%; margin-top: 1.5rem; }
summary { cursor: pointer; margin: .4rem 0; }
details details { margin-left: 1rem; }
pre { background: #f5f5f5; padding: .5rem; max-height: 30rem; overflow: auto; font-size: 13px; }
.scroll { overflow-x: auto;
  /* A shadow at the right edge, which the end of the content covers, shows that there is more. */
  background: linear-gradient(white, white) right / 1rem 100% no-repeat local,
              linear-gradient(to left, #0004, #0000) right / .6rem 100% no-repeat scroll; }
figure { margin: 1rem 0; }
figure p { margin: .3rem 0; max-width: 51rem; font-size: 13px; color: #444; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
figcaption { font-size: 14px; font-weight: 600; padding-bottom: .3rem; }
th, td { padding: .15rem .55rem; text-align: right; white-space: nowrap; }
tr > :first-child, .words { text-align: left; }
wbr { display: none; }
td.words:last-child { white-space: normal; min-width: 6.5rem; }
thead { border-bottom: 1px solid #888; }
tfoot { border-top: 1px solid #888; font-weight: 600; }
tbody tr:nth-child(even) { background: #f5f5f5; }
tbody tr.group { background: #e4e4e4; }
.good { color: #00694b; }
.bad { color: #b33a00; }
@media (max-width: 36rem) {
  table { font-size: 13px; }
  wbr { display: inline; }
  th, td { padding: .15rem .35rem; }
  td:first-child { white-space: normal; min-width: 7.5rem; }
}
</style>
<h1>Page reclaim policies compared</h1>"""
GUESTS = """\
<p><b>classic</b> and <b>upstream</b> are the unpatched kernel with its multi-gen LRU off and on;
<b>ours</b> is the patched kernel. Figures are means, and <i>better</i> is the better of the two
peers. A geometric mean under a policy's name is of its ratios to upstream.</p>"""
SIMULATED = """<p>Figures under a heading that says <b>simulated</b> come from a model that runs our
policy's source, not from a kernel. Their geometric means are of ratios to exact LRU.</p>"""


def render(contents: Contents) -> str:
    chapters = {f"s{index}": chapter for index, chapter in enumerate(contents.chapters)}
    links = {"verdict": "Verdict"} | {key: c.scenario for key, c in chapters.items()}
    anchors = (f'<a href="#{key}">{escape(name)}</a>' for key, name in links.items())
    parts = [HEAD, f'<nav>{" ".join(anchors)} <a href="#notes">Notes</a></nav>']
    parts.append('<h2 id="verdict">Verdict</h2>')
    for verdict in contents.verdicts:
        parts.append(SIMULATED if verdict.simulated else GUESTS)
        if len(verdict.having("open")) < len(verdict.standings):
            parts.append(_picture(partial(verdict_plot.draw, verdict), verdict.title))
        parts.append(_table(verdict_table.table(verdict)))
    for key, chapter in chapters.items():
        parts += [f'<h2 id="{key}">{escape(chapter.scenario)}</h2>', *_chapter(chapter)]
    if contents.simulator_errors:
        parts += ["<h2>The simulator's error</h2>", *map(_table, contents.simulator_errors)]
    parts += ['<h2 id="notes">Notes</h2>', _list(contents.caveats)]
    parts += ["<h3>Method</h3>", _list(contents.method), "</html>\n"]
    return "\n".join(parts)


def _chapter(chapter: Chapter) -> Iterator[str]:
    for sweep in chapter.sweeps:
        yield _picture(partial(sweep_plot.draw, [sweep]), sweep.title)
        yield from map(_table, sweep.tables)
    leading = [section for section in chapter.sections if section.headlines] or chapter.sections[:1]
    for section in leading:
        yield _picture(partial(plots.bars, section), section.title)
        yield from map(_table, section.tables)
    for grid in chapter.heat_maps:
        yield _picture(partial(plots.heat_map, grid), grid.title)
        yield _table(grid.table)
    for section in chapter.sections[len(leading) :]:
        # Drawing takes most of the report's time, so these have no second plot for a phone.
        plot = f'<div class="scroll">{_image(plots.bars(section), section.title)}</div>'
        yield _collapsed(section.title, [plot, *map(_table, section.tables)])
    if outputs := [block for result in chapter.results for block in _outputs(result)]:
        yield _collapsed("What the program printed", outputs)


def _outputs(result: Result) -> Iterator[str]:
    for point in result.points:
        if point.output:
            printed = "\n".join(printable(line.expandtabs()) for line in point.output)
            title = f"{result.label}: {point.policy}, seed {point.seed}"
            title += ", invalid" if point.invalid else ""
            yield _collapsed(title, [f"<pre>\n{escape(printed)}</pre>"])


def _collapsed(title: str, parts: Iterable[str]) -> str:
    return "\n".join([f"<details><summary>{escape(title)}</summary>", *parts, "</details>"])


def _data_url(svg: str) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"


def _image(svg: str, description: str) -> str:
    return f'<img alt="{escape(description)}" src="{_data_url(svg)}">'


def _picture(draw: Callable[[float], str], description: str) -> str:
    narrow = f'<source media="(max-width: 36rem)" srcset="{_data_url(draw(NARROW))}">'
    return f"<picture>{narrow}{_image(draw(WIDE), description)}</picture>"


def _list(items: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>"


def _row(table: Table, cells: Iterable[Cell], tag: str = "td") -> str:
    def element(column: int, cell: Cell) -> str:
        classes = f"{cell.tone} {'words' if column in table.left_aligned else ''}".strip()
        attribute = f' class="{classes}"' if classes else ""
        # On a phone, a case's name goes under its scenario's.
        words = escape(cell.text) if column else escape(cell.text).replace(":", ":<wbr>", 1)
        return f"<{tag}{attribute}>{words}</{tag}>"

    return f"<tr>{''.join(starmap(element, enumerate(cells)))}</tr>\n"


def _table(table: Table) -> str:
    body = ""
    for index, row in enumerate(table.rows):
        if heading := table.headings.get(index):
            body += f'<tr class="group"><th colspan="{len(row)}">{escape(heading)}</th></tr>\n'
        body += _row(table, row)
    footer = "".join(_row(table, row) for row in table.footer)
    remarks = "".join(f"<p>{escape(remark)}</p>" for remark in table.remarks)
    # A table's own caption would be as wide as the table, and scroll out of sight with it.
    return (
        f'<figure><figcaption>{escape(table.title)}</figcaption><div class="scroll"><table>\n'
        f"<thead>{_row(table, map(Cell, table.header), 'th')}</thead>\n<tbody>{body}</tbody>"
        f"{f'<tfoot>{footer}</tfoot>' if footer else ''}</table></div>{remarks}</figure>"
    )
