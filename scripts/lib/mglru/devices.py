# SPDX-License-Identifier: GPL-2.0
"""The storage of the counted clock: null_blk devices, which run on the guest's own timers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Device:
    latency_us: int
    megabytes_per_second: int

    @property
    def description(self) -> str:
        us, mb = self.latency_us, self.megabytes_per_second
        latency = f"{us / 1000:g} ms" if us >= 1000 else f"{us} µs"
        return f"{latency} and " + (f"{mb / 1000:g} GB/s" if mb >= 1000 else f"{mb} MB/s")

    @property
    def null_blk_settings(self) -> str:
        """Its `completion_nsec`, and its `mbps`, which is in MiB."""
        return f"{self.latency_us * 1000} {round(self.megabytes_per_second * 1e6 / 2**20)}"


DEVICES = {"nvme": Device(80, 2000), "cloud": Device(1000, 250)}


def backing_mib(size_mib: int) -> int:
    """The guest's memory that holds so much data. Each page takes 105 bytes of bookkeeping."""
    return size_mib * 40 // 39
