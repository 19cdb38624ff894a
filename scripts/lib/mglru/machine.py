# SPDX-License-Identifier: GPL-2.0
"""The virtual hardware of a guest."""

import functools
import os
import platform
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from mglru.errors import Error

SWAP_KINDS = ("none", "zram", "disk")
ACCELERATORS = ("auto", "kvm", "tcg")
MIN_MEMORY_MIB = 96
MIN_DISK_MIB = 16
MAX_CPUS = 8  # CONFIG_NR_CPUS in base.config
MAX_NODES = 8


@dataclass(frozen=True)
class Machine:
    memory_mib: int = 1024
    cpus: int = 1
    # Memory is split evenly and CPUs are dealt out in turn, so a node may have no CPU.
    nodes: int = 1
    swap: str = "none"
    swap_mib: int = 1024
    disk_mib: int = 1024
    # One guest nanosecond is then one instruction.
    icount: bool = False
    accelerator: str = "auto"
    kernel_args: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        rules = {
            f"at least {MIN_MEMORY_MIB} MiB of memory": self.memory_mib >= MIN_MEMORY_MIB,
            f"1 to {MAX_CPUS} CPUs": 1 <= self.cpus <= MAX_CPUS,
            f"1 to {MAX_NODES} NUMA nodes": 1 <= self.nodes <= MAX_NODES,
            f"swap to be one of {', '.join(SWAP_KINDS)}": self.swap in SWAP_KINDS,
            "at least 1 MiB of swap, or none": self.swap == "none" or self.swap_mib >= 1,
            f"a disk of at least {MIN_DISK_MIB} MiB, or 0 for none": (
                self.disk_mib == 0 or self.disk_mib >= MIN_DISK_MIB
            ),
            f"one of {', '.join(ACCELERATORS)} to run it": self.accelerator in ACCELERATORS,
            "TCG to count instructions": not (self.icount and self.accelerator == "kvm"),
            "kernel arguments without double quotes": '"' not in "".join(self.kernel_args),
        }
        for rule, holds in rules.items():
            if not holds:
                raise Error(f"a guest needs {rule}")

    @property
    def uses_kvm(self) -> bool:
        if self.accelerator == "auto":
            return not self.icount and kvm_works()
        return self.accelerator == "kvm"

    def qemu_options(self) -> list[str]:
        if self.uses_kvm:
            return []
        return [
            # Emulation is slowed by a fifth level of page tables, by byte-wise string copies,
            # and by handing each disk request to another thread.
            *("-cpu", "max,-la57,-erms,-fsrm"),
            *("-global", "virtio-blk-pci.ioeventfd=off"),
            # QEMU would also poll 64 descriptors for each serial device whenever a timer moves.
            *("-global", "virtio-serial-pci.ioeventfd=off"),
            *(("-icount", "shift=0,sleep=off") if self.icount else ()),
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
        # The kernel warns if CPUs of one socket are on different nodes.
        sockets = self.cpus if self.nodes > 1 else 1
        options = [f"--memory={self.memory_mib}M", f"--cpus={self.cpus},sockets={sockets}"]
        if not self.uses_kvm:
            options.append("--disable-kvm")
        if self.nodes > 1:
            share, rest = divmod(self.memory_mib, self.nodes)
            for node in range(self.nodes):
                cpus = "".join(f",cpus={cpu}" for cpu in range(node, self.cpus, self.nodes))
                options.append(f"--numa={share + (rest if node == 0 else 0)}M{cpus}")
        return options


def kvm_works() -> bool:
    """On some hosts /dev/kvm opens and yet no guest boots. Their CPUs show neither flag."""
    return (
        platform.machine() == "x86_64"
        and os.access("/dev/kvm", os.R_OK | os.W_OK)
        and bool(re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text()))
    )


@functools.cache
def disk_aio() -> str:
    """io_uring, which is much the fastest, unless this QEMU lacks it or the host forbids it."""
    drive = f"if=none,format=raw,readonly=on,aio=io_uring,file={__file__.replace(',', ',,')}"
    qemu = ["qemu-system-x86_64", "-M", "none", "-display", "none", "-monitor", "stdio"]
    probe = subprocess.run([*qemu, "-drive", drive], input=b"quit\n", capture_output=True)
    return "threads" if probe.returncode or probe.stderr else "io_uring"
