# SPDX-License-Identifier: GPL-2.0
"""What a report makes of the counted clock, and of sweeps over memory."""

import re
from xml.etree import ElementTree

import pytest

from mglru.lab import runfile
from mglru.lab.runfile import Metric
from mglru.series import figures

THROUGHPUT = Metric(name="throughput", unit="ops/s", better="higher", kind="time")
KILLED = {"measured": {"throughput": 1, "oom_kills": 1}}
MODEL = "are a model: one CPU at one instruction a nanosecond, with no caches and no contention"
TWO_CASES = {"a": {"upstream": [100], "ours": [200]}, "b": {"upstream": [100], "ours": [800]}}


@pytest.fixture
def counted(make_run):
    """As make_run, of throughputs. A case such as zipf@48M is part of a sweep."""

    def make(cases, device="nvme", *, swap="disk", metric=THROUGHPUT, options=(), **host):
        def point(figure):
            return figure if isinstance(figure, dict) else {"measured": {metric.name: figure}}

        points = {
            case: {policy: list(map(point, values)) for policy, values in policies.items()}
            for case, policies in cases.items()
        }
        path = make_run(points, metrics=[metric], options=options)
        run = runfile.load(path)
        run.host = run.host.model_copy(update=host)
        for case in run.cases:
            case.machine = case.machine._replace(device=device, swap=swap)
            if match := re.fullmatch(r"(.*)@(\d+)M", case.case):
                case.sweep, case.limit_mib = match[1], int(match[2])
        runfile.save(run, path)
        return path

    return make


def sweep(**curves):
    cases = {}
    for policy, curve in curves.items():
        for limit, figure in curve.items():
            cases.setdefault(f"zipf@{limit}M", {})[policy] = [figure]
    return cases


def words_of(svg):
    return " ".join(node.text for node in ElementTree.parse(svg).findall(".//{*}text"))


def test_counted_times_pool_across_runs_and_hosts(counted, mglru, row):
    here = counted({"a": {"upstream": [100], "ours": [100]}})
    there = counted({"a": {"ours": [300]}}, cpu="Other CPU", cores=64, accelerator="kvm")
    _, report, _ = mglru("report", here, there)
    assert row(report, "a") == ["100", "200", "2.000"]
    assert "emulated" not in report
    assert "one run only" not in report


def test_another_qemu_is_another_clock(counted, mglru, row):
    runs = counted({"a": {"ours": [100]}}), counted({"a": {"ours": [300]}}, tools={"QEMU": "9"})
    _, report, _ = mglru("report", *runs)
    assert (row(report, "a"), row(report, "a #2")) == (["100"], ["300"])


def test_clocks_and_devices_share_no_table_and_no_mean(counted, mglru):
    runs = [counted(TWO_CASES, device) for device in (None, "nvme", "cloud")]
    _, report, _ = mglru("report", *runs)
    means = re.findall(r"(?m)^geomean, (.*?)  .* 4.000$", report)
    assert means == ["2 cases", "2 cases on nvme", "2 cases on cloud"]
    assert re.findall(r"(?m)^(.*): throughput \(.*, (.*)\)", report) == [
        ("demo", "emulated time"),
        ("demo on nvme", "a model"),
        ("demo on cloud", "a model"),
    ]
    assert "#2" not in report
    assert "on nvme" not in mglru("report", *runs, "--only", "cloud")[1]
    assert "model" not in mglru("report", *runs, "--exclude", "counted")[1]


def test_a_patchs_table_has_no_mean_over_two_clocks(counted):
    runs = counted({"a": TWO_CASES["a"]}, None), counted({"b": TWO_CASES["b"]})
    assert "geomean" not in figures.tables(figures.load(runs), [])


def test_every_table_says_what_it_is_a_model_of(counted, mglru):
    cases = {f"zipf@{n}M": {"upstream": [n, n + 1], "ours": [2 * n, 2 * n + 1]} for n in (32, 64)}
    _, mail, _ = mglru("report", "--mail", counted(cases))
    blocks = [" ".join(block.split()) for block in mail.split("\n\n")]
    assert len(blocks) == 5
    assert all(f"{MODEL}; files and swap on a device of 80 us and 2 GB/s." in b for b in blocks)
    assert mail.isascii()


@pytest.mark.parametrize(
    ("device", "swap", "storage"),
    [
        ("cloud", "zram", "files on a device of 1 ms and 250 MB/s, and swap on zram."),
        ("cloud", "none", "files on a device of 1 ms and 250 MB/s."),
        ("tape", "disk", "files and swap on the device tape."),
    ],
)
def test_the_model_names_the_storage(counted, mglru, device, swap, storage):
    assert storage in " ".join(mglru("report", counted(TWO_CASES, device, swap=swap))[1].split())


