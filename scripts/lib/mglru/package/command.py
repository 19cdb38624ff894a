# SPDX-License-Identifier: GPL-2.0
"""The package command."""

import argparse
from pathlib import Path

from mglru import cache, options, outdir, process, source
from mglru.errors import Error
from mglru.package import deb, patches


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("dir", type=Path, metavar="DIR", help="a new or empty folder")
    options.add_source(parser)
    add(
        "--config",
        type=Path,
        metavar="FILE",
        help="a whole .config to use in place of ours, or Kconfig settings to put on top of ours",
    )
    add("--no-deb", action="store_true", help="write only the patches, and build nothing")


def main(args: argparse.Namespace) -> int:
    if args.no_deb and args.config:
        raise Error("--no-deb builds nothing, so it does not go with --config")
    with outdir.filling(args.dir) as folder:
        base = source.resolve(args.source)
        patches.write(folder, base)
        if not args.no_deb:
            deb.write(folder, args.source, args.config)
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        sums = "".join(f"{cache.sha256(path)}  {path.relative_to(folder)}\n" for path in files)
        (folder / "SHA256SUMS").write_text(sums)
    process.say(f"the release for Linux {base.version} is in {args.dir}")
    return 0
