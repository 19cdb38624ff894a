# SPDX-License-Identifier: GPL-2.0
"""bench on the counted clock, with real programs, and with a user's own."""

import pytest

from mglru.lab import output

CASE = "replay:read-zipf"
OURS = ("--policies", "ours")


@pytest.mark.parametrize(
    ("words", "device"),
    [([], None), (["--clock", "Counted"], "nvme"), (["--device", "cloud"], "cloud")],
)
def test_the_clock_sets_the_machine(lab, words, device):
    lab.bench(CASE, *OURS, *words)
    machine = lab.boots[0]["machine"]
    assert (machine.device, machine.icount) == (device, bool(device))
    assert lab.runs()[0].cases[0].machine.device == device
    assert (machine.total_mib > machine.memory_mib + machine.disk_mib) == bool(device)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["jvm", "--clock", "counted"], "one CPU, and these need more: jvm:overcommitted"),
        ([CASE, "--clock", "host", "--device", "nvme"], "does not go with --clock host"),
        ([CASE, "--clock", "counted", "--accel", "kvm"], "does not go with --accel kvm"),
        ([CASE, "--simulate", "fio"], "a command of their own"),
    ],
)
def test_bad_input_is_refused_before_any_build(lab, words, cause):
    status, _, errors = lab.bench(*words)
    assert (status, lab.builds) == (1, [])
    assert cause in errors


@pytest.mark.parametrize(
    ("device", "borrowed"), [("nvme", [{"misses": 900, "elapsed": 2.5}]), ("cloud", [])]
)
def test_counted_times_are_borrowed_from_any_host(lab, device, borrowed):
    lab.bench(CASE, "--device", "nvme", "--policies", "classic")
    lab.host = lab.host.model_copy(update={"cpu": "Another", "cores": 64})
    lab.bench(CASE, "--device", device, *OURS)
    assert [p.measured for p in lab.runs()[-1].points if p.policy == "classic"] == borrowed


def test_programs_spans_scenarios_and_leads_with_throughput(lab):
    lab.bench("programs", "--neighbour", "--clock", "counted", *OURS)
    cases = lab.runs()[0].cases
    scenarios = "postgres rocksdb sqlite redis memcached jvm spark compile"
    assert list(dict.fromkeys(case.scenario for case in cases)) == scenarios.split()
    assert all("--neighbour" in case.argv for case in cases)
    assert {case.metrics[0].name for case in cases} == {"throughput"}


def test_the_list_and_the_help_have_only_what_can_run(lab):
    status, listed, _ = lab.bench("--list")
    assert status == 0
    assert "postgres:select" in listed
    assert "torture" not in listed + lab.bench("--help")[1]


def test_an_offline_action_builds_and_boots_nothing(lab):
    assert lab.bench(CASE, "--simulate", "--scale", "0.1")[0] == 0
    assert (lab.builds, lab.boots, lab.runs()) == ([], [], [])


def test_a_name_may_be_that_of_a_scenario(lab):
    lab.bench(*OURS, "--name", "postgres", "--higher", "cost", "--", "true")
    assert [case.name for case in lab.runs()[0].cases] == ["command:postgres"]


@pytest.mark.parametrize("end", [{}, {"status": None, "timed_out": True}])
def test_a_programs_output_is_kept_with_its_point(lab, end):
    lab.replies[1] = {"output": "# output: tps = 5\n# output: \n# measured: misses 1\n", **end}
    lab.bench(*OURS, "--", "true")
    assert lab.runs()[0].points[0].output == ["tps = 5", ""]


def test_of_a_long_output_the_end_is_kept():
    printed = "".join(f"# output: {number}\n" for number in range(output.KEPT_LINES + 5))
    kept = output.parse(printed, 0, None).output
    assert (kept[:2], kept[-1]) == (["[5 lines left out]", "5"], str(output.KEPT_LINES + 4))
