# SPDX-License-Identifier: GPL-2.0
"""Block devices under a scenario's files."""

import os
import subprocess

from harness import clock
from harness.counters import read_text, write_text
from harness.model import MIB, Skip
from harness.run import Run

ZRAM_CONTROL = "/sys/class/zram-control"


def move_to_ram_disk(run: Run, data_mib: int) -> None:
    """Mount a fresh ext4 on zram over run.dir.

    The page cache sees a block device like any other, but in an emulated guest
    a read costs a tenth of a round trip to the host. The counted clock's disk makes none.
    """
    if clock.counted():
        return
    if not os.path.exists(ZRAM_CONTROL):
        raise Skip("needs zram to keep its files on: modprobe zram")
    number = int(read_text(f"{ZRAM_CONTROL}/hot_add"))
    run.cleanup.callback(write_text, f"{ZRAM_CONTROL}/hot_remove", number)
    write_text(f"/sys/block/zram{number}/disksize", (data_mib * 9 // 8 + 32) * MIB)

    device = f"/dev/zram{number}"
    bare = ["-b4096", "-m0", "-N64", "-O", "^has_journal,^resize_inode", "-E", "nodiscard"]
    run.call(["mkfs.ext4", "-q", *bare, device])
    run.call(["mount", "-t", "ext4", "-o", "noinit_itable", device, run.dir])
    run.cleanup.callback(subprocess.run, ["umount", run.dir], check=True)
