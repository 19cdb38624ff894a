# SPDX-License-Identifier: GPL-2.0
"""Sweeps, and the table of rules."""

import pytest

from mglru.lab.runfile import Simulation
from mglru.simulate import build, rules
from mglru.simulate.program import Simulator
from mglru.simulate.trials import Trial


def test_a_sweep_is_relative_to_the_default(simulate, stand_in, row):
    output = simulate("loops", "--sweep", "depth=2,4,8", "--without", "harmful").out
    assert row(output, "case") == ["4", "(default)", "2", "ratio", "8", "ratio"]
    assert row(output, "read-loop") == ["800", "400", "0.500", "1,600", "2.000"]
    assert row(output, "geomean") == ["0.500", "2.000"]
    assert row(output, "cases that lose") == ["0", "3"]


def test_the_corpus_has_cases_mixes_both_ways_and_what_is_named(simulate, stand_in, row):
    words = ["--corpus", "--mixes=1", "--points=1", "--without=steady", "--stream=read:loop:1M"]
    output = simulate(*words).out
    for case in ("mixed-zipf", "anon-twice", "readers-4096k", "mix", "mix-1", "mix-1-one-cgroup"):
        assert row(output, case)[-1] == "2.000"


@pytest.fixture
def table(stand_in, capsys):
    corpus = [
        Trial(f"case-{name}", lambda point, name=name: f"load name={name} seed={point}")
        for name in "ab"
    ]
    assert rules.show(Simulator(stand_in), corpus, Simulation(), 2) == 0
    return capsys.readouterr().out


def test_each_rule_gets_its_mean_its_worst_case_and_its_counts(table):
    rows = [line.split() for line in table.splitlines() if line[:1].isdigit()]
    assert [[row[0], *row[-4:]] for row in rows] == [
        ["2.449", "case-b", "3.00", "2", "0"],
        ["0.800", "(``harmful``)", "none", "0", "2"],
        ["1.200", "case-a", "1.20", "0", "0"],
        ["1.000", "case-a", "OOM", "1", "0"],
    ]


def test_the_rules_form_a_simple_table_within_80_columns(table):
    assert max(map(len, table.splitlines())) <= 80
    border, *lines = table.split("\n\n")[0].splitlines()
    assert lines[1] == lines[-1] == border
    gaps = [column for column, character in enumerate(border) if character == " "]
    assert all(line.ljust(80)[column] == " " for line in lines for column in gaps)
    assert "can hold it" in " ".join(table.split())


def test_the_real_simulator_obeys_its_rules_and_constants(measured):
    simulator = Simulator(build.simulator())
    case = ("mixed-zipf", "--scale", "0.0625")
    default = measured(*case)
    same = [f"--constant={name}={known.value}" for name, known in simulator.constants.items()]
    assert measured(*case, *same) == default
    assert measured(*case, "--without", ",".join(simulator.rules)) != default
