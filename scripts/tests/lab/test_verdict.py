# SPDX-License-Identifier: GPL-2.0
"""The report's opening: every case's headline against both peers."""

import re

import pytest

from mglru.lab import runfile
from mglru.lab.runfile import POLICIES, SIMULATOR, Metric, Simulation

KILLED = {"measured": {"misses": 1, "oom_kills": 1}}
INVALID = {"measured": {}, "invalid": ["timed out"]}


def three(*figures):
    """Classic, upstream and ours. None leaves a policy out, and a list is several points."""
    return {
        policy: figure if isinstance(figure, list) else [figure]
        for policy, figure in zip(POLICIES, figures, strict=True)
        if figure is not None
    }


def order(report):
    verdict = report.partition("\n\n")[0]
    return re.findall(r"(?m)^(?:Losses|Ties|Wins|Not compared|demo:\S+)", verdict)


def rewrite(path, edit):
    run = runfile.load(path)
    edit(run)
    runfile.save(run, path)
    return path


def rename(path, scenario):
    def edit(run):
        for case in run.cases:
            case.scenario = case.argv[0] = scenario
        for point in run.points:
            point.case = point.case.replace("demo", scenario)

    return rewrite(path, edit)


def test_it_opens_the_report_with_the_worst_loss(make_run, mglru, row):
    cases = {"win": (200, 100, 50), "tie": (100, 300, 101), "bad": (100, 200, 110)}
    cases |= {"alone": (None, None, 5), "worst": (400, 100, 200)}
    _, report, _ = mglru("report", make_run({name: three(*f) for name, f in cases.items()}))
    assert report.startswith(
        "Verdict: against the better peer, ours loses 2, ties 1 and wins 1; 1 not compared\n"
    )
    assert order(report) == [
        *("Losses", "demo:worst", "demo:bad", "Ties", "demo:tie"),
        *("Wins", "demo:win", "Not compared", "demo:alone"),
    ]
    assert " ".join(row(report, "demo:worst")) == "misses 2.000 0.500 2.000 400 100 200 pages"


@pytest.mark.parametrize(
    ("figures", "heading", "ratios"),
    [
        ((0, 0, 0), "Ties", "1.000 1.000 1.000"),
        ((0, 10, 5), "Losses", "5/0 5/0 0.500"),
        ((10, 10, 0), "Wins", "0.000 0.000 0.000"),
        ((10, 10, KILLED), "Losses", "OOM - -"),
        ((10, 10, [5, KILLED]), "Losses", "OOM 0.500 0.500"),
        ((10, 10, INVALID), "Losses", "invalid - -"),
        ((KILLED, 10, 5), "Wins", "0.500 peer OOM 0.500"),
        ((KILLED, KILLED, 5), "Wins", "peer OOM peer OOM peer OOM"),
        ((KILLED, KILLED, KILLED), "Not compared", "- - -"),
        ((INVALID, 10, 20), "Losses", "2.000 - 2.000"),
        ((INVALID, INVALID, 20), "Not compared", "- - -"),
        ((10, 10, None), "Not compared", "- - -"),
        (([10, 10], [5, 35], [15, 15]), "Losses", "1.500 1.500 ? 0.750"),
    ],
)
def test_awkward_figures(make_run, mglru, row, tmp_path, figures, heading, ratios):
    run = make_run({"a": three(*figures)})
    _, report, _ = mglru("report", run)
    assert order(report) == [heading, "demo:a"]
    assert " ".join(row(report, "demo:a")).startswith(f"misses {ratios} ")
    other = rename(make_run({"b": three(1, 1, 1)}), "other")
    assert mglru("report", run, other, "--svg", tmp_path / "plot.svg")[0] == 0


def test_less_throughput_is_a_loss(make_run, mglru, row):
    def speeds(*figures):
        return three(*({"measured": {"misses": 1, "speed": speed}} for speed in figures))

    run = make_run(
        {"fast": speeds(100, 50, 200), "slow": speeds(100, 50, 80), "no": speeds(1, 1, 0)}
    )
    _, report, _ = mglru("report", run, "--metric", "speed")
    assert order(report) == ["Losses", "demo:no", "demo:slow", "Wins", "demo:fast"]
    assert row(report, "demo:slow")[:5] == ["speed", "^~", "0.800", "0.800", "1.600"]
    assert "^ higher is better. ~ emulated time" in report


def test_one_peer_is_named(make_run, mglru, row):
    _, report, _ = mglru("report", make_run({"a": three(None, 10, 5)}))
    assert report.startswith("Verdict: against upstream, ours loses 0, ties 0 and wins 1")
    assert row(report, "case")[:3] == ["headline", "/upstream", "upstream"]


def test_the_mean_spans_scenarios_with_one_headline(make_run, mglru, row):
    first = make_run({"a": three(100, 200, 25), "unsure": three(INVALID, 100, 1)})
    second = rename(make_run({"b": three(KILLED, 100, 100), "zero": three(1, 1, 0)}), "other")
    faults = Metric(name="faults", unit="pages", better="lower", kind="counter")
    figures = three(*({"measured": {"faults": count}} for count in (1, 1, 9)))
    third = make_run({"c": figures}, metrics=[faults])
    _, report, _ = mglru("report", first, second, third)
    assert row(report, "geomean, 2 of 4 cases") == ["misses", "0.500"]
    assert report.count("geomean, ") == 1


def test_a_narrow_verdict_stays_one_table(make_run, mglru):
    name = "a-case-with-a-name-that-leaves-no-room-for-figures"
    _, mail, _ = mglru("report", "--mail", make_run({name: three(10**9, 10**9, 10**8)}))
    lines = mail.partition("\n\n")[0].splitlines()
    assert max(map(len, lines)) <= 75
    assert lines[lines.index(f"demo:{name}") + 1].split() == ["misses", *["0.100"] * 3]


def test_several_scenarios_are_drawn_as_the_verdict(make_run, mglru, tmp_path):
    runs = make_run({"a": three(2, 4, 1)}), rename(make_run({"b": three(2, 4, 3)}), "other")
    assert mglru("report", *runs, "--svg", tmp_path / "plot.svg")[0] == 0
    plot = (tmp_path / "plot.svg").read_text()
    assert plot.index(">other:b<") < plot.index(">demo:a<")
    assert "misses: 1.50\N{MULTIPLICATION SIGN} worse" in plot
    assert "misses: 2.00\N{MULTIPLICATION SIGN} better" in plot


def test_the_page_has_the_verdict_first_and_the_notes_last(make_run, mglru, tmp_path):
    mglru("report", make_run({"a": three(INVALID, 4, 1)}), "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    marks = '<img alt="Verdict', "<figcaption>Verdict", '<img alt="demo', "timed out", "Host: "
    places = [page.index(mark) for mark in marks]
    assert places == sorted(places)


def test_a_simulation_has_a_verdict_of_its_own(make_run, mglru, row, tmp_path):
    def simulate(run):
        run.host.accelerator, run.simulation = SIMULATOR, Simulation()

    figures = {"a": {"ours": [{"measured": {"misses": 30, "lru_misses": 20}}]}}
    runs = make_run({"a": three(2, 4, 1)}), rewrite(make_run(figures), simulate)
    guests, model = mglru("report", *runs)[1].split("Simulated verdict: against exact LRU, ")
    assert order(guests) == ["Wins", "demo:a"]
    assert row(model, "demo:a") == ["misses", "1.500", "20", "30", "pages"]
    assert "--only simulated" in mglru("report", *runs, "--svg", tmp_path / "plot.svg")[2]
