# SPDX-License-Identifier: GPL-2.0
"""The suite's jobs. The later ones each start from a copy of the disk that `install` leaves."""

import dataclasses
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from mglru import cache, process
from mglru.errors import Error
from mglru.machine import Machine
from mglru.testing.context import Context
from mglru.testing.guest_jobs import with_exit_status
from mglru.testing.jobs import ALONE, Job
from mglru.testing.results import Result, excuse
from mglru.testing.system import boot, image, release, verdicts

# Below 512 MiB the kernel would turn off the huge pages that Debian has on.
MEMORY_MIB = 640
KSELFTEST = (
    "modprobe null_blk nr_devices=0 && mkdir /srv/kselftest && LRU_GEN_TEST_DIR=/srv/kselftest "
    f"kselftests/run_kselftest.sh --override-timeout {boot.TIMEOUT_S} -t mm:ksft_lru_gen.sh"
)
OUT_OF_REACH = {"needs a memory block in ZONE_MOVABLE": "the debug suite has a guest for it"}

Judge = Callable[[str], Iterable[Result]]


def system(context: Context) -> Iterator[Job]:
    suite = _Suite(context)
    yield Job("system", "install", suite.install, ALONE)
    yield Job("system", "kselftests", suite.kselftests, suite.two_nodes.host_threads)
    yield Job("system", "containers", suite.containers)
    yield Job("system", "purge", suite.purge)


class _Suite:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.parser = context.tap
        self.machine = Machine(MEMORY_MIB, accelerator=context.args.accel)
        self.two_nodes = dataclasses.replace(self.machine, cpus=2, nodes=2)
        self.debian = image.debian(self.machine)
        self.release = release.build(context.args.source, context.scratch)
        self.print_state = f"python3 state.py {self.release.name}"
        name = cache.key(self.debian.parent.name, cache.sha256(self.release.package))
        self.installed = cache.directory("systems") / f"installed-{name}.img"

    def install(self) -> list[Result]:
        with cache.locked(self.installed):
            return self._install()

    def _install(self) -> list[Result]:
        self.installed.unlink(missing_ok=True)
        with cache.scratch(self.installed) as folder:
            disk = boot.copy(self.debian, folder / "disk.img")
            command = f"dpkg --install package.deb && {self.print_state}"
            judge = partial(self._judge_state, verdicts.installed)
            results = self._boot(
                "install", disk, command, judge, {"package.deb": self.release.package}
            )
            if all(result.fine for result in results):
                disk.rename(self.installed)
        return results

    def kselftests(self) -> list[Result]:
        def judge(output: str) -> list[Result]:
            results = self.parser.parse_vmtests(without_prefixes(output))
            return [excuse(result, OUT_OF_REACH) for result in results] or [
                Result("kselftests", "failed", f"no test ran:\n{process.tail(output)}")
            ]

        payload = {"kselftests": self.release.kselftests}
        with self._installed_disk() as disk:
            return self._boot("kselftests", disk, KSELFTEST, judge, payload, self.two_nodes)

    def containers(self) -> list[Result]:
        def judge(output: str) -> Iterator[Result]:
            return verdicts.containers(verdicts.facts(output, "containers"))

        installed = self.release.kselftests / "mm/lru_gen"
        payload = {"churner": installed / "lru_gen_churner", "harness": installed / "harness"}
        with self._installed_disk() as disk:
            return self._boot("containers", disk, "python3 containers.py", judge, payload)

    def purge(self) -> list[Result]:
        command = f"{self.print_state} && dpkg --purge linux-image-{self.release.name}"
        before = partial(self._judge_state, verdicts.runs_ours)
        after = partial(self._judge_state, verdicts.purged)
        with self._installed_disk() as disk:
            results = self._boot("purge", disk, command, before, {})
            return results + self._boot("after the purge", disk, self.print_state, after, {})

    def _judge_state(
        self, verdict: Callable[[verdicts.Facts, str], Iterator[Result]], output: str
    ) -> Iterator[Result]:
        return verdict(verdicts.facts(output, "state"), self.release.name)

    @contextmanager
    def _installed_disk(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.context.scratch) as folder:
            with cache.locked(self.installed):
                failures = [] if self.installed.exists() else self._install()
                if failure := next((result for result in failures if not result.fine), None):
                    raise Error(f"the package did not install: {failure.name}\n{failure.detail}")
                disk = boot.copy(self.installed, Path(folder, "disk.img"))
            yield disk

    def _boot(
        self,
        name: str,
        disk: Path,
        command: str,
        judge: Judge,
        payload: Mapping[str, Path],
        machine: Machine | None = None,
    ) -> list[Result]:
        outcome = boot.run(disk, machine or self.machine, ["sh", "-c", command], payload)
        if self.context.args.verbose:
            process.say(f"the output of '{name}':\n{outcome.output}")
        sound = Result(f"{name}: the guest ended, with no kernel warning", "passed")
        try:
            outcome.check()
        except Error as error:
            sound = Result(sound.name, "failed", str(error))
        try:
            results = list(judge(outcome.output))
        except Error as error:
            results = [Result(name, "failed", str(error))]
        return [*with_exit_status(results, name, outcome), sound]


def without_prefixes(output: str) -> str:
    """What `run_vmtests.sh -n` would print. It and run_kselftest.sh each add a "# "."""
    return "\n".join(re.findall(r"^# # (.*)$", output, re.MULTILINE))
