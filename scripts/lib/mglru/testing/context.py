# SPDX-License-Identifier: GPL-2.0
"""What the suites share. Each part is made when a suite first asks for it."""

import argparse
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path

from mglru import options, source
from mglru.errors import Error
from mglru.kernel import Kernel, Workspace, workspace
from mglru.testing.tap import Parser


class Context:
    def __init__(self, args: argparse.Namespace, scratch: Path, *, stock: bool = False) -> None:
        self.args = args
        self.scratch = scratch
        self.stock = stock
        self.gcov_folders: list[Path] = []
        self._build_error: Error | None = None

    @cached_property
    def base(self) -> source.Base:
        return source.resolve(self.args.source)

    @cached_property
    def tap(self) -> Parser:
        return Parser(self.base.tree)

    @cached_property
    def kernel(self) -> Kernel:
        # Several suites need it, and one failed build says enough.
        if self._build_error:
            raise Error("there is no kernel to test: see the first failure")
        try:
            return options.chosen_kernel(self.args, stock=self.stock, arch=self.args.arch)
        except Error as error:
            self._build_error = error
            raise

    def workspace(self) -> AbstractContextManager[Workspace]:
        args = self.args
        return workspace(
            debug=args.debug,
            sanitizers=args.sanitizers,
            arch=args.arch,
            config=args.config,
            source=args.source,
        )

    def on_debug_flavour(self) -> "Context":
        return Context(argparse.Namespace(**vars(self.args) | {"debug": True}), self.scratch)

    def on_stock_kernel(self) -> "Context":
        args = argparse.Namespace(**vars(self.args) | {"kernel": None})
        return Context(args, self.scratch, stock=True)
