# SPDX-License-Identifier: GPL-2.0
"""replay's cases in the real simulator."""

import lzma
import subprocess

import pytest

from harness import replayer
from mglru import environment
from mglru.errors import Error
from mglru.lab import runfile
from mglru.lab.suite import Selection, snapshot
from mglru.simulate import build, replays

SMALL = ("--scale", "0.0625")
# Six laps over twice the memory.
LOOP = [page * 7 for _ in range(6) for page in range(512)]


def chosen(tmp_path, *words):
    (replay,) = replays.choose(snapshot(), [Selection("replay", words)], "quick", tmp_path)
    return replay


@pytest.mark.parametrize("case", ["mixed-zipf", "mmap-twice", "read-hot+anon-cold"])
def test_the_world_has_the_string_that_a_guest_gets(tmp_path, case):
    replay = chosen(tmp_path, case, *SMALL)
    command = [build.simulator(), "--dump", tmp_path / "simulated"]
    subprocess.run(command, input=replay.as_world(7), text=True, check=True)
    replays.dump(replay.string, 7, tmp_path / "replayed")
    simulated, replayed = ((tmp_path / name).read_text() for name in ("simulated", "replayed"))
    assert (simulated == replayed, replayed.count("\n")) == (True, replay.string.accesses)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["anon-zipf"], ["swap=disk", "name=replay max=16384\n", "pages=49152\n", "fill=1"]),
        (["read-zipf", "--machine-wide"], ["memory=16384 swap=none", "cgroup name=replay\n"]),
        (["mmap-zipf", "--large-folios"], ["readahead=32 order=4", "preread=1"]),
        (["readers-1024k"], ["pages=6144 readahead=256\n"]),
        (["anon-loop", "--swap=zram", "--swappiness=9"], ["swap=zram swappiness=9"]),
        (["anon-loop", "--writes=25", "--cpus=2", "--files=disk"], ["writes=25"]),
    ],
)
def test_options_reach_the_world(tmp_path, words, expected):
    world = chosen(tmp_path, *words).as_world(1)
    assert [text for text in expected if text not in world] == []


def test_a_loop_lies_between_the_optimum_and_lru(measured):
    for case, figures in measured("loops", *SMALL).items():
        assert figures["lru_misses"] == 18_750
        assert 0.9 * figures["optimal_misses"] < figures["misses"] < figures["lru_misses"]
        assert figures["swap_ins" if case == "anon-loop" else "file_reads"] == figures["misses"]


def test_a_trace_gives_the_same_figures_however_it_is_written(measured, tmp_path):
    plain, packed = tmp_path / "plain.txt", tmp_path / "my trace.txt.xz"
    plain.write_text("".join(f"{page}\n" for page in LOOP))
    packed.write_bytes(lzma.compress("\r\n".join(map(hex, LOOP)).encode("utf-8-sig")))
    figures = measured(
        *("replay:read", "--trace", plain, "--memory", "1M"),
        *("replay", "--trace", packed, "--memory", "1M"),
    )
    assert list(figures) == ["plain-read", "my_trace-read", "my_trace-mmap"]
    assert figures["plain-read"] == figures["my_trace-read"]
    assert figures["plain-read"]["lru_misses"] == 2048
    assert 1024 <= figures["plain-read"]["misses"] <= 2048


def test_references_are_computed_once_for_each_string(measured, monkeypatch):
    calls, simulate = [], replayer.simulate
    monkeypatch.setattr(replayer, "simulate", lambda *a: calls.append(a) or simulate(*a))
    first = measured("read-zipf,anon-zipf", *SMALL)
    assert (measured("read-zipf,anon-zipf", *SMALL), len(calls)) == (first, 1)
    for other in (["--seed", 2], ["--memory", "5M"]):
        lru_misses = measured("read-zipf", *SMALL, *other)["read-zipf"]["lru_misses"]
        assert lru_misses != first["read-zipf"]["lru_misses"]


def test_readahead_can_be_turned_on(measured):
    misses = [
        measured("mmap-zipf", *SMALL, "--readahead", kib)["mmap-zipf"]["misses"] for kib in (0, 128)
    ]
    assert misses[0] != misses[1]


def test_a_case_that_fits_is_invalid(simulate):
    output = simulate("read-loop", *SMALL, "--memory", "64M", status=1).out
    assert "no memory pressure" in output


def test_a_failure_to_install_libcachesim_costs_only_its_columns(mglru, monkeypatch):
    def fail(_):
        raise Error("no wheel for this machine")

    monkeypatch.setattr(environment, "ensure", fail)
    output, errors = mglru("simulate", "read-loop", *SMALL)
    assert "no LIRS or S3-FIFO without libcachesim: no wheel for this machine" in errors
    assert "optimal_misses" in output
    assert "lirs" not in output


@pytest.mark.libcachesim
@pytest.mark.parametrize("accesses", [2, 1000, 30_000])
def test_libcachesim_counts_over_the_same_accesses_and_size(tmp_path, accesses):
    from mglru.simulate.references import find_library

    trace = tmp_path / "squares.txt"
    trace.write_text("".join(f"{(i * i + i // 7) % 1009 % (i + 1)}\n" for i in range(accesses)))
    replay = chosen(tmp_path, "read", "--trace", str(trace), "--memory", "1M")
    lru, _ = replayer.simulate(replay.string, 1, 1)
    assert find_library(tmp_path).misses(replay, 1, ["LRU"]) == [lru]


@pytest.mark.libcachesim
def test_lirs_and_s3fifo_stand_beside_ours(mglru, tmp_path):
    mglru("simulate", "read-loop", *SMALL, "--output", tmp_path / "run.json")
    (point,) = runfile.load(tmp_path / "run.json").points
    names = ("optimal", "lirs", "s3fifo", "lru")
    optimal, lirs, s3fifo, lru = (point.measured[f"{name}_misses"] for name in names)
    assert optimal <= lirs < 1.2 * optimal < s3fifo < lru


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["zipf"], "no case 'zipf'; choose from read-zipf"),
        (["fio"], "only replay can be simulated"),
        (["--scale", "2", "replay:twelve"], "put replay's after `replay`"),
        (["--trace", "absent.txt"], "absent.txt: no such file"),
        (["read-loop", "--dump"], "--dump and --simulate are for run_scenario.py"),
        (["--metric", "elapsed"], "no metric 'elapsed'; choose from misses"),
        (["--without", "steady,stedy"], "no rule 'stedy'; choose from steady, harmful"),
        (["--constant", "width=1"], "no constant 'width'; choose from depth"),
        (["--sweep", "depth=2,17"], "depth must be from 1 to 16, not 17"),
        (["--mixes", "2", "twelve"], "--mixes does not go with a case"),
        (["--mix", "0", "--output", "run.json"], "--output does not go with --mix"),
        (["--against", "lru"], "--against needs --mixes or --mix"),
        (["--mix", "1", "--one-cgroup", "--against", "one-cgroup"], "needs another reference"),
    ],
)
def test_bad_input(simulate, stand_in, words, message):
    assert message in simulate(*words, status=1).err
