# SPDX-License-Identifier: GPL-2.0
"""The package command."""

import argparse
from pathlib import Path

from mglru import cache, options, outdir, process, source
from mglru.errors import Error
from mglru.package import deb, patches, rpm, workspace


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
    add("--no-deb", action="store_true", help="make no .deb; without --rpm, build nothing")
    add("--rpm", action="store_true", help="also make an RPM, from the same objects")


def main(args: argparse.Namespace) -> int:
    formats = [*([] if args.no_deb else [deb.write]), *([rpm.write] if args.rpm else [])]
    if args.config and not formats:
        raise Error("--no-deb builds nothing without --rpm, so it does not go with --config")
    with outdir.filling(args.dir) as folder:
        base = source.resolve(args.source)
        patches.write(folder, base)
        if formats:
            with workspace.configured(args.source, args.config) as space:
                for write in formats:
                    write(space, folder)
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        sums = "".join(f"{cache.sha256(path)}  {path.relative_to(folder)}\n" for path in files)
        (folder / "SHA256SUMS").write_text(sums)
    process.say(f"the release for Linux {base.version} is in {args.dir}")
    return 0
