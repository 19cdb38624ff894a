# SPDX-License-Identifier: GPL-2.0
"""Random mixes, and worlds that a user wrote."""

import subprocess

import pytest

from mglru.lab.runfile import Simulation
from mglru.simulate import build, loads, mixes
from mglru.simulate.program import Simulator

WORLD = """machine nodes=1 memory=100000 swap=none swappiness=60 seed=1 cache=500
cgroup name=a max=500
region name=once kind=read pages=3000
load name=copy cgroup=a seed=1 accesses=3000 streams=once:loop:1:1
"""


def number(word):
    return float(word.replace(",", ""))


def test_mixes_repeat_and_vary():
    drawn = [mixes.draw(seed) for seed in range(100)]
    assert drawn == [mixes.draw(seed) for seed in range(100)]
    assert {len(mix.drawn) for mix in drawn} == {2, 3, 4, 5, 6}
    assert {kind for mix in drawn for kind in mix.summary.split(": ")[1].split()} == {*loads.KINDS}
    assert len({(mix.nodes, mix.machine_wide, mix.swap) for mix in drawn}) == 8
    assert any(len({one.region for one in mix.drawn}) < len(mix.drawn) for mix in drawn)
    assert any(c.name.startswith("slice") and c.parent != "all" for m in drawn for c in m.tree)
    assert drawn[0].world(0, one_cgroup=False) != drawn[0].world(1, one_cgroup=False)


def test_every_load_ends_its_warm_up_at_the_same_time():
    for load in (one.load for seed in range(200) for one in mixes.draw(seed).drawn):
        warm_up = load.accesses // 3 if load.warm_up is None else load.warm_up
        sleeps = (warm_up - 1) // load.burst * load.sleep if load.burst else 0
        assert (load.start or 0) + 1000 * warm_up / load.rate + sleeps == pytest.approx(
            10_000, 0.01
        )


def test_mixes_have_pressure_and_kill_nothing():
    simulator = Simulator(build.simulator())
    for seed in range(12):
        world = mixes.draw(seed).world(0, one_cgroup=False, references=True)
        outcome = simulator.run(str(seed), world, Simulation())
        assert (outcome.machine["scanned"] > 0, outcome.killed) == (True, False)
        assert outcome.machine["optimal_misses"] > 500


def test_both_sides_of_a_mix_make_the_same_accesses(tmp_path):
    strings = set()
    for one_cgroup in (False, True):
        world = mixes.draw(3).world(0, one_cgroup=one_cgroup)
        assert (world.count("\ncgroup") == 1) == one_cgroup
        command = [build.simulator(), "--dump", tmp_path / "string"]
        subprocess.run(command, input=world, text=True, check=True)
        strings.add((tmp_path / "string").read_text())
    assert len(strings) == 1


@pytest.mark.parametrize(
    ("against", "counter"), [("lru", "lru_misses"), ("optimum", "optimal_misses")]
)
def test_the_worst_mix_comes_first_and_can_be_run_alone(simulate, row, against, counter):
    listing = simulate("--mixes", 3, "--seed", 5, "--against", against).out
    rows = [line.split() for line in listing.splitlines() if line[:1].isdigit()]
    ratios = [number(words[-1]) for words in rows]
    assert sorted(words[0] for words in rows) == ["5", "6", "7"]
    assert ratios == sorted(ratios, reverse=True)
    mean = (ratios[0] * ratios[1] * ratios[2]) ** (1 / 3)
    assert number(row(listing, "geomean of 3")[0]) == pytest.approx(mean, 0.01)
    seed, *_, misses, reference, _ = rows[0]
    alone = simulate("--mix", seed, "--against", against).out
    assert (row(alone, "all"), row(alone, counter)) == ([misses], [reference])


def test_a_mixs_printed_world_gives_its_misses_again(simulate, row, tmp_path):
    output = simulate("--mix", 4).out
    (tmp_path / "world").write_text(output.split("\n\n")[0])
    again = simulate("--world", tmp_path / "world").out
    merged = simulate("--mix", 4, "--one-cgroup").out
    for name in (one.load.name for one in mixes.draw(4).drawn):
        assert row(output, name) == [row(again, name)[1], row(merged, name)[0]]


def test_a_users_world(simulate, row, tmp_path):
    path = tmp_path / "my world.txt"
    path.write_text(WORLD, encoding="utf-8-sig", newline="\r\n")
    output = simulate("--world", path, "--state").out
    assert row(output, "copy")[:2] == ["2,000", "2,000"]
    assert row(output, "lru_misses") == ["2,000"]
    assert "\n# " in output
    path.write_text(WORLD.replace("cgroup=a", "cgroup=b"))
    assert f"{path}: line 4: " in simulate("--world", path, status=1).err
    path.write_text(WORLD, encoding="utf-16")
    assert "is not UTF-8" in simulate("--world", path, status=1).err


def test_reclaim_of_slab_alone_is_pressure(simulate, tmp_path):
    (tmp_path / "slab").write_text(WORLD.replace("kind=read", "kind=slab"))
    simulate("--world", tmp_path / "slab")
    (tmp_path / "ample").write_text(WORLD.replace("max=500", "max=5000"))
    assert "no memory pressure" in simulate("--world", tmp_path / "ample", status=1).out


def test_a_world_gives_the_same_figures_every_time():
    simulator, world = Simulator(build.simulator()), mixes.draw(4).world(0, one_cgroup=False)
    first, *others = (simulator.run("mix", world, Simulation()) for _ in range(3))
    assert others == [first, first]


def test_a_crash_names_the_world_and_the_settings(simulate, stand_in, tmp_path):
    (tmp_path / "world").write_text("crash")
    errors = simulate("--world", tmp_path / "world", "--without", "vital", status=1).err
    assert "world, without vital: the simulator died: Aborted" in errors
