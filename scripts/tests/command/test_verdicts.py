# SPDX-License-Identifier: GPL-2.0
"""Nothing but a positive verdict counts as a pass."""

import threading

import pytest

from mglru import cli, console, emulator, guest
from mglru.errors import Error
from mglru.testing import command, host_suites, jobs, results
from mglru.testing.jobs import Job
from mglru.testing.results import Result
from mglru.testing.tap import Parser

VERDICT = "[    9.000000] mglru: exit status 0, taint {}\n"


@pytest.mark.parametrize(
    "line",
    [
        "WARNING: mm/vmscan.c:1 at shrink_node+0x1/0x2, CPU#0: kswapd0/40",
        "WARNING: possible circular locking dependency detected",
        "BUG: Bad page state in process fio  pfn:01234",
        "Oops: general protection fault: 0000 [#1] SMP",
        "INFO: task fio:80 blocked for more than 120 seconds.",
        "rcu: INFO: rcu_preempt self-detected stall on CPU",
        "watchdog: BUG: soft lockup - CPU#0 stuck for 22s! [kswapd0:40]",
    ],
)
def test_trouble_on_the_console_is_found(line):
    log = "[    1.000000] fine\n" * 200 + f"[    2.000000] {line}\n" + "[    3.000000] more\n" * 200
    assert console.warnings(log + VERDICT.format(0)) == (line,)
    assert line in console.excerpt(log)


def test_an_oom_kill_is_not_a_kernel_bug():
    log = (
        "[    2.0] fio invoked oom-killer\n[    2.1] Call Trace:\n[    2.2] Out of memory: Killed\n"
    )
    assert console.warnings(log + VERDICT.format(1 << 18)) == ()


@pytest.mark.parametrize(
    ("earlier", "oops", "byte", "stale"),
    [
        ("fine", "int3", "0f", True),
        ("fine", "int3", "cc", False),
        ("fine", "invalid opcode", "0f", False),
        ("WARNING: mm/vmscan.c:1", "int3", "0f", False),
    ],
)
def test_only_a_breakpoint_that_is_gone_is_the_emulators_fault(earlier, oops, byte, stale):
    lines = [earlier, f"Oops: {oops}: 0000 [#1] SMP", f"Code: 44 24 20 {byte} <1f> 44 00 00"]
    lines.append("Code: 00 0f 05 <48> 3d")
    assert console.stale_breakpoint("".join(f"[    1.0] {line}\n" for line in lines)) == stale


def test_a_silenced_warning_shows_in_the_taint():
    assert console.warnings(VERDICT.format(1 << 9)) == ("tainted by a warning",)


@pytest.fixture(scope="module")
def parser(real_base):
    return Parser(real_base.tree)


def outcomes(parsed):
    return [(result.name, result.status) for result in parsed]


def test_nested_ktap_on_a_console_gives_its_cases(parser):
    lines = ["KTAP version 1", "1..1", "    KTAP version 1", "    # Subtest: suite", "    1..3"]
    lines += [
        "    ok 1 a",
        "    # b: EXPECTATION FAILED",
        "    not ok 2 b",
        "    ok 3 c # SKIP why",
    ]
    parsed = parser.parse("".join(f"[    1.0] {x}\n" for x in [*lines, "not ok 1 suite"]), "run")
    assert outcomes(parsed) == [
        ("suite.a", "passed"),
        ("suite.b", "failed"),
        ("suite.c", "skipped"),
    ]
    assert "EXPECTATION FAILED" in parsed[1].detail
    assert parsed[2].detail == "why"


@pytest.mark.parametrize(
    "text", ["", "Segmentation fault", "TAP version 13\n1..0", "TAP version 13\n1..2\nok 1 a"]
)
def test_output_that_stops_short_fails(parser, text):
    assert outcomes(parser.parse(text, "run"))[-1] == ("run", "failed")


@pytest.mark.parametrize(
    ("verdict", "ending", "failed"),
    [
        ("ok", "true", []),
        ("not ok", "exit 1", ["loop"]),
        ("ok", "echo LeakSanitizer >&2; exit 23", ["clean exit"]),
    ],
)
def test_the_simulators_tests_must_also_end_cleanly(parser, tmp_path, verdict, ending, failed):
    program = tmp_path / "tests"
    program.write_text(f"#!/bin/sh\nprintf 'KTAP version 1\\n1..1\\n{verdict} 1 loop\\n'\n{ending}")
    program.chmod(0o755)
    found = host_suites.simulator_tests(parser, program)
    assert found[0].name == "loop"
    assert [result.name for result in found if result.status == "failed"] == failed


