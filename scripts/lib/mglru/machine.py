# SPDX-License-Identifier: GPL-2.0
"""The virtual hardware of a guest."""

import os
import platform
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.model import SWAP_KINDS
from mglru import emulator, host
from mglru.devices import DEVICES, backing_mib
from mglru.errors import Error

ACCELERATORS = ("auto", "kvm", "tcg")
MIN_MEMORY_MIB = 96
MIN_DISK_MIB = 16
# Any host may give a guest this many, and a larger host as many as it has.
FEW_CPUS = 8
MAX_CPUS = 255  # the 8-bit APIC IDs, less the one for broadcasts
MAX_NODES = 8


@dataclass(frozen=True)
class Machine:
    """A guest that this host can boot. A scenario's own Machine may ask for a larger one."""

    memory_mib: int = 1024
    cpus: int = 1
    # Memory is split evenly and CPUs are dealt out in turn, so a node may have no CPU.
    nodes: int = 1
    # The nodes without one are slow, so that the others demote to them.
    tiered: bool = False
    swap: str = "none"
    swap_mib: int = 1024
    disk_mib: int = 1024
    # One guest nanosecond is then one instruction.
    icount: bool = False
    # Modelled storage in place of disks that the host serves. With icount, the counted clock.
    device: str | None = None
    accelerator: str = "auto"
    kernel_args: tuple[str, ...] = ()
    # A TCG plugin's file, and then its arguments.
    plugin: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        most_cpus = min(max(FEW_CPUS, host.cpus()), MAX_CPUS)
        rules = {
            f"at least {MIN_MEMORY_MIB} MiB of memory": self.memory_mib >= MIN_MEMORY_MIB,
            f"1 to {most_cpus} CPUs on this host": 1 <= self.cpus <= most_cpus,
            f"1 to {MAX_NODES} NUMA nodes": 1 <= self.nodes <= MAX_NODES,
            f"swap to be one of {', '.join(SWAP_KINDS)}": self.swap in SWAP_KINDS,
            "at least 1 MiB of swap, or none": self.swap == "none" or self.swap_mib >= 1,
            f"a disk of at least {MIN_DISK_MIB} MiB, or 0 for none": (
                self.disk_mib == 0 or self.disk_mib >= MIN_DISK_MIB
            ),
            f"one of {', '.join(ACCELERATORS)} to run it": self.accelerator in ACCELERATORS,
            "TCG to count instructions": not (self.icount and self.accelerator == "kvm"),
            "one counted CPU for a plugin": not self.plugin or (self.icount and self.cpus == 1),
            f"its device to be one of {', '.join(DEVICES)}": self.device in (None, *DEVICES),
            "one CPU for the counted clock": not self.device or (self.icount and self.cpus == 1),
            "kernel arguments without double quotes": '"' not in "".join(self.kernel_args),
        }
        for rule, holds in rules.items():
            if not holds:
                raise Error(f"a guest needs {rule}")

    @property
    def total_mib(self) -> int:
        """All of its memory, with that which the modelled devices take at boot."""
        stored = self.disk_mib + (self.swap_mib if self.swap == "disk" else 0)
        return self.memory_mib + (backing_mib(stored) if self.device else 0)

    @property
    def uses_kvm(self) -> bool:
        if self.accelerator == "auto":
            return not self.icount and kvm_works()
        return self.accelerator == "kvm"

    @property
    def host_threads(self) -> int:
        """The threads that run its CPUs."""
        if self.cpus == 1 or self.uses_kvm:
            return self.cpus
        return 1 if self.icount or not emulator.runs_cpus_in_parallel() else self.cpus

    def qemu_options(self) -> list[str]:
        tiers = self.tier_options() if self.tiered else []
        if self.uses_kvm:
            return tiers
        plugin = ",".join(word.replace(",", ",,") for word in self.plugin)
        return [
            *tiers,
            *(("-accel", "tcg,thread=single") if self.host_threads < self.cpus else ()),
            # Emulation is slowed by a fifth level of page tables, by byte-wise string copies,
            # and by handing each disk request to another thread.
            *("-cpu", "max,-la57,-erms,-fsrm"),
            *("-global", "virtio-blk-pci.ioeventfd=off"),
            # QEMU would also poll 64 descriptors for each serial device whenever a timer moves.
            *("-global", "virtio-serial-pci.ioeventfd=off"),
            *(("-icount", "shift=0,sleep=off") if self.icount else ()),
            *(("-plugin", f"file={plugin}") if plugin else ()),
        ]

    def clock_args(self) -> list[str]:
        """State the emulated TSC's rate, which a guest on a busy host can misjudge tenfold."""
        if self.uses_kvm or platform.machine() != "x86_64":
            return []
        # The guest reads the host's TSC, and x86 derives BogoMIPS as twice its rate in MHz.
        bogomips = re.findall(r"^bogomips\s*: ([\d.]+)", Path("/proc/cpuinfo").read_text(), re.M)
        khz = 1_000_000 if self.icount else round(float(bogomips[0]) * 500)
        return [f"tsc_early_khz={khz}", "tsc=reliable"]

    def virtme_options(self) -> list[str]:
        if self.uses_kvm and not os.access("/dev/kvm", os.R_OK | os.W_OK):
            raise Error("cannot open /dev/kvm; use --accel tcg")
        options = [f"--memory={self.total_mib}M", f"--cpus={self.topology}"]
        if not self.uses_kvm:
            options.append("--disable-kvm")
        return options + [f"--numa={mib}M{cpus}" for mib, cpus in self.numa_nodes()]

    @property
    def topology(self) -> str:
        # The kernel warns if CPUs of one socket are on different nodes.
        return f"{self.cpus},sockets={self.cpus if self.nodes > 1 else 1}"

    def numa_nodes(self) -> Iterator[tuple[int, str]]:
        """If there are several, each node's memory, and its CPUs as QEMU lists them."""
        share, rest = divmod(self.memory_mib, self.nodes)
        # The devices are filled from the only CPU, and so from the first node.
        rest += self.total_mib - self.memory_mib
        for node in range(self.nodes if self.nodes > 1 else 0):
            cpus = "".join(f",cpus={cpu}" for cpu in range(node, self.cpus, self.nodes))
            yield share + (rest if node == 0 else 0), cpus

    def tier_options(self) -> list[str]:
        """The firmware's word on each node's speed, from which the kernel makes memory tiers."""
        options = ["-machine", "hmat=on"]
        for node in range(self.nodes):
            slow = node >= self.cpus
            link = f"hmat-lb,initiator=0,target={node},hierarchy=memory,data-type=access"
            options += ["-numa", f"{link}-latency,latency={400 if slow else 100}"]
            options += ["-numa", f"{link}-bandwidth,bandwidth={10 if slow else 40}G"]
        return options


def kvm_works() -> bool:
    """On some hosts /dev/kvm opens and yet no guest boots. Their CPUs show neither flag."""
    return (
        platform.machine() == "x86_64"
        and os.access("/dev/kvm", os.R_OK | os.W_OK)
        and bool(re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text()))
    )
