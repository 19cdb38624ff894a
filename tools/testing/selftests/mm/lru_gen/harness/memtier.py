# SPDX-License-Identifier: GPL-2.0
"""memtier_benchmark, the client of memcached and of Redis."""

import json
import os
import random
import subprocess
from typing import Any

from harness import programs
from harness.cgroup import Cgroup
from harness.counters import read_text
from harness.jail import Jail
from harness.run import Run, finish

MEMTIER = "memtier_benchmark"
SEED_LIBRARY = "lru_gen_seed.so"
SEEDED = ("--randomize", "--distinct-client-seed")


def seeding(seed: int) -> dict[str, str]:
    """The environment in which the SEEDED options take this seed; see src/seed.c."""
    return {"LD_PRELOAD": programs.built(SEED_LIBRARY), "LRU_GEN_SEED": str(seed)}


class Pending:
    """One run of the client, which has begun."""

    def __init__(self, process: subprocess.Popen[str], report: str) -> None:
        self._process = process
        self._report = report

    def wait(self) -> dict[str, Any]:
        """The "ALL STATS" part of its report."""
        finish(self._process)
        stats: dict[str, Any] = json.loads(read_text(self._report))["ALL STATS"]
        return stats


class Memtier:
    """A client for keys 1 to objects. Each of its runs draws other keys, all set by --seed."""

    def __init__(
        self, run: Run, jail: Jail, cgroup: Cgroup | None, protocol: str, objects: int, size: int
    ) -> None:
        self._run, self._jail, self._cgroup = run, jail, cgroup
        self._options = ["-P", protocol, "--key-minimum=1", f"--key-maximum={objects}"]
        self._options += [f"--data-size={size}", "--hide-histogram"]
        self._options += ["--print-percentiles=50,99,99.9", *SEEDED]
        self._seeds = random.Random(run.options.seed)
        self._env = os.environ | seeding(0)
        jail.bring(MEMTIER, self._env["LD_PRELOAD"])
        run.version(MEMTIER, jail.call([MEMTIER, "--version"]))

    def start(self, socket_name: str, *options: object) -> Pending:
        report = f"{self._run.dir}/{socket_name}.json"
        argv = [MEMTIER, "-S", socket_name, *self._options, f"--json-out-file={report}", *options]
        env = self._env | {"LRU_GEN_SEED": str(self._seeds.getrandbits(31))}
        pipes: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        return Pending(self._jail.spawn(argv, self._cgroup, env=env, **pipes), report)

    def load(self, socket_name: str) -> Pending:
        """Store every key once, in order."""
        once = ["-t1", "-c1", "-n", "allkeys", "--ratio=1:0", "--key-pattern=P:P", "--pipeline=32"]
        return self.start(socket_name, *once)
