# SPDX-License-Identifier: GPL-2.0
"""What figures from the counted clock are a model of. Every table and plot of them says so."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from mglru.devices import DEVICES
from mglru.lab.compare import Result

CPU = "one CPU at one instruction a nanosecond, with no caches and no contention"


def models(results: Iterable[Result]) -> list[str]:
    """A sentence for each device that any of the results ran on."""
    swaps = defaultdict(set)
    for result in results:
        if result.device:
            swaps[result.device].add(result.case.machine.swap)
    return [
        f'Figures "on {device}" are a model: {CPU}; {_storage(device, kinds - {"none"})}.'
        for device, kinds in swaps.items()
    ]


def _storage(name: str, swaps: Collection[str]) -> str:
    # A later release may have saved a device that this one does not know.
    device = f"a device of {DEVICES[name].description}" if name in DEVICES else f"the device {name}"
    if not swaps:
        return f"files on {device}"
    if "zram" not in swaps:
        return f"files and swap on {device}"
    where = "zram" if len(swaps) == 1 else "it or on zram, by case"
    return f"files on {device}, and swap on {where}"
