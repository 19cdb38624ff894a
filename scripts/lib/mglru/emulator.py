# SPDX-License-Identifier: GPL-2.0
"""What the host's QEMU can do."""

import functools
import subprocess

from mglru import host, process

PROGRAM = "qemu-system-x86_64"
# With deba78709a ("accel/tcg: Always lock pages before translation").
SAFE_IN_THREADS = (8, 1)


@functools.cache
def version() -> str:
    host.require({PROGRAM: host.BOOT[PROGRAM]})
    return process.run("run QEMU", [PROGRAM, "--version"]).partition(" version ")[2].split()[0]


def runs_cpus_in_parallel() -> bool:
    """Whether emulated CPUs may have a thread each.

    In an older QEMU one thread can translate a breakpoint while another replaces it, as the
    kernel does for every static key. The stale translation then kills the guest.
    """
    major, minor, *_ = version().split(".")
    return (int(major), int(minor)) >= SAFE_IN_THREADS


@functools.cache
def disk_aio() -> str:
    """io_uring, which is much the fastest, unless this QEMU lacks it or the host forbids it."""
    drive = f"if=none,format=raw,readonly=on,aio=io_uring,file={__file__.replace(',', ',,')}"
    qemu = [PROGRAM, "-M", "none", "-display", "none", "-monitor", "stdio"]
    probe = subprocess.run([*qemu, "-drive", drive], input=b"quit\n", capture_output=True)
    return "threads" if probe.returncode or probe.stderr else "io_uring"
