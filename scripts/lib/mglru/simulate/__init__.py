# SPDX-License-Identifier: GPL-2.0
"""`mglru simulate`: the policy's own source, run on the host against a model of the kernel."""

from __future__ import annotations

from argparse import REMAINDER, ArgumentParser, Namespace, _SubParsersAction


def register(subparsers: _SubParsersAction[ArgumentParser]) -> None:
    # It shares its command line with replay, so it takes every word and sorts them.
    simulate = subparsers.add_parser(
        "simulate",
        help="run the policy in a simulator, with no kernel or guest",
        add_help=False,
        prefix_chars="\0",
    )
    simulate.add_argument("words", nargs=REMAINDER)
    simulate.set_defaults(func=_simulate)


# The other commands do not pay for these imports.
def _simulate(options: Namespace) -> int:
    from mglru.simulate import command

    return command.main(options.words)
