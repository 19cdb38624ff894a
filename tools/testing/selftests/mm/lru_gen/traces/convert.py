# SPDX-License-Identifier: GPL-2.0
"""Reads a trace of any format, and has lru_gen_replay number its pages densely."""

import shutil
import subprocess
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import IO

from harness import programs
from harness.model import PAGE_SIZE, PAGES_PER_MIB, BadInput
from harness.replayer import PROGRAM
from traces import blkparse, iolog, oracle, table, units
from traces.detect import detect
from traces.layout import Layout, unit_name
from traces.requests import Reading, page_lines
from traces.source import Source
from traces.store import Trace

LINES_AT_ONCE = 1 << 14


def convert(path: str, layout: Layout, output: str) -> Trace:
    source = Source(path)
    name = layout.format or ("csv" if layout.columns else None) or detect(source)
    refuse_idle_options(name, layout)
    if name == "list":
        # The program reads these itself, many times faster.
        unit = layout.unit or PAGE_SIZE
        reading = Reading(f"a list of {unit_name(unit)}", (), assumes_pages=not layout.unit)
        renumber(partial(send_list, source), output, unit)
    else:
        reading = read(name, source, layout)
        renumber(partial(send_requests, reading), output, PAGE_SIZE)

    with open(output, encoding="ascii") as file:
        accesses, pages, writes, *spacing = map(int, file.readline().split()[1:])
    doubts = list(reading.doubts)
    if reading.assumes_pages and (doubt := units.doubt_about_pages(pages, units.Spacing(*spacing))):
        doubts.append(doubt)
    notes = [
        f"{path}: read as {reading.summary}: {accesses:,} accesses, of which {writes:,} write, "
        f"to {pages:,} pages ({pages / PAGES_PER_MIB:,.1f} MiB)",
        *(f"warning: {path}: {doubt}" for doubt in doubts),
    ]
    return Trace(output, accesses, pages, writes, notes)


def refuse_idle_options(name: str, layout: Layout) -> None:
    for option, value, formats in (
        ("columns", layout.columns, ("csv",)),
        ("unit", layout.unit, ("csv", "oraclegeneral", "list")),
        ("length-unit", layout.length_unit, ("csv", "oraclegeneral")),
    ):
        if value and name not in formats:
            raise BadInput(f"--trace-{option} does not go with its format, {name}")


def read(name: str, source: Source, layout: Layout) -> Reading:
    if name == "blkparse":
        return blkparse.read(source)
    if name == "iolog":
        return iolog.read(source)
    return oracle.read(source, layout) if name == "oraclegeneral" else table.read(source, layout)


def send_list(source: Source, pipe: IO[bytes]) -> None:
    with source.open() as file:
        shutil.copyfileobj(file, pipe)


def send_requests(reading: Reading, pipe: IO[bytes]) -> None:
    lines = page_lines(reading)
    while text := "".join(islice(lines, LINES_AT_ONCE)):
        pipe.write(text.encode())


def renumber(send: Callable[[IO[bytes]], None], output: str, unit: int) -> None:
    command = [programs.built(PROGRAM), "convert", "-t", "/proc/self/fd/0"]
    command += ["-u", str(unit)] if unit != PAGE_SIZE else []
    pipe = subprocess.PIPE
    with (
        open(output, "wb") as file,
        subprocess.Popen(command, stdin=pipe, stdout=file, stderr=pipe) as program,
    ):
        assert program.stdin
        try:
            # If the program stops reading, it says why.
            with suppress(BrokenPipeError):
                send(program.stdin)
        except BaseException:
            program.kill()
            raise
        finally:
            errors = program.communicate()[1].decode(errors="replace").strip()
    if program.returncode:
        status = f"{PROGRAM} ended with status {program.returncode}"
        raise BadInput(errors.removeprefix(f"{PROGRAM}: ") or status)
