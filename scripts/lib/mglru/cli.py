# SPDX-License-Identifier: GPL-2.0
"""The command line."""

import argparse
import signal
from collections.abc import Callable
from pathlib import Path

from mglru import boot, errors, guest, options, patchset, process, source, tree
from mglru.arch import ARCHES
from mglru.package import command as package
from mglru.series import command as series
from mglru.testing import command as test


def _build(args: argparse.Namespace) -> int:
    print(options.built_kernel(args, stock=args.stock, arch=args.arch).image)
    return 0


def _tree(args: argparse.Namespace) -> int:
    base = source.resolve(args.source)
    tree.export(args.dir, base, {} if args.stock else patchset.changes(base))
    process.say(f"{'unpatched' if args.stock else 'patched'} Linux {base.version} is in {args.dir}")
    return 0


def _apply(args: argparse.Namespace) -> int:
    base = source.Base(args.dir.resolve(), source.check(args.dir), cached=False)
    tree.apply(base.tree, patchset.changes(base))
    process.say(f"patched Linux {base.version} in {args.dir}")
    return 0


def _parser(argv: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mglru", description="Build, boot and test Linux with this multi-gen LRU."
    )
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")

    def add(
        name: str, func: Callable[[argparse.Namespace], int], text: str
    ) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=text, description=text, allow_abbrev=False)
        command.set_defaults(func=func)
        return command

    boot.add_arguments(add("boot", boot.main, "boot the kernel into a shell, or run a command"))
    test.add_arguments(add("test", test.main, "run the linters and the tests"))

    command = add("build", _build, "build the kernel and print the image's path")
    options.add_stock(command)
    options.add_build(command)
    options.add_sanitizer(command)
    command.add_argument("--arch", choices=ARCHES, default="x86_64", help="default: %(default)s")

    command = add("tree", _tree, "write a patched kernel source tree")
    command.add_argument("dir", type=Path, metavar="DIR", help="a new or empty folder")
    options.add_stock(command)
    options.add_source(command)

    command = add("apply", _apply, "patch your own Linux 7.3.y tree, all or nothing")
    command.add_argument("dir", type=Path, metavar="DIR")

    series.add_arguments(add("series", series.main, "write the patches as mails for linux-mm"))
    package.add_arguments(add("package", package.main, "write the release: patches and a .deb"))

    # The lab's imports would slow every boot.
    if not (argv and argv[0] in commands.choices):
        from mglru import lab, simulate

        lab.register(commands)
        simulate.register(commands)
    return parser


def _interrupted(number: int, _frame: object) -> None:
    guest.stop_all()
    raise KeyboardInterrupt(128 + number)


def main(argv: list[str]) -> int:
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupted)
    try:
        args = _parser(argv).parse_args(argv)
        return int(args.func(args))
    except (errors.Error, OSError) as error:
        return errors.report(error)
    except KeyboardInterrupt as interrupt:
        return int(interrupt.args[0])
