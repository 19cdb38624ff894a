# SPDX-License-Identifier: GPL-2.0
"""Command-line options that several commands share."""

import argparse
from pathlib import Path

from mglru import kconfig, kernel
from mglru.errors import Error
from mglru.machine import ACCELERATORS


def add_source(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--source",
        type=Path,
        metavar="PATH",
        help="an unpatched Linux 7.3.y tarball or tree (default: download one)",
    )


def add_stock(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stock", action="store_true", help="leave the kernel unpatched")


def add_build(parser: argparse.ArgumentParser) -> None:
    """Add --source, --config and --debug, which are kernel.build()'s arguments too."""
    add_source(parser)
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="Kconfig settings to put on top of ours"
    )
    parser.add_argument(
        "--debug", action="store_true", help="with lockdep, mm's checks and fault injection"
    )


def add_sanitizer(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sanitizer",
        dest="sanitizers",
        action="append",
        default=[],
        type=str.lower,
        choices=kconfig.SANITIZERS,
        help="as --debug, but with this in place of lockdep; may be repeated",
    )


def add_accelerator(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--accel",
        type=str.lower,
        choices=ACCELERATORS,
        default="auto",
        help="kvm, or tcg to emulate (default: kvm where the CPU supports it)",
    )


def add_image(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--kernel", type=Path, metavar="IMAGE", help="boot this bzImage instead of building one"
    )


def chosen_kernel(
    args: argparse.Namespace, *, stock: bool = False, arch: str = "x86_64", cpus: int = 1
) -> kernel.Kernel:
    """The kernel that the options of add_build(), add_sanitizer() and add_image() ask for."""
    if not args.kernel:
        return built_kernel(args, stock=stock, arch=arch, cpus=cpus)
    if stock or args.debug or args.config:
        raise Error("--kernel builds nothing, so it does not go with --stock, --debug or --config")
    if args.sanitizers or arch != "x86_64":
        raise Error("--kernel builds nothing, so it does not go with --sanitizer or --arch")
    return kernel.from_image(args.kernel)


def built_kernel(
    args: argparse.Namespace, *, stock: bool, arch: str, cpus: int = 1
) -> kernel.Kernel:
    return kernel.build(
        stock=stock,
        debug=args.debug,
        sanitizers=args.sanitizers,
        arch=arch,
        cpus=cpus,
        config=args.config,
        source=args.source,
    )
