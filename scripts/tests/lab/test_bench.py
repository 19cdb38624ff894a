# SPDX-License-Identifier: GPL-2.0
import shutil
import subprocess

import pytest

from mglru import host
from mglru.errors import Error
from mglru.lab import rig, runfile, store, suite

CASE = "replay:read-zipf"
PEERS = ("--policies", "classic,upstream")
OURS = ("--policies", "ours")


def policies(lab):
    return [boot["policy"] for boot in lab.boots]


def test_policies_take_turns_and_share_each_seed(lab):
    assert lab.bench(CASE, "--points", 2, "--seed", 7)[0] == 0
    assert policies(lab) == ["classic", "upstream", "ours", "upstream", "ours", "classic"]
    assert [boot["argv"][:4] for boot in lab.boots] == [
        ["replay", "read-zipf", "--seed", seed] for seed in "777888"
    ]
    assert all(boot["argv"].count("--seed") == 1 for boot in lab.boots)


def test_the_run_records_how_it_was_made(lab, row):
    _, report, progress = lab.bench(CASE)
    (run,) = lab.runs()
    assert run.kernels[run.policies["ours"]].config == ["CONFIG_LRU_GEN=y", "CONFIG_NR_CPUS=8"]
    assert (run.host.accelerator, run.seeds) == ("tcg", [1])
    assert run.points[0].versions == {"fio": "3.33"}
    assert "scenarios/replay.py" in run.code[run.points[0].code]
    assert row(report, "read-zipf")[:5] == ["900", "1,000", "600", "0.600", "0.667"]
    assert "1/3 points, about 0:00:00 left" in progress


def test_peers_alone_do_not_build_the_patched_kernel(lab):
    lab.bench(CASE, *PEERS)
    assert set(lab.builds) == {"stock"}


def test_options_go_to_the_scenario_before_them(lab):
    lab.bench(CASE, "--swappiness", "100", *OURS, "replay:anon-gauss", "--cpus", "2")
    first, second = lab.boots
    assert first["argv"][-2:] == ["--swappiness", "100"]
    assert "--swappiness" not in second["argv"]
    assert (first["machine"].cpus, second["machine"].cpus) == (1, 2)


@pytest.mark.parametrize(("cores", "cpus", "built_for"), [(2, 8, 8), (64, 8, 8), (64, 64, 256)])
def test_a_guest_may_have_the_hosts_cpus(lab, monkeypatch, cores, cpus, built_for):
    monkeypatch.setattr(host, "cpus", lambda: cores)
    assert lab.bench(CASE, "--cpus", cpus)[0] == 0
    assert {boot["machine"].cpus for boot in lab.boots} == {cpus}
    kernels = lab.runs()[0].kernels.values()
    assert {kernel.config[-1] for kernel in kernels} == {f"CONFIG_NR_CPUS={built_for}"}


@pytest.mark.parametrize(
    ("cores", "cpus", "message"),
    [
        (2, 9, "1 to 8 CPUs"),
        (64, 65, "1 to 64 CPUs"),
        (384, 256, "1 to 255 CPUs"),
        (64, 17, "CONFIG_NR_CPUS of bzImage is too low"),
    ],
)
def test_more_cpus_than_the_host_or_the_kernel_takes(lab, monkeypatch, cores, cpus, message):
    monkeypatch.setattr(host, "cpus", lambda: cores)
    lab.options = {"NR_CPUS": "16"}
    assert message in lab.bench(CASE, "--cpus", cpus)[2]
    assert not lab.boots


def test_a_scenario_option_that_bench_also_has(lab):
    lab.bench("compile", "--set", "jobs=7", "--jobs", 2, *OURS)
    assert lab.boots[0]["argv"][-2:] == ["--jobs", "7"]


def test_one_case_with_two_settings(lab):
    lab.bench(CASE, CASE, "--memory", "32M", *OURS)
    assert [case.case for case in lab.runs()[0].cases] == ["read-zipf", "read-zipf --memory 32"]


