# SPDX-License-Identifier: GPL-2.0
"""The workloads in java/, which take their orders on standard input."""

import os
import subprocess
from collections.abc import Sequence
from typing import Any

from harness import programs
from harness.cgroup import Cgroup
from harness.counters import read_text
from harness.model import Failure, Skip
from harness.run import Run


def classes(workload: str) -> str:
    """The folder with a workload's compiled classes."""
    folder = os.environ.get("LRU_GEN_TEST_BIN", programs.SOURCE_DIR)
    path = os.path.join(folder, f"lru_gen_{workload}")
    if not os.path.isdir(path):
        raise Skip(f"{path} is missing: run make {workload} in {programs.SOURCE_DIR}/java")
    return path


class Jvm:
    def __init__(
        self, run: Run, cgroup: Cgroup, heap_mib: int, words: Sequence[object], **popen: Any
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
            streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            self._process = run.spawn([*argv, *words], cgroup, cwd=run.dir, **streams, **popen)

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
