# SPDX-License-Identifier: GPL-2.0
"""A swap device that is slow itself, since io.max does not hold back swap."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from harness.counters import read_text, write_text
from harness.model import Failure
from harness.run import Run

DRIVER = "/sys/module/null_blk"
CONFIGFS = "/sys/kernel/config"
NAME = "lru_gen_slow"
PATH = f"/dev/{NAME}"
SIZE_MIB = 8
SETTINGS = {
    "size": SIZE_MIB,
    "memory_backed": 1,
    "mbps": 2,
    # A request must fit in the bandwidth of 20 ms.
    "max_sectors": 64,
    # A full queue would hold reclaim back.
    "hw_queue_depth": 1024,
    "power": 1,
}


def create(run: Run) -> None:
    if not os.path.exists(f"{CONFIGFS}/nullb"):
        run.call(["mount", "-t", "configfs", "none", CONFIGFS])
        run.cleanup.callback(subprocess.run, ["umount", CONFIGFS], check=True)
    folder = f"{CONFIGFS}/nullb/{NAME}"
    os.mkdir(folder)
    run.cleanup.callback(os.rmdir, folder)
    for name, value in SETTINGS.items():
        write_text(f"{folder}/{name}", value)
    run.cleanup.callback(take_off)


def is_on() -> bool:
    return PATH in read_text("/proc/swaps").split()


def bytes_written() -> int:
    return 512 * int(read_text(f"/sys/block/{NAME}/stat").split()[6])


def must_run(*argv: str) -> None:
    done = subprocess.run(argv, capture_output=True, text=True)
    if done.returncode:
        raise Failure(f"{argv[0]} ended with status {done.returncode}: {done.stderr}")


def take_off() -> None:
    """It fails, and leaves the device on, if the pages do not fit."""
    for _ in range(3):
        if is_on():
            subprocess.run(["swapoff", PATH], capture_output=True)


@contextmanager
def preferred() -> Iterator[None]:
    """Meanwhile, it is the first swap device to be used."""
    if not bytes_written():
        # It takes a page of memory at the first write to each, which reclaim cannot wait for.
        must_run("dd", "if=/dev/zero", f"of={PATH}", "bs=1M", f"count={SIZE_MIB}", "oflag=direct")
        must_run("mkswap", "--quiet", PATH)
    if not is_on():
        must_run("swapon", "--priority=32767", PATH)
    try:
        yield
    finally:
        take_off()
