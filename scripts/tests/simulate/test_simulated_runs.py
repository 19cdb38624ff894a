# SPDX-License-Identifier: GPL-2.0
"""A saved simulation: what reports make of it, and that it never passes for a guest's run."""

import json

import pytest

from mglru.errors import Error
from mglru.lab import runfile, store
from mglru.lab.runfile import Host, Kernel, Point, Run
from mglru.lab.suite import Selection, snapshot
from mglru.series import figures

CASES = ("read-loop,anon-loop,read-twice", "--scale", "0.0625")
pytestmark = pytest.mark.usefixtures("stand_in")


@pytest.fixture
def simulated(simulate, stand_in, tmp_path):
    """Ours misses 1,000 times in each case, with seeds 1 and 2."""
    simulate(*CASES, "--points", 2, "--output", tmp_path / "simulated.json")
    return tmp_path / "simulated.json"


@pytest.fixture
def guest(tmp_path):
    """The same cases as bench describes them, with seeds 2 and 3."""
    cases = snapshot().cases([Selection("replay", CASES)], "quick")
    common = {"kernel": "k", "code": "c", "run": "guest", "seconds": 1}
    points = [
        Point(case=case.name, policy=policy, seed=seed, measured={"misses": count}, **common)
        for case, misses in zip(cases, (800, 1000, 1040), strict=True)
        for policy in ("upstream", "ours")
        for seed, count in ((2, misses), (3, 3 * misses))
    ]
    run = Run(
        id="guest",
        started="2026-01-01",
        command=["bench", "replay"],
        host=Host(cpu="Test CPU", cores=2, accelerator="tcg", tools={}),
        size="quick",
        seeds=[2, 3],
        policies={"upstream": "k", "ours": "k"},
        cases=cases,
        points=points,
        kernels={"k": Kernel(release="7.3.8", patched=True, config=[])},
    )
    runfile.save(run, tmp_path / "guest.json")
    return tmp_path / "guest.json"


def test_ratios_are_to_lru(mglru, simulated, row):
    report = mglru("report", simulated, "--only", "loops").out
    assert row(report, "read-loop")[:3] == ["1,000", "0.053", "18,750"]
    assert row(report, "geomean of 2")[:3] == ["0.053", "0.053", "1.000"]


def test_every_form_says_that_it_is_simulated(mglru, simulated, tmp_path):
    mail = mglru("report", simulated, "--mail").out
    titles = [line for line in mail.splitlines() if "is better" in line]
    assert titles
    assert all(title.startswith("simulated replay: ") for title in titles)
    mglru("report", simulated, "--html", tmp_path / "a.html", "--svg", tmp_path / "a.svg")
    page, plot = ((tmp_path / name).read_text() for name in ("a.html", "a.svg"))
    assert "simulated replay: misses" in plot
    assert "relative to LRU" in plot
    assert "<b>simulated</b>" in page
    assert not [word for word in ("boot", "Linux", "upstream", "Host") if word in mail + page]


def test_beside_a_guests_run_it_is_not_pooled_and_its_error_shows(mglru, simulated, guest, row):
    report = mglru("report", simulated, guest, "--metric", "misses").out
    real, rest = report.split("simulated replay: misses")
    model, errors = rest.split("The simulator's error")
    assert row(real, "read-loop")[:2] == ["1,600", "1,600"]
    assert row(model, "read-loop")[0] == "1,000"
    assert row(errors, "read-loop") == ["1", "800", "1,000", "+25.0%"]
    assert row(errors, "read-twice")[-1] == "-3.8%"
    assert (row(errors, "median of 3"), row(errors, "worst")) == (["3.8%"], ["25.0%"])
    assert (
        "simulat"
        not in mglru("report", simulated, guest, "--exclude", "simulated").out.split("Host:")[0]
    )


def test_a_changed_policy_is_recorded_and_kept_apart(mglru, simulate, guest, tmp_path, row):
    plain, changed = tmp_path / "plain.json", tmp_path / "changed.json"
    simulate(*CASES, "--output", plain)
    simulate(*CASES, "--points=2", "--without=Steady", "--constant=DEPTH=8", "--output", changed)
    settings = json.loads(changed.read_text())["simulation"]
    assert settings == {"without": ["steady"], "constants": {"depth": 8}}
    report = mglru("report", plain, changed, guest, "--metric", "misses").out
    before, after = report.split("simulated replay (without steady, depth=8): misses")
    assert row(before.split("simulated replay")[1], "read-loop")[0] == "1,000"
    assert row(after, "read-loop")[0] == "4,000"
    assert "error" not in report


def test_the_series_and_bench_take_nothing_from_it(mglru, simulated, guest):
    assert [run.id for run in figures.load([guest.parent]).runs] == ["guest"]
    with pytest.raises(Error, match="no simulated figures"):
        figures.load([simulated])
    assert list(store.saved_runs(guest.parent)) == [guest]
    errors = mglru("bench", "replay", *CASES, "--output", simulated, status=1).err
    assert "holds a simulated run" in errors


def test_a_file_that_holds_something_else_stays(simulate, simulated, guest, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("precious")
    for path, words, message in [
        (notes, [], "Invalid JSON"),
        (guest, [], "holds a run in guests"),
        (simulated, ["--without", "steady"], "other rules or constants"),
        (simulated, ["--memory", "3M"], "other cases or options"),
    ]:
        content = path.read_bytes()
        assert message in simulate(*CASES, "--points=2", *words, "--output", path, status=1).err
        assert path.read_bytes() == content


def test_more_points_extend_it(simulate, simulated):
    simulate(*CASES, "--points", 3, "--output", simulated)
    assert sorted(point.seed for point in runfile.load(simulated).points) == sorted([1, 2, 3] * 3)


def test_a_run_with_half_a_mark_is_refused(mglru, simulated):
    simulated.write_text(json.dumps(json.loads(simulated.read_text()) | {"simulation": None}))
    assert "simulation: goes with" in mglru("report", simulated, status=1).err
