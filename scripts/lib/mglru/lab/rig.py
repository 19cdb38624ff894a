# SPDX-License-Identifier: GPL-2.0
"""The host and its guests: one boot gives one point."""

import json
import os
import platform
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

from mglru import cache, console, emulator, guest, host, process
from mglru.errors import Error
from mglru.kernel import Kernel
from mglru.lab import output, runfile
from mglru.lab.runfile import Case, Point, Policy
from mglru.lab.schedule import Resources
from mglru.lab.suite import Suite
from mglru.machine import Machine

# Sets the policy and checks that it took, then runs the scenario.
SWITCH = """
enabled=/sys/kernel/mm/lru_gen/enabled
echo "$0" >$enabled && read -r bits <$enabled || exit
case $0$((bits & 1)) in y1 | n0) exec "$@" ;; esac
echo "# invalid: lru_gen/enabled reads $bits after writing $0"
"""


def host_resources() -> Resources:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return Resources(len(os.sched_getaffinity(0)), memory >> 20)


def cpu_model() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()


def describe_host(accelerator: str) -> runfile.Host:
    host.require(host.BOOT)
    return runfile.Host(
        cpu=cpu_model(),
        cores=os.cpu_count() or 1,
        accelerator="kvm" if Machine(accelerator=accelerator).uses_kvm else "tcg",
        tools={
            "QEMU": emulator.version(),
            "virtme-ng": version("virtme-ng"),
        },
    )


def describe_kernel(kernel: Kernel, *, patched: bool) -> runfile.Kernel:
    lines = kernel.config.read_text().splitlines() if kernel.config else []
    config = [line for line in lines if line.startswith("CONFIG_")]
    return runfile.Kernel(release=kernel.release, patched=patched, config=config)


def machine_for(case: Case, accelerator: str) -> Machine:
    try:
        machine = Machine(
            **case.hardware, accelerator="tcg" if case.machine.icount else accelerator
        )
    except Error as error:
        raise Error(f"{case.name}: {error}; run it directly on a machine of its size") from error
    if machine.total_mib > (available := host_resources().memory_mib):
        raise Error(f"{case.name} needs {machine.total_mib} MiB, and the host has {available}")
    return machine


def command(suite: Suite, case: Case, policy: Policy, seed: int) -> list[str]:
    return ["sh", "-c", SWITCH, "n" if policy == "classic" else "y", *suite.command(case, seed)]


def code_id(suite: Suite, scenario: str) -> str:
    return cache.key(json.dumps(suite.code(scenario), sort_keys=True))


@dataclass(frozen=True)
class Rig:
    run_id: str
    suite: Suite
    kernels: Mapping[Policy, Kernel]
    accelerator: str
    envs: Mapping[str, Mapping[str, str]]

    def _boot(self, case: Case, policy: Policy, seed: int) -> guest.GuestResult:
        machine, env = machine_for(case, self.accelerator), self.envs[case.scenario]
        argv = command(self.suite, case, policy, seed)
        run = partial(guest.run, self.kernels[policy], argv=argv, timeout=case.machine.timeout_s)
        if case.scenario != "locks":
            return run(machine, env=env)
        # The scenario and QEMU's plugin talk through files.
        with guest.private_folder() as folder:
            plugin = (str(self.suite.folder / "bin/lru_gen_lock_counter.so"), f"dir={folder}")
            env = {**env, "LRU_GEN_LOCK_COUNTER": str(folder.resolve())}
            return run(replace(machine, plugin=plugin), env=env, writable=[folder])

    def measure(self, case: Case, policy: Policy, seed: int) -> Point:
        start = time.monotonic()
        result = self._boot(case, policy, seed)
        if result.status is None and not result.console:
            # The host's fault, so the point stays to be measured.
            raise process.failure("start a guest", result.output)
        outcome = output.parse(result.output, result.status, result.failure)
        log = [
            process.tail(result.output),
            console.excerpt(result.console) if result.failure else "",
        ]
        return Point(
            case=case.name,
            policy=policy,
            seed=seed,
            kernel=self.kernels[policy].id,
            code=code_id(self.suite, case.scenario),
            run=self.run_id,
            seconds=round(time.monotonic() - start, 1),
            log="\n".join(log).splitlines() if outcome.invalid else [],
            **vars(outcome),
        )
