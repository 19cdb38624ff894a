# SPDX-License-Identifier: GPL-2.0
"""Runs from before metrics could be unranked are reported as new ones would be."""

import re

import pytest

from mglru.lab import amendments, runfile
from mglru.lab.runfile import Metric
from mglru.lab.suite import Selection, snapshot


@pytest.fixture
def old_fairness(make_run):
    def run(cases, **units):
        figure = [{"measured": dict.fromkeys(units, 5)}]
        metrics = [Metric(name=n, unit=u, better="lower", kind="counter") for n, u in units.items()]
        path = make_run({c: {"upstream": figure, "ours": figure} for c in cases}, metrics=metrics)
        text = re.sub(r',\s*"ranked": true', "", path.read_text())
        path.write_text(text.replace("demo", "fairness"))
        return path

    return [
        run(["sizes"], worst_error="%", share_1="%"),
        run(["fio", "equal-32"], spread="% stddev/mean"),
    ]


def test_a_share_is_not_ranked(old_fairness, mglru, row):
    shares = mglru("report", *old_fairness)[1].partition("fairness: share_1 ")[2]
    assert shares.startswith("(% of all that was taken, not better either way)")
    assert row(shares, "sizes") == ["5", "5"]
    assert runfile.load(old_fairness[0]).cases[0].metrics[1].unit == "%"


def test_fairness_is_drawn_by_its_spread(old_fairness, mglru, tmp_path):
    mglru("report", *old_fairness, "--svg", tmp_path / "plot.svg")
    assert ">spread (% stddev/mean of pgsteal)<" in (tmp_path / "plot.svg").read_text()


def test_the_amendments_agree_with_the_scenarios():
    scenarios = "fairness", "neighbours"
    cases = snapshot().cases([Selection(name, ("all",)) for name in scenarios], "quick")
    metrics = [(case.scenario, metric) for case in cases for metric in case.metrics]
    assert [amendments.amended(case) for case in cases] == cases
    units = {(scenario, metric.name, metric.unit) for scenario, metric in metrics}
    assert {(*old[:2], new) for old, new in amendments.UNITS.items()} <= units
