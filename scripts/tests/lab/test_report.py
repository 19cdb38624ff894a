# SPDX-License-Identifier: GPL-2.0
import base64
import re
from xml.etree import ElementTree

import pytest

from mglru.lab.runfile import Metric

TWO_CASES = {
    "a": {"classic": [800], "upstream": [1000], "ours": [400]},
    "b": {"classic": [250], "upstream": [100], "ours": [90]},
}


def point(misses, **more):
    return {"measured": {"misses": misses, **more}}


def svg_texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_ratios_and_their_geometric_means(make_run, mglru, row):
    _, report, _ = mglru("report", make_run(TWO_CASES))
    assert row(report, "a") == ["800", "1,000", "400", "0.400", "0.500", "-"]
    assert row(report, "b") == ["250", "100", "90", "0.900", "0.900", "-"]
    assert row(report, "geomean of 2") == ["1.414", "1.000", "0.600", "0.600", "0.671", "-"]
    assert row(report, "worst") == ["0.900", "0.900"]


def test_the_better_peer_is_the_faster_one_for_throughput(make_run, mglru, row):
    speeds = {"classic": 200, "upstream": 100, "ours": 300}
    run = make_run({"a": {policy: [point(1, speed=s)] for policy, s in speeds.items()}})
    assert row(mglru("report", run, "--metric", "speed")[1], "a")[-2:] == ["3.000", "1.500"]


def test_the_optimum_stands_beside_the_misses(make_run, mglru, row):
    run = make_run({"a": {"ours": [point(50, optimal_misses=20), point(70, optimal_misses=30)]}})
    assert row(mglru("report", run)[1], "a") == ["60", "25"]


def test_an_invalid_point_is_named_and_not_averaged(make_run, mglru, row):
    bad = point(1) | {"invalid": ["no memory pressure"]}
    run = make_run({"a": {"upstream": [100, bad], "ours": [bad, bad]}})
    _, report, _ = mglru("report", run)
    assert row(report, "a")[:3] == ["100", "invalid", "-"]
    assert "upstream, seed 2, is invalid and left out: no memory pressure" in report


def test_a_case_that_runs_until_the_kill_gets_its_ratios(make_run, mglru, row):
    def killed_after(seconds):
        return [{"measured": {"time_to_kill": seconds, "oom_kills": 1}}]

    metric = Metric(name="time_to_kill", unit="s", better="lower", kind="time")
    run = make_run({"a": {"upstream": killed_after(4), "ours": killed_after(5)}}, metrics=[metric])
    assert row(mglru("report", run)[1], "a") == ["4", "5", "1.250"]
    assert "OOM" not in mglru("report", run)[1]


def test_an_oom_kill_is_shown_and_flatters_nobody(make_run, mglru, row):
    killed = point(5, oom_kills=1)
    run = make_run({"a": {"upstream": [100, killed], "ours": [killed, killed]}})
    _, report, _ = mglru("report", run)
    assert row(report, "a")[:7] == ["100", "OOM", "1/2", "5", "OOM", "2/2", "-"]
    assert "ours had an OOM kill in 2 of 2 points" in report


def test_the_geometric_mean_counts_only_complete_cases(make_run, mglru, row):
    run = make_run(TWO_CASES | {"c": {"classic": [1], "upstream": [1000]}})
    assert row(mglru("report", run)[1], "geomean of 2/3")[0] == "1.414"


@pytest.mark.parametrize(("accelerator", "second"), [("tcg", "misses"), ("kvm", "p99")])
def test_the_claim_leads_and_other_emulated_times_come_last(make_run, mglru, accelerator, second):
    metrics = [
        Metric(name="speed", unit="ops/s", better="higher", kind="time"),
        Metric(name="p99", unit="ms", better="lower", kind="time"),
        Metric(name="misses", unit="pages", better="lower", kind="counter"),
    ]
    figures = {"a": {"ours": [point(1, speed=2, p99=3)]}}
    _, report, _ = mglru("report", make_run(figures, accelerator=accelerator, metrics=metrics))
    assert re.findall(r"(?m)^demo: (\w+) ", report)[:2] == ["speed", second]
    assert ("higher is better, emulated time" in report) == (accelerator == "tcg")


def test_counters_are_compared_across_runs_and_times_are_not(make_run, mglru, row):
    peers = make_run({"a": {peer: [point(100, speed=7)] for peer in ("classic", "upstream")}})
    ours = make_run({"a": {"ours": [point(50, speed=9)]}})
    assert row(mglru("report", peers, ours)[1], "a")[:4] == ["100", "100", "50", "0.500"]
    speeds = mglru("report", peers, ours, "--metric", "speed")[1]
    assert row(speeds, "a") == ["7", "7", "-", "-", "-"]


def test_two_builds_are_not_pooled(make_run, mglru, row):
    old, new = (make_run({"a": {"ours": [n]}}, build=f"build{n}") for n in (100, 50))
    _, report, _ = mglru("report", new, old)
    assert row(report, "a")[0] == "50"
    assert "only the latest build of ours" in report


@pytest.mark.parametrize("other", [{"options": ["--memory", "8"]}, {"accelerator": "kvm"}])
def test_other_work_gets_a_row_of_its_own(make_run, mglru, row, other):
    runs = make_run({"a": {"ours": [100]}}), make_run({"a": {"ours": [50]}}, **other)
    _, report, _ = mglru("report", *runs)
    assert (row(report, "a")[0], row(report, "a #2")[0]) == ("100", "50")


