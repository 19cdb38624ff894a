# SPDX-License-Identifier: GPL-2.0
"""The workloads in java/, which take their orders on standard input."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from typing import Any

from harness import programs
from harness.cgroup import Cgroup
from harness.counters import read_text
from harness.jail import Jail
from harness.model import Failure, Skip
from harness.run import Run

# The runtime's share of a jail.
DISK_MIB = 256


def classes(workload: str) -> str:
    """The folder with a workload's compiled classes."""
    folder = os.environ.get("LRU_GEN_TEST_BIN", programs.SOURCE_DIR)
    path = os.path.join(folder, f"lru_gen_{workload}")
    if not os.path.isdir(path):
        raise Skip(f"{path} is missing: run make {workload} in {programs.SOURCE_DIR}/java")
    return path


def bring(jail: Jail, workload: str) -> None:
    """Copy in the runtime and the classes, but not the libraries that a desktop would need."""
    home = os.path.dirname(os.path.dirname(os.path.realpath(shutil.which("java") or "")))
    jail.bring_data(f"{home}/conf", f"{home}/lib", classes(workload))
    jail.bring("java", f"{home}/lib/server/libjvm.so", f"{home}/lib/libzip.so")


class Jvm:
    def __init__(
        self,
        run: Run,
        jail: Jail,
        cgroup: Cgroup,
        heap_mib: int,
        words: Sequence[object],
        **popen: Any,
    ) -> None:
        # Left alone, the JVM would choose its collector and heap by the machine's size.
        argv = ["java", f"-Xms{heap_mib}m", f"-Xmx{heap_mib}m", "-XX:+UseParallelGC"]
        argv += ["-XX:-UsePerfData", "-XX:+DisplayVMOutputToStderr"]
        if run.options.size != "full":
            # A short run would otherwise spend most of its time verifying and optimising code.
            argv += ["-XX:TieredStopAtLevel=1", "-XX:+UnlockDiagnosticVMOptions"]
            argv.append("-XX:-BytecodeVerificationRemote")
        self._log = f"{run.dir}/{os.path.basename(cgroup.path)}.log"
        with open(self._log, "wb") as log:
            popen |= {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            self._process = jail.spawn([*argv, *words], cgroup, **popen)

    def send(self, line: str) -> None:
        assert self._process.stdin
        print(line, file=self._process.stdin, flush=True)

    def receive(self) -> str:
        assert self._process.stdout
        line: str = self._process.stdout.readline()
        if not line:
            status = self._process.wait()
            raise Failure(f"java ended with status {status}\n{read_text(self._log)[-2000:]}")
        return line.strip()
