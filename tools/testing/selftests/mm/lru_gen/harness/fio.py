# SPDX-License-Identifier: GPL-2.0
"""Running fio's jobs in cgroups, on files whose every block says where it belongs."""

import json
import os
import signal
from collections.abc import Iterator, Mapping
from typing import Any

from harness.cgroup import Cgroup
from harness.jail import Jail
from harness.model import MIB, PAGE_SIZE, Failure, WrongData
from harness.run import PIPES, Run, finish

# What blocks() holds, in fio's words.
VERIFY_OFFSETS = {"verify": "pattern", "verify_pattern": "%o", "verify_fatal": 1}

Options = Mapping[str, object]


def seeding(seed: int) -> Options:
    """While randrepeat is on, fio 3.33 draws the same offsets whatever randseed is."""
    return {"randrepeat": 0, "randseed": seed + 1}


def blocks(size: int) -> Iterator[bytes]:
    """A file's content, 1 MiB at a time: each page repeats its own offset."""
    for start in range(0, size, MIB):
        offsets = range(start, start + MIB, PAGE_SIZE)
        yield b"".join(offset.to_bytes(8, "little") * (PAGE_SIZE // 8) for offset in offsets)


def fill(fd: int, size: int) -> None:
    with open(fd, "wb", closefd=False) as file:
        file.writelines(blocks(size))


def check(fd: int, size: int) -> None:
    for number, expected in enumerate(blocks(size)):
        if os.pread(fd, MIB, number * MIB) != expected:
            raise WrongData(f"MiB {number} of a file of fio's has changed")


class Fio:
    """An fio whose jobs wait in their cgroups until release().

    fio loads in a protected cgroup, and only then are its jobs moved. Otherwise
    its many libraries would be a good part of what is reclaimed.
    """

    def __init__(
        self,
        run: Run,
        jobs: list[tuple[Cgroup, Options]],
        files: list[int],
        jail: Jail | None = None,
    ) -> None:
        self._count = len(jobs)
        reader, writer = os.pipe()
        argv = ["fio", "--output-format=json", "--eta=never"]
        common = {"bs": PAGE_SIZE, "invalidate": 0, "disk_util": 0, "verify_state_save": 0}
        for number, (_, options) in enumerate(jobs):
            gate = f"(echo {number} $PPID >/proc/self/fd/{writer}; read go)"
            seeded = seeding(run.options.seed * len(jobs) + number)
            job = {"name": f"job{number}", **common, **seeded, "exec_prerun": gate}
            argv += [f"--{name}={value}" for name, value in {**job, **options}.items()]
        loader = run.cgroup("fio_loader")
        loader.write("memory.min", "max")
        spawn = jail.spawn if jail else run.spawn
        self.process = spawn(argv, loader, cwd=run.dir, pass_fds=[writer, *files], **PIPES)
        os.close(writer)

        with open(reader, encoding="ascii") as arrivals:
            for _ in jobs:
                arrival = arrivals.readline().split()
                if not arrival:
                    finish(self.process)
                    raise Failure("fio ended before its jobs began")
                jobs[int(arrival[0])][0].write("cgroup.procs", arrival[1])
        self._run = run

    def release(self) -> None:
        assert self.process.stdin
        self.process.stdin.write("\n" * self._count)
        self.process.stdin.flush()

    def wait(self) -> list[dict[str, Any]]:
        """Each job's part of fio's report."""
        try:
            output = finish(self.process)
        except Failure as failure:
            if "verify" in str(failure):
                raise WrongData(failure) from failure
            raise
        return self._parse(output)

    def stop(self) -> list[dict[str, Any]]:
        """As wait(), for jobs that would go on for ever."""
        if self.process.poll() is not None:
            self.wait()
            raise Failure("fio ended early")
        self.process.send_signal(signal.SIGINT)
        return self._parse(self.process.communicate()[0])

    def _parse(self, output: str) -> list[dict[str, Any]]:
        # Notes may come before the report.
        report = json.loads(output[output.index("{\n") :])
        self._run.version("fio", report["fio version"])
        jobs: list[dict[str, Any]] = report["jobs"]
        if any(job["error"] for job in jobs):
            raise Failure("one of fio's jobs failed")
        return jobs