def test_a_command_keeps_its_words(lab):
    command = ["echo", "--points", "a b", "--seed", "replay", "--", "$(x)"]
    assert lab.bench(*OURS, "--memory", "64M", "--", *command)[0] == 0
    (boot,) = lab.boots
    assert boot["argv"][0] == "command"
    assert boot["argv"][boot["argv"].index("--") + 1 :] == command


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nonesuch"], "no scenario 'nonesuch'"),
        (["replay:nonesuch"], "no case 'nonesuch'"),
        ([CASE, "--nonesuch"], "--nonesuch"),
        ([CASE, "--policies", "mine"], "no policy 'mine'"),
        ([CASE, "--points", "0"], "from 1 to"),
        ([CASE, "--metric", "z"], "no metric 'z'"),
        ([CASE, "--memory", "900000G"], "the host has"),
        (["replay", "--trace", "nonesuch.txt"], "nonesuch.txt"),
        ([], "name a scenario"),
    ],
)
def test_bad_input_is_refused_before_any_build(lab, words, cause):
    status, _, errors = lab.bench(*words)
    assert status
    assert cause in errors
    assert not lab.builds


def test_a_malformed_trace_is_named_by_its_line(lab, tmp_path):
    (tmp_path / "t.txt").write_text("1\n2\nthree\n4\n")
    status, _, errors = lab.bench("replay", "--trace", tmp_path / "t.txt")
    assert status == 1
    assert "line 3" in errors or "t.txt:3" in errors


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ({"output": "# measured: misses 1\n# invalid: key misses: 3\n", "status": 1}, "key misses"),
        ({"warnings": ("WARNING: mm/vmscan.c",)}, "WARNING: mm/vmscan.c"),
        ({"status": None, "timed_out": True}, "did not finish in time"),
        ({"status": 1}, "status 1"),
        ({"output": "# measured: misses nan\n"}, "misses is not a number"),
        ({"output": "ok 1 x\n"}, "measured nothing"),
    ],
)
def test_a_bad_point_is_kept_as_invalid(lab, row, reply, reason):
    lab.replies[3] = reply
    status, report, _ = lab.bench(CASE)
    assert status == 1
    assert row(report, "read-zipf")[:3] == ["900", "1,000", "invalid"]
    assert reason in lab.runs()[0].points[2].invalid[0]


def test_a_skip_is_not_a_success(lab):
    lab.replies[1] = {"status": 4, "output": "ok 1 x # SKIP fio is not on PATH\n"}
    status, report, _ = lab.bench(CASE, *OURS)
    assert status == 1
    assert "skipped: fio is not on PATH" in report


def test_an_oom_kill_is_a_result(lab, row):
    lab.replies[1] = {"output": "# measured: oom_kills 1\nok 1 x\n"}
    status, report, _ = lab.bench(CASE, *OURS)
    assert (status, row(report, "read-zipf")[0]) == (0, "OOM")


@pytest.mark.parametrize(
    "failure", [Error("the disk is full"), {"status": None, "console": "", "output": "no QEMU"}]
)
def test_the_same_command_resumes(lab, failure):
    lab.replies[3] = failure
    assert lab.bench(CASE, "--points", 2)[0] == 1
    assert len(lab.runs()[0].points) == 2
    assert lab.bench(CASE, "--points", 2)[0] == 0
    assert policies(lab) == ["ours", "upstream", "ours", "classic"]
    (run,) = lab.runs()
    assert len(run.points) == 6


def test_a_rebuilt_kernel_starts_a_new_run(lab):
    lab.replies[2] = Error("stop")
    lab.bench(CASE)
    lab.ids[False] = "rebuilt"
    lab.bench(CASE)
    assert [len(run.points) for run in lab.runs()] == [1, 3]


def test_a_named_run_grows_but_is_never_replaced(lab, tmp_path):
    output = tmp_path / "run.json"
    lab.bench(CASE, *OURS, "--output", output)
    lab.bench(CASE, *OURS, "--output", output, "--points", 3)
    assert len(lab.boots) == 2
    status, _, errors = lab.bench("replay:read-loop", *OURS, "--output", output)
    assert status == 1
    assert "other cases" in errors
    assert [point.seed for point in runfile.load(output).points] == [1, 2, 3]


def test_another_file_is_not_overwritten(lab, tmp_path):
    (tmp_path / "notes").write_text("mine")
    assert lab.bench(CASE, "--output", tmp_path / "notes")[0] == 1
    assert (tmp_path / "notes").read_text() == "mine"


