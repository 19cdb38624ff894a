# SPDX-License-Identifier: GPL-2.0
"""Runs to report on, and a bench whose kernels and guests are stand-ins."""

import itertools
import threading
from pathlib import Path

import pytest

from harness.model import Machine
from mglru import cli, guest, kconfig, kernel
from mglru.lab import rig, runfile, workloads
from mglru.lab.runfile import Case, Host, Kernel, Metric, Point, Run

METRICS = [
    Metric(name="misses", unit="pages", better="lower", kind="counter"),
    Metric(name="speed", unit="ops/s", better="higher", kind="time"),
    Metric(name="optimal_misses", unit="pages", better="lower", kind="reference"),
    Metric(name="oom_kills", unit="kills", better="lower", kind="counter"),
]
MACHINE = Machine(disk_mib=64, timeout_s=9)


def host(accelerator="tcg"):
    return Host(cpu="Test CPU", cores=2, accelerator=accelerator, tools={"QEMU": "7.2"})


@pytest.fixture
def mglru(capsys):
    """Run the command. Returns its status, output and errors."""

    def call(*words):
        try:
            status = cli.main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return call


@pytest.fixture
def make_run(tmp_path):
    """Save a run of {case: {policy: [point, ...]}}. A point is its misses, or Point's fields."""
    numbers = itertools.count(1)

    def make(cases, *, build="patched", accelerator="tcg", metrics=METRICS, options=()):
        name = f"run{next(numbers)}"
        kernels = {"classic": "stock", "upstream": "stock", "ours": build}
        points = []
        for case, policies in cases.items():
            for policy, figures in policies.items():
                for seed, figure in enumerate(figures, 1):
                    fields = (
                        figure if isinstance(figure, dict) else {"measured": {"misses": figure}}
                    )
                    common = {"kernel": kernels[policy], "code": "c", "run": name, "seconds": 1}
                    points.append(
                        Point(case=f"demo:{case}", policy=policy, seed=seed, **common | fields)
                    )
        run = Run(
            id=name,
            started=f"2026-01-01T00:00:0{name[-1]}",
            command=["bench", "demo"],
            host=host(accelerator),
            size="quick",
            seeds=sorted({point.seed for point in points}),
            policies={point.policy: point.kernel for point in points},
            cases=[
                Case(
                    scenario="demo",
                    case=case,
                    argv=["demo", case, *options],
                    machine=MACHINE,
                    metrics=metrics,
                )
                for case in cases
            ],
            points=points,
            kernels={
                key: Kernel(release="7.3.8", patched=key != "stock", config=[])
                for key in kernels.values()
            },
        )
        runfile.save(run, tmp_path / f"{name}.json")
        return tmp_path / f"{name}.json"

    return make


@pytest.fixture
def row():
    """The words after a label, on the first line of a report that starts with it."""

    def find(report, label):
        line = next(line for line in report.splitlines() if line.startswith(f"{label}  "))
        return line.removeprefix(label).split()

    return find


class Lab:
    """Answers for kbuild and QEMU, and notes what bench asked of them."""

    def __init__(self, mglru, folder):
        self._mglru = mglru
        self._lock = threading.Lock()
        self.folder = folder
        self.builds = []
        self.boots = []
        self.ids = {True: "stock", False: "patched"}
        self.host = host()
        self.replies = {}
        # As from --config.
        self.options = {}

    def bench(self, *words):
        self.boots.clear()
        return self._mglru("bench", "--runs", self.folder, *words)

    def runs(self):
        runs = map(runfile.load, self.folder.glob("*.json"))
        return sorted(runs, key=lambda run: run.started)

    def build(self, *, stock, cpus, **_):
        self.builds.append("stock" if stock else "patched")
        config = self.folder.with_name("config")
        options = kconfig.ours("x86_64", stock=stock, debug=False, cpus=cpus) | self.options
        config.write_text(f"# a comment\nCONFIG_LRU_GEN=y\nCONFIG_NR_CPUS={options['NR_CPUS']}\n")
        return kernel.Kernel(Path("bzImage"), self.ids[stock], "7.3.8", config)

    def run(self, booted, machine, argv, **_):
        stock_policy = {"n": "classic", "y": "upstream"}[argv[3]]
        policy = stock_policy if booted.id == self.ids[True] else "ours"
        with self._lock:
            self.boots.append({"policy": policy, "argv": argv[7:], "machine": machine})
            reply = self.replies.pop(len(self.boots), {})
        if isinstance(reply, Exception):
            raise reply
        misses = {"classic": 900, "upstream": 1000, "ours": 600}[policy]
        output = (
            f"# measured: misses {misses}\n# measured: elapsed 2.5\n# version: fio 3.33\nok 1 x\n"
        )
        fine = {"status": 0, "output": output, "console": "up", "warnings": (), "timed_out": False}
        return guest.GuestResult(**fine | reply)


@pytest.fixture
def lab(mglru, monkeypatch, tmp_path, tmp_path_factory):
    lab = Lab(mglru, tmp_path / "runs")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "lab-cache"))
    monkeypatch.setattr(kernel, "build", lab.build)
    monkeypatch.setattr(guest, "run", lab.run)
    monkeypatch.setattr(rig, "describe_host", lambda _: lab.host)
    monkeypatch.setattr(workloads, "prepare", lambda s, cases: {c.scenario: s.env for c in cases})
    return lab