def test_choosing_cases(make_run, mglru):
    run = make_run(TWO_CASES)
    for choice in (["--only", "demo:A"], ["--exclude", "b"]):
        assert re.findall(r"^[ab] ", mglru("report", run, *choice)[1], re.MULTILINE) == ["a "]
    assert "no case matches 'z'" in mglru("report", run, "--only", "z")[2]
    assert "no metric 'z'" in mglru("report", run, "--metric", "z")[2]


def test_a_mail_is_narrow_and_loses_no_column(make_run, mglru):
    figures = {policy: [point(123_456_789, optimal_misses=4242)] for policy in TWO_CASES["a"]}
    _, mail, _ = mglru("report", "--mail", make_run({"a-case-with-a-long-name": figures}))
    assert max(map(len, mail.splitlines())) <= 75
    assert mail.isascii()
    assert mail.partition("demo: misses")[2].count("123,456,789") == 3
    assert "4,242" in mail


def test_the_page_loads_nothing_and_keeps_text_as_text(make_run, mglru, tmp_path):
    name = "<script>$\\x$&"
    run = make_run({name: {"ours": [1234]}, "b": {"ours": [{"measured": {}, "invalid": [name]}]}})
    assert mglru("report", run, "--html", tmp_path / "page.html")[0] == 0
    page = (tmp_path / "page.html").read_text()
    assert "<script" not in page
    assert "1,234" in page
    assert not re.search(r'(src|srcset|href)="(?!data:|#)', page)
    wide, narrow = re.findall(r"base64,([^\"]*)", page)
    assert name in svg_texts(base64.b64decode(wide))
    assert name in svg_texts(base64.b64decode(narrow))


def test_control_characters_do_not_reach_the_terminal(make_run, mglru):
    run = make_run({"\x1b[2J": {"ours": [{"measured": {}, "invalid": ["\x1b[2J"]}]}})
    _, report, _ = mglru("report", run)
    assert "[2J" in report
    assert "\x1b" not in report


def test_one_plot_as_svg(make_run, mglru, tmp_path):
    assert mglru("report", make_run(TWO_CASES), "--svg", tmp_path / "plot.svg")[0] == 0
    texts = svg_texts((tmp_path / "plot.svg").read_text())
    assert {"a", "b", "ours", "1,000", "misses relative to upstream (labels: pages)"} <= set(texts)


def test_a_run_is_never_overwritten_by_its_report(make_run, mglru):
    run = make_run(TWO_CASES)
    before = run.read_bytes()
    assert mglru("report", run, "--html", run)[0] == 1
    assert run.read_bytes() == before


def test_the_heat_map_judges_each_square(make_run, mglru, row, tmp_path):
    measured = {"target_ms": 2}
    for load, (p99, served) in {10: (2, 10), 20: (3, 18), 30: (3.1, 30), 40: (1, 35)}.items():
        measured |= {f"p99_4t_{load}qps": p99, f"served_4t_{load}qps": served}
    run = make_run({"a": {"ours": [point(1, **measured)]}})
    assert row(mglru("report", run)[1], "4, ours") == ["2", "3", "~", "3.10", "!", "1", "x"]
    mglru("report", run, "--svg", tmp_path / "map.svg")
    assert {"3.10", "load not served"} <= set(svg_texts((tmp_path / "map.svg").read_text()))


@pytest.fixture
def two_units(make_run):
    def run(case, unit):
        metrics = [Metric(name="stall", unit=unit, better="lower", kind="counter")]
        return make_run({case: {"ours": [{"measured": {"stall": 5}}]}}, metrics=metrics)

    return run("timed", "us"), run("counted", "instructions")


def test_one_plot_of_two_units_is_refused(two_units, mglru, tmp_path):
    words = "report", *two_units, "--metric", "stall", "--svg", tmp_path / "plot.svg"
    status, _, errors = mglru(*words)
    assert status == 1
    assert "stall is in us and instructions" in errors
    assert not (tmp_path / "plot.svg").exists()
    assert mglru(*words, "--only", "timed")[0] == 0


def test_one_name_in_two_units_gets_two_tables(two_units, mglru):
    _, report, _ = mglru("report", *two_units)
    found = re.findall(r"(?m)(?<=^demo: stall \()\w+|^timed|^counted", report)
    assert sorted(zip(found[::2], found[1::2], strict=False)) == [
        ("instructions", "counted"),
        ("us", "timed"),
    ]


def test_a_figure_without_a_direction_gets_no_ratio(make_run, mglru, row):
    share = Metric(name="misses", unit="%", better="lower", kind="counter", ranked=False)
    run = make_run({"a": {"upstream": [10, 10], "ours": [20, 20]}}, metrics=[share])
    _, report, _ = mglru("report", run)
    assert row(report, "a") == ["10", "20"]
    assert "(%, not better either way)" in report
    assert "interval" not in report
    assert "no case has a ranked figure" in report


def test_a_programs_output_is_folded_away_and_stays_text(make_run, mglru, tmp_path):
    run = make_run({"a": {"ours": [point(1) | {"output": ["</pre><script>", "a\tb\x1b"]}]}})
    mglru("report", run, "--html", tmp_path / "page.html")
    assert (
        "<details><summary>a: ours, seed 1</summary>\n"
        "<pre>\n&lt;/pre&gt;&lt;script&gt;\na       b </pre>"
    ) in (tmp_path / "page.html").read_text()
