# SPDX-License-Identifier: GPL-2.0
"""How a run is judged, on made-up counters, and that damaged data is noticed."""

import os
from argparse import Namespace

import pytest

from harness import counters, fio, listing, verdict
from harness.model import MIB, Case, Failure, Machine, Metric, Skip, WrongData


@pytest.fixture
def judge(monkeypatch, capsys):
    """Runs a case that moves the given counters and then does what body does."""
    state = dict.fromkeys(("oom_kill", "pgsteal_anon", "pgsteal_file", "evicted"), 0)
    monkeypatch.setattr(counters, "vmstat", state.copy)
    monkeypatch.setattr(listing, "engine_evictions", lambda: state["evicted"])
    monkeypatch.setattr(verdict, "check_machine", lambda _machine: None)

    def run(body, expect_engine=False, **events):
        def whole(run):
            for name, count in events.items():
                state[name] += count
            body(run)

        case = Case("c", whole, Machine(), (Metric("misses", "pages"),))
        status = verdict.run_case(1, "s.c", case, Namespace(expect_engine=expect_engine))
        return status, capsys.readouterr().out

    return run


def measure(run):
    run.measure("misses", 7)


def raising(error):
    def body(_run):
        raise error

    return body


def test_a_good_run(judge):
    output = "# measured: misses 7\n# measured: oom_kills 0\nok 1 s.c\n"
    assert judge(measure, pgsteal_file=9) == (0, output)


@pytest.mark.parametrize(
    ("body", "events", "message"),
    [
        (measure, {}, "# invalid: no memory pressure"),
        (lambda _run: None, {"pgsteal_anon": 9}, "# invalid: misses was not measured"),
        (raising(WrongData("page 3")), {"oom_kill": 1}, "# invalid: wrong data: page 3"),
        (raising(Failure("broke\nok 1")), {"pgsteal_anon": 9}, "# error: broke\n# ok 1\n"),
    ],
)
def test_bad_runs(judge, body, events, message):
    status, output = judge(body, **events)
    assert status == 1
    assert message in output
    assert output.endswith("not ok 1 s.c\n")


def test_an_oom_kill_is_a_result_unless_the_engine_is_on_test(judge):
    status, output = judge(raising(Failure("killed")), oom_kill=1)
    assert status == 0
    assert "# measured: oom_kills 1\n" in output
    assert judge(raising(Failure("killed")), expect_engine=True, oom_kill=1)[0] == 1


def test_reclaim_must_go_through_the_engine(judge):
    assert judge(measure, expect_engine=True, pgsteal_file=100, evicted=100)[0] == 0
    assert judge(measure, expect_engine=True, pgsteal_file=100, evicted=50)[0] == 1


def test_a_skip_says_why(judge):
    assert judge(raising(Skip("needs swap"))) == (4, "ok 1 s.c # SKIP needs swap\n")


def test_knobs_are_restored_after_a_failure(judge, tmp_path):
    knob = tmp_path / "enabled"
    knob.write_text("always [madvise] never\n")

    def body(run):
        run.set_knob(str(knob), "never")
        raise Failure(knob.read_text())

    assert "# error: never\n" in judge(body)[1]
    assert knob.read_text() == "madvise"


def test_one_changed_byte_in_a_file_is_found(tmp_path):
    with open(tmp_path / "data", "w+b") as file:
        fio.fill(file.fileno(), 2 * MIB)
        fio.check(file.fileno(), 2 * MIB)
        os.pwrite(file.fileno(), b"!", MIB + 5000)
        with pytest.raises(WrongData, match="MiB 1 "):
            fio.check(file.fileno(), 2 * MIB)
