# SPDX-License-Identifier: GPL-2.0
"""Trace files, as users save them."""

import gzip
import lzma
import random

import pytest

CLEAN = b"10\n11\n12\n10\n255\n"
DENSE = [0, 1, 2, 0, 3]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        CLEAN.rstrip(),
        b"\xef\xbb\xbf" + CLEAN,
        b"\n\n 10\t\n\n11 \n  \n012\n10\n255\n\n",
        b"# pages\n0xa\n0XB # second\n12\n0xA\n0xfF",
    ],
)
def test_spellings_give_one_string(dump, tmp_path, content):
    (tmp_path / "t").write_bytes(content)
    assert dump("read", "--trace", tmp_path / "t") == DENSE


@pytest.mark.parametrize(("name", "library"), [("t.txt.xz", lzma), ("T.GZ", gzip)])
def test_compressed(dump, tmp_path, name, library):
    (tmp_path / name).write_bytes(library.compress(CLEAN))
    assert dump("read", "--trace", tmp_path / name) == DENSE


def test_sparse_numbers_keep_their_order(dump, tmp_path):
    generator = random.Random(1)
    pages = sorted({0, 2**64 - 1, *(generator.getrandbits(bits) for bits in [*range(65)] * 5)})
    ranks = [*range(len(pages)), *generator.choices(range(len(pages)), k=2000)]
    generator.shuffle(ranks)
    (tmp_path / "t").write_text("".join(f"{pages[rank]}\n" for rank in ranks))
    assert dump("read", "--trace", tmp_path / "t") == ranks


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1\r\n\r\npage\r\n", "line 3: 'page' is not a page number"),
        (b"1\n-2\n", "line 2: '-2' is not"),
        (b"1.5\n", "line 1: '1.5' is not"),
        (b"1 2\n", "line 1: '1 2' is not"),
        (b"0x\n", "line 1: '0x' is not"),
        (b"1\n\xff\x1b\n", "line 2: '??' is not"),
        (b"1\n18446744073709551616\n", "line 2: 18446744073709551616 does not fit in 64 bits"),
        (b"1\n" + b"9" * 1000, "line 2: is longer than"),
        ("1\n2\n".encode("utf-16"), "line 1: has a NUL byte"),
        (b"\n# nothing\n", "holds no page numbers"),
    ],
)
def test_errors_name_the_line(scenario, tmp_path, content, message):
    (tmp_path / "t").write_bytes(content)
    error = scenario("replay", "--trace", tmp_path / "t", "--describe", status=2).stderr
    assert f"{tmp_path}/t: {message}" in error


def test_missing_and_truncated_files(scenario, tmp_path):
    argv = ("replay", "--trace", tmp_path / "t.xz", "--describe")
    assert "no such file" in scenario(*argv, status=2).stderr
    (tmp_path / "t.xz").write_bytes(lzma.compress(CLEAN)[:-8])
    assert "cannot unpack" in scenario(*argv, status=2).stderr


def test_length_limit(scenario, tmp_path):
    (tmp_path / "t.gz").write_bytes(gzip.compress(b"7\n" * 1_000_000) * 1000)
    error = scenario("replay", "--trace", tmp_path / "t.gz", "--describe", status=2).stderr
    assert "line 20000001: a trace can have at most 20000000 accesses" in error
