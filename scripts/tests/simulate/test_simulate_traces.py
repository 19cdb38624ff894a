# SPDX-License-Identifier: GPL-2.0
"""Traces with units and writes in the real simulator."""

import pytest

from mglru.lab import runfile

# Six laps over twice the memory.
LOOP = [page for _ in range(6) for page in range(512)]


def trace(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return "--trace", path, "--memory", "1M"


def test_byte_offsets_give_their_pages_figures_once_the_unit_is_stated(measured, tmp_path):
    pages = measured("read", *trace(tmp_path / "t.pages", LOOP))
    offsets = trace(tmp_path / "t.bytes", (page * 4096 + i for i, page in enumerate(LOOP)))
    assert measured("read", *offsets)["t-read"]["optimal_misses"] == 2048
    assert measured("read", *offsets, "--trace-unit", "bytes") == pages


@pytest.mark.parametrize("command", [("simulate", "--no-libcachesim"), ("bench", "--list")])
def test_the_user_sees_a_doubt_about_the_unit(mglru, tmp_path, command):
    offsets = trace(tmp_path / "t", (page * 4096 for page in LOOP))
    errors = mglru(*command, "replay:read", *offsets).err
    assert errors.count(f"warning: {tmp_path}/t: the numbers are taken as pages") == 1


def test_writes_dirty_their_pages(measured, tmp_path):
    def figures(op):
        rows = ["page,op", *(f"{page},{op}" for page in LOOP)]
        return measured("all", *trace(tmp_path / "t.csv", rows))

    reads, writes = figures("read"), figures("write")
    assert writes["t-read"]["file_writes"] > 1000
    assert writes["t-mmap"]["file_writes"] > 1000
    assert writes["t-anon"]["swap_outs"] > 2 * reads["t-anon"]["swap_outs"]
    assert writes["t-read"]["optimal_misses"] == reads["t-read"]["optimal_misses"]


@pytest.mark.libcachesim
def test_libcachesim_takes_a_write_for_an_access_to_its_page(mglru, tmp_path):
    def lirs_misses(name, lines):
        mglru("simulate", "read", *trace(tmp_path / name, lines), "--output", tmp_path / "run")
        (point,) = runfile.load(tmp_path / "run").points
        (tmp_path / "run").unlink()
        return point.measured["lirs_misses"]

    mixed = (f"{page} {'w' if i % 3 else 'r'}" for i, page in enumerate(LOOP))
    assert lirs_misses("mixed", mixed) == lirs_misses("reads", LOOP)