@pytest.mark.parametrize("plot", ["bars", "sweep", "verdict", "heat map"])
def test_every_plot_says_what_it_is_a_model_of(counted, mglru, tmp_path, plot):
    square = {"measured": {"throughput": 1, "target_ms": 2, "p99_1t_9qps": 1, "served_1t_9qps": 9}}
    cases = {"sweep": sweep(ours={32: 1, 64: 2}), "heat map": {"a": {"ours": [square]}}}
    runs = [counted(cases.get(plot, TWO_CASES))]
    runs += [counted(TWO_CASES, None)] if plot == "verdict" else []
    assert mglru("report", *runs, "--svg", tmp_path / "plot.svg")[0] == 0
    assert MODEL in words_of(tmp_path / "plot.svg")


def test_the_memory_that_ours_needs_is_interpolated(counted, mglru, row):
    ours, classic = {40: 100, 80: 300, 160: 500}, {40: 100, 80: 200, 160: 400}
    run = counted(sweep(classic=classic, upstream={40: 200, 80: 400}, ours=ours))
    _, report, _ = mglru("report", run)
    assert " ".join(row(report, "classic, 40 MiB")) == "100 40 MiB the same"
    assert " ".join(row(report, "classic, 80 MiB")) == "200 60 MiB 25% less"
    assert " ".join(row(report, "upstream, 80 MiB")) == "400 120 MiB 50% more"
    assert " ".join(row(report, "classic, geomean of 3/3")) == "17% less"


@pytest.mark.parametrize(
    ("upstream", "ours", "answer"),
    [
        ((10, 20, 30), (100, 200, 300), "at most 40 MiB no overlap; over 50% less"),
        ((100, 200, 300), (10, 20, 30), "over 160 MiB no overlap; over 100% more"),
        ((100, 101, 102), (100, 200, 300), "- peer's curve is flat"),
        # A curve that has levelled off just under the peer's.
        ((100, 200, 201), (100, 199, 199), "80 MiB the same"),
        # A lucky point does not count, nor does one below a kill.
        ((100, 200, 300), (250, 100, 300), "120 MiB 50% more"),
        ((100, 200, 300), (250, KILLED, 300), "at most 160 MiB no overlap"),
        ((100, 200, 300), (KILLED,) * 3, "over 160 MiB no overlap; over 100% more"),
    ],
)
def test_awkward_curves(counted, mglru, row, tmp_path, upstream, ours, answer):
    curves = (dict(zip((40, 80, 160), curve, strict=True)) for curve in (upstream, ours))
    run = counted(sweep(upstream=next(curves), ours=next(curves)))
    _, mail, _ = mglru("report", run, "--mail", "--svg", tmp_path / "plot.svg")
    assert " ".join(row(mail, "upstream, 80 MiB")[1:]) == answer
    assert ("OOM" in words_of(tmp_path / "plot.svg")) == (KILLED in ours)


def test_a_sweep_of_misses_needs_fewer(counted, mglru, row):
    misses = Metric(name="misses", unit="pages", better="lower", kind="counter")
    run = counted(sweep(upstream={40: 400, 80: 200}, ours={40: 300, 80: 100}), metric=misses)
    assert " ".join(row(mglru("report", run)[1], "upstream, 80 MiB")) == "200 60 MiB 25% less"


def test_other_work_is_another_curve(counted, mglru):
    def run(limits, *options, device="nvme"):
        curve = {limit: limit for limit in limits}
        return counted(sweep(upstream=curve, ours=curve), device, options=options)

    runs = [run([8], "--limits", "8M"), run([16], "--limits=16M")]
    runs += [run([32, 64], "--size", "full"), run([128, 256], device="cloud")]
    assert mglru("report", *runs)[1].count("the memory that ours needs") == 3


def test_a_sweep_is_drawn_against_memory(counted, mglru, tmp_path):
    run = counted(sweep(upstream={40: 1, 80: 2}, ours={40: 2, 80: 3}))
    mglru("report", run, "--svg", tmp_path / "plot.svg", "--html", tmp_path / "page.html")
    words = words_of(tmp_path / "plot.svg")
    assert all(w in words for w in ("memory limit (MiB)", "throughput (ops/s)", "upstream ours"))
    page = (tmp_path / "page.html").read_text()
    assert '<img alt="demo:zipf on nvme: throughput against memory"' in page
    assert "<figcaption>demo:zipf on nvme: the memory that ours needs" in page
