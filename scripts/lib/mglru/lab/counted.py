# SPDX-License-Identifier: GPL-2.0
"""Putting cases on the counted clock."""

from argparse import ArgumentParser, Namespace

from mglru.devices import DEVICES
from mglru.errors import Error
from mglru.lab.runfile import Case

DEFAULT_DEVICE = "nvme"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--clock",
        type=str.lower,
        choices=("host", "counted"),
        help="counted: time is instructions and storage is a model, so times repeat "
        "(default: host, or counted with --device)",
    )
    models = "; ".join(f"{name}, {device.description}" for name, device in DEVICES.items())
    parser.add_argument(
        "--device",
        type=str.lower,
        choices=DEVICES,
        help=f"the counted clock's storage: {models} (default: {DEFAULT_DEVICE})",
    )


def apply(args: Namespace, cases: list[Case]) -> None:
    if args.clock == "host" and args.device:
        raise Error("--device belongs to the counted clock, so it does not go with --clock host")
    if args.clock != "counted" and not args.device:
        return
    if args.accel == "kvm":
        raise Error("the counted clock needs emulation, so it does not go with --accel kvm")
    if wide := [case.name for case in cases if case.machine.cpus > 1]:
        raise Error(f"the counted clock has one CPU, and these need more: {', '.join(wide)}")
    for case in cases:
        case.machine = case.machine._replace(icount=True, device=args.device or DEFAULT_DEVICE)
        # A program's counters lead only for want of a clock that can be trusted.
        if case.limit_mib is not None:
            case.metrics.sort(key=lambda metric: metric.name != "throughput")