def test_two_benches_do_not_share_a_file(lab):
    lab.replies[2] = Error("stop")
    lab.bench(CASE)
    with store.open_run(lab.runs()[0], None, lab.folder, store.saved_runs(lab.folder)) as (path, _):
        assert "another bench is writing" in lab.bench(CASE, "--output", path)[2]
        lab.bench(CASE)
    assert [len(run.points) for run in lab.runs()] == [1, 3]


def test_saved_peers_lend_their_counters_but_not_their_times(lab, row):
    lab.bench(CASE, "replay:read-loop", *PEERS)
    _, report, _ = lab.bench(CASE, *OURS)
    assert policies(lab) == ["ours"]
    assert row(report, "read-zipf")[:5] == ["900", "1,000", "600", "0.600", "0.667"]
    assert row(report.partition("elapsed")[2], "read-zipf") == ["-", "-", "2.50", "-", "-"]
    assert ["elapsed" in point.measured for point in lab.runs()[1].points] == [False, False, True]


def test_a_borrowed_point_is_lent_on_once_its_own_run_is_gone(lab, row):
    lab.bench(CASE, *PEERS)
    (original,) = lab.folder.glob("*.json")
    lab.bench(CASE, *OURS)
    original.unlink()
    _, report, _ = lab.bench(CASE, *OURS)
    assert row(report, "read-zipf")[:3] == ["900", "1,000", "600"]


def test_a_borrowed_point_counts_once_in_a_report(lab, mglru):
    lab.bench(CASE, *PEERS)
    lab.bench(CASE, *OURS)
    assert "fresh boot: 1." in mglru("report", lab.folder)[1]


@pytest.mark.parametrize("change", ["seed", "option", "size", "kernel", "host", "invalid", "no"])
def test_peers_are_reused_only_while_all_else_is_the_same(lab, change):
    if change == "invalid":
        lab.replies = {1: {"status": 1}, 2: {"status": 1}}
    lab.bench(CASE, *PEERS)
    if change == "kernel":
        lab.ids[True] = "reconfigured"
    if change == "host":
        lab.host.accelerator = "kvm"
    words = {
        "seed": ["--seed", 2],
        "option": ["--swappiness", 1],
        "size": ["--size", "test"],
        "no": ["--no-reuse"],
    }
    lab.bench(CASE, *OURS, *words.get(change, []))
    assert [point.policy for point in lab.runs()[1].points] == ["ours"]


def test_a_trace_counts_by_its_content(lab, tmp_path):
    for folder, pages in (("first", "1\n2\n3\n"), ("copy", "1\n2\n3\n"), ("other", "3\n2\n1\n")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "t.txt").write_text(pages)
        chosen = PEERS if folder == "first" else OURS
        lab.bench("replay:read", "--trace", tmp_path / folder / "t.txt", *chosen)
    assert [len(run.points) for run in lab.runs()] == [2, 3, 1]


@pytest.mark.parametrize(
    ("edited", "marked"),
    [("scenarios/replay.py", True), ("scenarios/spark.py", False), ("torture/cli.py", False)],
)
def test_peers_from_before_an_edit_are_marked(lab, row, monkeypatch, tmp_path, edited, marked):
    lab.bench(CASE, *PEERS)
    monkeypatch.setattr(suite, "SOURCE", shutil.copytree(suite.SOURCE, tmp_path / "edited"))
    with (suite.SOURCE / edited).open("a") as file:
        file.write("# edited\n")
    _, report, _ = lab.bench(CASE, *OURS)
    assert row(report, "read-zipf")[:3] == ["900" + "*" * marked, "1,000" + "*" * marked, "600"]
    assert (f"code changed ({edited})" in report) == marked


@pytest.mark.parametrize(
    ("wanted", "reads", "runs"),
    [("y", "0x0007", True), ("n", "0x0000", True), ("n", "0x0007", False), ("y", "0x0006", False)],
)
def test_a_scenario_runs_only_under_the_policy_asked_for(tmp_path, wanted, reads, runs):
    (tmp_path / "enabled").write_text(f"{reads}\n")
    script = rig.SWITCH.replace("/sys/kernel/mm/lru_gen/", "").replace(">$enabled", ">written")
    output = subprocess.check_output(["sh", "-c", script, wanted, "echo", "ran"], cwd=tmp_path)
    assert (tmp_path / "written").read_text() == f"{wanted}\n"
    assert output.startswith(b"ran" if runs else b"# invalid:")