def test_vmtests_programs_are_judged_by_cases_and_by_exit_status(parser):
    text = "".join(
        f"-----\nrunning ./{program}\n-----\nTAP version 13\n1..1\nok 1 case\n[{verdict}]\n"
        for program, verdict in (("good", "PASS"), ("crashes", "FAIL"))
    )
    assert outcomes(parser.parse_vmtests(text)) == [
        ("good: case", "passed"),
        ("crashes: case", "passed"),
        ("crashes: exit status", "failed"),
    ]


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("  CHECK   ../mm/vmscan.c\n../mm/vmscan.c:1:2: warning: upstream's own", "passed"),
        ("  CHECK   ../mm/vmscan.c\n../mm/lru_gen/reclaim.c:1:2: warning: ours", "failed"),
        ("  CHECK   ../mm/vmscan.c\n../include/linux/fs.h:1:2: error: too many errors", "failed"),
        ("Makefile:1: C=2 specified, but sparse is not available or not up to date", "failed"),
    ],
)
def test_sparse_must_have_run_and_found_nothing_of_ours(output, status):
    assert host_suites.sparse_verdict(output).status == status


def test_jobs_fill_the_budget_and_keep_within_it():
    lock, pair, running, seen = threading.Lock(), threading.Barrier(2, timeout=60), [], []

    def job(cpus):
        def run():
            with lock:
                running.append(cpus)
                seen.append(sorted(running))
            if cpus == 1:
                pair.wait()
            with lock:
                running.remove(cpus)
            return []

        return Job("suite", "job", run, cpus)

    finished = list(jobs.run_all([job(1), job(4), job(2), job(1)], cpus=2))
    assert [item.results for item in finished] == [[]] * 4
    assert sorted(seen) == [[1], [1, 1], [2], [4]]


def broken():
    raise Error("it broke")


PASS = Result("a", "passed")
NO_MEMTIER = Result("b", "skipped", "memtier_benchmark is not installed")


@pytest.mark.parametrize(
    ("run", "options", "last_line"),
    [
        (lambda: [PASS, NO_MEMTIER], [], "1 passed, 0 failed, 1 skipped"),
        (lambda: [PASS, NO_MEMTIER], ["--no-skips"], "1 passed, 1 failed, 0 skipped"),
        (lambda: [PASS, Result("b", "skipped", "no swap")], [], "1 passed, 1 failed, 0 skipped"),
        (lambda: [Result("<&>", "failed", "\x1b[0m")], [], "0 passed, 1 failed, 0 skipped"),
        (list, [], "0 passed, 1 failed, 0 skipped"),
        (broken, [], "0 passed, 1 failed, 0 skipped"),
        (None, [], "0 passed, 1 failed, 0 skipped"),
    ],
    ids=["memtier", "no-skips", "other-skip", "failure", "no-test", "error", "no-job"],
)
def test_the_last_line_the_status_and_the_junit_file_agree(
    real_base, tmp_path, monkeypatch, capsys, run, options, last_line
):
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
    monkeypatch.setitem(command.SUITES, "kunit", lambda _: [Job("kunit", "job", run)] * bool(run))
    junit = tmp_path / "junit.xml"
    status = cli.main(["test", "KUnit", f"--source={real_base.tree}", f"--junit={junit}", *options])
    assert capsys.readouterr().out.splitlines()[-1] == last_line
    assert results.summary(results.read_junit(junit)) == last_line
    assert status == (0 if ", 0 failed" in last_line else 1)


STALE = "[    1.0] Oops: int3: 0000 [#1] SMP\n[    1.0] Code: 53 66 <90> e8\n"


@pytest.mark.parametrize(
    ("version", "accelerator", "threads"),
    [
        ("7.2.22", "tcg", 1),
        ("8.0.4", "tcg", 1),
        ("8.1.0", "tcg", 4),
        ("10.0.2", "tcg", 4),
        ("7.2.22", "kvm", 4),
    ],
)
def test_cpus_share_a_thread_where_qemu_runs_stale_code(monkeypatch, version, accelerator, threads):
    monkeypatch.setattr(emulator, "version", lambda: version)
    machine = guest.Machine(cpus=4, accelerator=accelerator)
    assert machine.host_threads == threads
    assert ("tcg,thread=single" in machine.qemu_options()) == (threads == 1)


@pytest.mark.parametrize(
    ("log", "accelerator", "blamed"),
    [
        (STALE, "tcg", "the emulator is at fault"),
        (STALE, "kvm", "the kernel reported: Oops: int3"),
        (STALE.replace("66", "cc"), "tcg", "the kernel reported: Oops: int3"),
    ],
)
def test_the_message_blames_the_emulator_for_its_own_fault(tmp_path, log, accelerator, blamed):
    (tmp_path / "console").write_text(log)
    outcome = guest.result(tmp_path, guest.Machine(accelerator=accelerator), "", False)
    assert outcome.failure.startswith(blamed)
