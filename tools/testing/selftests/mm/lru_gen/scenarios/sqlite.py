# SPDX-License-Identifier: GPL-2.0
"""SQLite under a limit of a third of its data, with no swap.

Zipfian lookups of scattered rows, with a scan of the whole table in the middle
of each round. One round warms up, and two are measured. Every answer is checked.
  read  SQLite's default, with read()
  mmap  with mmap_size raised as far as the library allows

The library is the one that Python's sqlite3 module uses. "throughput" counts the
scans' time, and "p99" is of the lookups.
"""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial

from harness import stage
from harness.model import Case, Failure, Machine, WrongData
from harness.options import by_size, integer, positive
from harness.run import Run

ROWS_PER_MIB = 2300
ROUNDS = 2


def add_options(parser: ArgumentParser) -> None:
    add, rows = parser.add_argument, integer(100_000, 2**31 - 1)
    add("--rows", type=rows, metavar="N", help="by --size: 100,000, 280,000 or 4 million")
    add("--lookups", type=positive, metavar="N", help="in a round; default: a tenth of --rows")
    stage.add_options(parser)


def sizes(options: Namespace) -> tuple[int, int]:
    # The library maps at most 2 GiB.
    rows = options.rows or by_size(options, test=100_000, quick=280_000, full=4_000_000)
    return rows, options.lookups or rows // by_size(options, test=50, quick=10, full=10)


def query(mapped: bool, run: Run) -> None:
    import multiprocessing
    import sqlite3

    from harness import sqlite_load

    rows, lookups = sizes(run.options)
    run.version("sqlite", sqlite3.sqlite_version)
    scene, path = stage.Stage(run), f"{run.dir}/items.db"
    sqlite_load.create(path, rows)
    scene.service.forbid_swap()
    ours, theirs = multiprocessing.Pipe()

    def serve() -> None:
        """In a child, whose code the harness holds locked and outside the limit."""
        ours.close()
        scene.service.enter()
        reader = sqlite_load.Reader(path, rows, run.options.seed, mapped=mapped)
        try:
            while count := theirs.recv():
                started = time.monotonic()
                latencies = reader.rounds(count, lookups)
                theirs.send((time.monotonic() - started, latencies))
        except WrongData as error:
            theirs.send(error)

    def ask(rounds: int) -> tuple[float, Sequence[float]]:
        try:
            ours.send(rounds)
            reply: tuple[float, Sequence[float]] | WrongData = ours.recv()
        except EOFError:
            raise Failure("the process that uses SQLite has ended") from None
        if isinstance(reply, WrongData):
            raise reply
        return reply

    child = multiprocessing.get_context("fork").Process(target=serve)
    child.start()
    run.cleanup.callback(child.kill)
    theirs.close()
    scene.press()
    ask(1)
    with scene.measured():
        elapsed, latencies = ask(ROUNDS)
    run.measure("throughput", len(latencies) / elapsed)
    run.measure("p99", 1000 * stage.p99(latencies))


def cases(options: Namespace) -> list[Case]:
    rows, lookups = sizes(options)
    data_mib = rows // ROWS_PER_MIB

    def build(name: str, limit_mib: int) -> Case:
        machine = Machine(
            memory_mib=160 + limit_mib,
            disk_mib=32 + data_mib * 9 // 8,
            timeout_s=300 + rows // 1000 + lookups // 10,
        )
        body, metrics = partial(query, name == "mmap"), stage.service_metrics("lookups/s")
        default = options.size != "test" or name == "read"
        return Case(name, body, machine, metrics, (), (stage.GROUP,), default)

    return [
        case
        for name in ("read", "mmap")
        for case in stage.vary(options, data_mib // 3, partial(build, name))
    ]
