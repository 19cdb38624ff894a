# SPDX-License-Identifier: GPL-2.0
"""The boot command."""

import argparse
import shlex
import sys
from functools import partial
from pathlib import Path

from harness.model import SWAP_KINDS
from harness.options import mebibytes
from mglru import guest, options, process
from mglru.devices import DEVICES
from mglru.errors import Error
from mglru.machine import Machine

MAX_SIZE_TIB = 64


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "argv", nargs="*", metavar="COMMAND", help="after --, what to run instead of a shell"
    )
    options.add_stock(parser)
    options.add_build(parser)
    options.add_sanitizer(parser)
    options.add_image(parser)
    options.add_accelerator(parser)
    add = parser.add_argument
    size = partial(mebibytes, least=0)
    add("--memory", type=size, default="1G", metavar="SIZE", help="default: %(default)s")
    add("--cpus", type=int, metavar="N", help="default: 2, or 1 with --device")
    add("--nodes", type=int, default=1, metavar="N", help="NUMA nodes (default: %(default)s)")
    add("--swap", type=str.lower, choices=SWAP_KINDS, default="zram", help="default: %(default)s")
    add("--swap-size", type=size, default="1G", metavar="SIZE", help="default: %(default)s")
    add(
        "--disk-size",
        type=size,
        default="4G",
        metavar="SIZE",
        help="the empty ext4 disk at $LRU_GEN_TEST_DIR (default: %(default)s)",
    )
    add("--icount", action="store_true", help="make a guest nanosecond one instruction")
    about = "the counted clock: --icount, with the disk and swap on this model"
    add("--device", type=str.lower, choices=DEVICES, help=about)
    add("--append", action="append", default=[], metavar="ARGS", help="more kernel arguments")
    add(
        "--rwdir",
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        help="a folder of the host that the guest may write to",
    )
    add(
        "--timeout",
        type=int,
        default=3600,
        metavar="SECONDS",
        help="take COMMAND as hung after this long, 0 for never (default: %(default)s)",
    )
    add("--console-log", type=Path, metavar="FILE", help="save the kernel's console")


def main(args: argparse.Namespace) -> int:
    machine = Machine(
        memory_mib=args.memory,
        cpus=args.cpus if args.cpus is not None else 1 if args.device else 2,
        nodes=args.nodes,
        swap=args.swap,
        swap_mib=args.swap_size,
        disk_mib=args.disk_size,
        icount=args.icount or bool(args.device),
        device=args.device,
        accelerator=args.accel,
        kernel_args=_split(args.append),
    )
    if not args.argv and not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise Error("a shell needs a terminal; give a command instead: boot -- COMMAND")
    if max(args.memory, args.swap_size, args.disk_size) >= MAX_SIZE_TIB << 20:
        raise Error(f"a size must be below {MAX_SIZE_TIB} TiB; a plain number counts MiB")
    if args.timeout < 0:
        raise Error("--timeout cannot be negative")
    for folder in args.rwdir:
        if not folder.is_dir():
            raise Error(f"--rwdir {folder} is not a folder")
    if args.console_log:
        args.console_log.touch()

    kernel = options.chosen_kernel(args, stock=args.stock, cpus=machine.cpus)
    kernel.check_cpus(machine.cpus)
    process.say(f"booting {kernel.release} ({'KVM' if machine.uses_kvm else 'emulated'})")
    if args.argv:
        timeout = args.timeout or None
        result = guest.run(
            kernel, machine, args.argv, timeout=timeout, writable=args.rwdir, attach=True
        )
    else:
        result = guest.shell(kernel, machine, writable=args.rwdir)
    if args.console_log:
        args.console_log.write_text(result.console)
    result.check()
    return result.status or 0


def _split(lines: list[str]) -> tuple[str, ...]:
    try:
        return tuple(argument for line in lines for argument in shlex.split(line))
    except ValueError as error:
        raise Error(f"--append: {error}") from error
