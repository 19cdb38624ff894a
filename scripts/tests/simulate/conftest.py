# SPDX-License-Identifier: GPL-2.0
"""The command, with the real simulator or with a stand-in whose misses are known."""

import sys

import pytest

from mglru import cache, cli
from mglru.lab import runfile
from mglru.simulate import build

# Without `steady` every world misses twice as much, and load b three times. Without `harmful` it
# misses a fifth less. `lucky` goes either way by the seed, and `vital` prevents a kill of load a.
STAND_IN = r"""
import sys
if "--list" in sys.argv:
    print("constant depth 4 1 16")
    print("rule steady Keeping what was used, at such a length that no single line can hold it")
    print("rule harmful A bad idea\nrule lucky Tossing a coin\nrule vital Not giving up")
    sys.exit()
given = dict(word.split("=") for word in sys.argv[1:])
world = sys.stdin.read()
loads = [line.split()[1] for line in world.splitlines() if line.startswith("load")]
misses = 250 * int(given.get("depth", 4))
if "steady" in given:
    misses *= 3 if "name=b" in loads else 2
if "harmful" in given:
    misses *= 0.8
if "lucky" in given:
    misses *= 1.5 if " seed=0" in world else 0.9
if "crash" in world:
    import os
    os.abort()
for load in loads:
    print(f"load {load} accesses=9 misses={misses:.0f} swap_ins=0 file_reads=0 refaults=0")
kills = int("vital" in given and "name=a" in loads)
print(f"machine swap_outs=0 file_writes=0 scanned=1 walked=0 oom_kills={kills}")
"""


@pytest.fixture(autouse=True)
def fresh_references(monkeypatch, tmp_path_factory):
    """Builds come from the usual cache, but no figure does."""
    usual, folder = cache.directory, tmp_path_factory.mktemp("references")
    monkeypatch.setattr(cache, "directory", lambda n: folder if n == "references" else usual(n))
    # The command sets it for the scenario's modules.
    monkeypatch.setenv("LRU_GEN_TEST_BIN", "")
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)


@pytest.fixture
def stand_in(monkeypatch, tmp_path):
    program = tmp_path / build.SIMULATOR
    program.write_text(f"#!{sys.executable} -S\n{STAND_IN}")
    program.chmod(0o755)
    monkeypatch.setattr(build, "simulator", lambda: program)
    return program


@pytest.fixture
def mglru(capsys):
    """Runs the command and checks its status. Returns its output and errors."""

    def call(*words, status=0):
        try:
            found = cli.main([str(word) for word in words])
        except SystemExit as stop:
            found = stop.code
        output = capsys.readouterr()
        assert found == status, output
        return output

    return call


@pytest.fixture
def simulate(mglru):
    return lambda *words, **options: mglru("simulate", "--no-libcachesim", *words, **options)


@pytest.fixture
def measured(simulate, tmp_path_factory):
    """By case, the figures that a command saved."""

    def run(*words):
        path = tmp_path_factory.mktemp("run") / "run.json"
        simulate(*words, "--output", path)
        return {p.case.removeprefix("replay:"): p.measured for p in runfile.load(path).points}

    return run


@pytest.fixture
def row():
    """The words after a label, on the first line that starts with it."""

    def find(report, label):
        line = next(line for line in report.splitlines() if line.startswith(f"{label}  "))
        return line.removeprefix(label).split()

    return find
