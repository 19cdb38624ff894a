# SPDX-License-Identifier: GPL-2.0
"""Traces in other formats than a list of page numbers."""

import gzip
import json
import lzma
import os
import random
import shutil
import struct
import subprocess

import pytest

from harness.model import BadInput
from traces import oracle, requests, source, store
from traces.layout import Layout

# Every sample reads two pages, writes the second, and reads the first one's twin elsewhere.
EXPECTED = "0 1 1w 2"
CSV = """\
time,file,op,offset,length
0.1,a,read,8192,8192
0.2,a,write,12800,512
0.3,a,trim,0,1048576
0.4,b,read,8192,4096
0.5,b,read,65536,0
"""
IOLOG_3 = """\
fio version 3 iolog
28 /data/a add
34 /data/my b add
171 /data/a open
175 /data/a read 8192 8192
614 /data/a write 12288 4096
781 /data/a sync 12288 0
790 /data/a trim 0 65536
fio version 3 iolog
428 /data/my b read 8192 4096
900 /data/my b close
"""
IOLOG_2 = """\
fio version 2 iolog
/data/a add
/data/a read 8192 8192
/data/a wait 1000 0
/data/a write 12288 4096
/data/b read 8192 4096
"""
# Lines that blkparse 1.2.0 printed.
BLKPARSE = """\
Input file sd.blktrace.0 added
  8,0    0        1     0.000000000   697  A   R 2048 + 16 <- (8,1) 0
  8,0    0        2     0.000001000   697  Q  RA 2048 + 16 [fio]
  8,0    0        3     0.000002000   697  G  RA 2048 + 16 [fio]
  8,0    0        5     0.000004000   697  U   N [fio] 1
  8,0    0        7     0.000006000   697  D  RA 2048 + 16 [fio]
  8,0    0        0     0.000007000     0  m   N bfq697 dispatch
  8,0    0        9     0.000008000   697  C  RA 2048 + 16 [0]
  8,0    0       10     0.000009000   697  Q FWS [fio]
  8,0    0       11     0.000010000   697  Q FWFS 2056 + 8 [fio]
  8,0    0       12     0.000011000   697  D  WS 2056 + 8 [fio]
  8,0    0       14     0.000013000   697  Q   D 4096 + 2048 [fio]
  8,0    0       15     0.000014000   697  D   R 512 (12 01 00 ..) [fio]
  8,16   0       16     0.000015000   697  Q  RM 2048 + 8 [fio]
  8,16   0       17     0.000016000   697  D  RM 2048 + 8 [fio]
fio (697)
CPU0 (sd):
 Reads Queued:           2,       12KiB\t Writes Queued:           3,     1028KiB

Events (sd): 18 entries
"""
SAMPLES = {"csv": CSV, "iolog-3": IOLOG_3, "iolog-2": IOLOG_2, "blkparse": BLKPARSE}


def objects(*records):
    return b"".join(struct.pack("<IQIq", 7, name, size, -1) for name, size in records)


def numbers(values):
    return "".join(f"{value}\n" for value in values)


def zstd(data):
    if not shutil.which("zstd"):
        pytest.skip("needs zstd")
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


@pytest.fixture
def run(scenario, tmp_path):
    def dump(content, *options, name="t", status=0):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        argv = ("read", "--trace", tmp_path / name, *options, "--dump")
        return scenario("replay", *argv, status=status)

    return dump


@pytest.fixture
def string(run):
    def read(*arguments, **keywords):
        lines = run(*arguments, **keywords).stdout.splitlines()
        return " ".join(line.replace(" ", "") for line in lines[1:])

    return read


@pytest.mark.parametrize("sample", SAMPLES)
def test_each_format_however_it_is_saved(string, sample):
    text = SAMPLES[sample]
    assert string(text) == EXPECTED
    assert string("\ufeff\r\n" + text.upper().replace("\n", " \r\n\r\n").rstrip()) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        CSV.replace(",", ";").replace(".", ","),
        CSV.replace(",", "\t"),
        CSV.replace(",", "   "),
        CSV.replace(",", " , "),
        CSV.replace("\n", ",,\n,,,,,,\n"),
        "".join('"' + line.replace(",", '","') + '"\n' for line in CSV.splitlines()),
        CSV.replace(",a,", ',"a, ""b""",'),
        "Page trace\nExported,2024\n\n" + CSV,
        "# " + CSV.replace("\n0.3", '\n#0.3,"a comment\n0.3'),
        CSV.replace("0.2", "#N/A"),
        CSV.replace("8192", "0x2000").replace("12800", "12800.0"),
        CSV.replace("read", "28").replace("write", "2a").replace("trim", "D"),
        "Disk Number,RW,LBA,Sectors\n0,R,16,16\n0,WS,25,1\n1,RA,16,8\n",
        "inode,key,is_write,pgoff,size_kb\n1,x,0,2,8\n1,x,TRUE,3,4\n1,y,no,2,4\n",
        "key,op\nuser:1,get\nuser:0,get\nuser:0,set\nuser:2,get\n",
        "obj_id,size,op\n9,100000,r\n10,1,r\n10,1,w\n18446744073709551615,1,r\n",
        "5\n6 r\n6\tW # dirty\n7\n",
    ],
)
def test_tables_and_lists(string, text):
    assert string(text) == EXPECTED


def test_columns_by_name_or_number(string):
    rows = CSV.partition("\n")[2]
    assert string(rows, "--trace-columns", "device=2,op=3,offset=4,length=5") == EXPECTED
    choice = "Offset=Where,length=how much,op=3,device=page"
    assert string("t,page,o,WHERE,How_Much\n" + rows, "--trace-columns", choice) == EXPECTED
    assert string(CSV, "--trace-columns", "device=,length=") == "0 1w 0 2"
    assert string('"7"\n"5"\n') == "1 0"


def test_a_filtered_blkparse_log_is_read_by_what_is_left(string):
    issued = "".join(line for line in BLKPARSE.splitlines(True) if " Q " not in line)
    assert string(issued) == EXPECTED


def test_what_fio_writes(string, tmp_path):
    if not shutil.which("fio"):
        pytest.skip("needs fio")
    job = ["--name=a", "--nrfiles=2", "--size=32k", "--bs=8k", "--rw=write", "--fsync=1"]
    job += ["--file_service_type=sequential", "--write_iolog=log"]
    subprocess.run(["fio", *job], cwd=tmp_path, check=True)
    assert string((tmp_path / "log").read_bytes()) == "0w 1w 2w 3w 4w 5w 6w 7w"


def test_oracle_general(string):
    trace = objects((24, 8192), (16, 512), (99, 0), (24, 8192))
    assert string(trace) == "1 0 1"
    assert string(trace, "--trace-unit", "sectors") == "1 2 0 1 2"


@pytest.mark.parametrize(
    ("name", "pack"), [("t.zst", zstd), ("t.xz", lzma.compress), ("t.gz", gzip.compress)]
)
def test_compressed(run, string, name, pack):
    assert string(pack(CSV.encode()), name=name) == EXPECTED
    # Longer than a pipe holds, so that a look at its head leaves the unpacking unfinished.
    long = pack(objects(*((i % 3, 1) for i in range(30_000))))
    assert string(long, name=name) == " ".join(["0 1 2"] * 10_000)
    assert "cannot unpack" in run(long[:-6], name=name, status=2).stderr


@pytest.mark.parametrize(
    ("unit", "expected"),
    [("pages", "0 1 2"), ("BYTES", "0 0 1"), ("sector", "0 0 1"), ("8K", "0 1 2 3 4 5")],
)
def test_the_unit_of_a_list(string, unit, expected):
    assert string("0\n7\n4096\n", "--trace-unit", unit) == expected


def sample(low, high):
    generator = random.Random(1)
    return [generator.randrange(low, high) for _ in range(5000)]


@pytest.mark.parametrize(
    ("content", "doubt", "settled_by"),
    [
        (numbers(range(3, 4096, 512)), "multiples of 512 apart", "--trace-unit=pages"),
        (numbers(sample(0, 1 << 24)), "seldom adjacent", "--trace-unit=bytes"),
        ('"0"\n"8"\n', "multiples of 8 apart", "--trace-unit=sectors"),
        ("offset,size\n8,8\n", "'offset' is taken as bytes", "--trace-unit=bytes"),
        ("block\n1\n2\n", "'block' is taken as pages", "--trace-unit=8K"),
        ("lba,size\n8,4096\n", "'size' is taken as bytes", "--trace-length-unit=bytes"),
        ("lba,size\n8,8\n", "'size' is taken as sectors", "--trace-length-unit=sectors"),
        (objects((1, 8192)), "larger than a page", "--trace-unit=pages"),
    ],
    ids=range(8),
)
def test_a_unit_in_doubt_is_said_until_it_is_stated(run, content, doubt, settled_by):
    (warning,) = (line for line in run(content).stderr.splitlines() if "warning: " in line)
    assert doubt in warning
    assert settled_by.partition("=")[0] in warning
    assert "warning: " not in run(content, settled_by).stderr


@pytest.mark.parametrize(
    "content",
    [numbers(sample(1 << 30, (1 << 30) + 4000)), numbers(sample(0, 1 << 64)), CSV, "page\n0\n8\n"],
    ids=["dense", "hashes", "whole-sectors", "named"],
)
def test_no_doubt(run, content):
    assert "warning: " not in run(content).stderr


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("hello\nworld\n", "", "line 1: 'hello' is not a page number or a known header"),
        ("\n1,2,3\n", "", "line 2: '1,2,3' is not a page number or a known header"),
        ("page,lba\n1,2\n", "", "'page' and 'lba' could each be the offset"),
        (CSV, "--trace-columns=offset=lba", "has no column 'lba', only 'time', 'file'"),
        (CSV, "--trace-columns=start=1", "is not ROLE=COLUMN"),
        (CSV, "--trace-columns=op=1,write=2", "only one column can be the op or the write"),
        (CSV, "--trace-unit=0", "'0' is not pages"),
        (CSV + "1,a,read,4,096,512\n", "", "line 7: has 6 fields, and the first row 5"),
        (CSV + "1,a,read\n", "", "line 7: has 3 fields"),
        (CSV + "1,a,read,4.000,512\n", "", "line 7: '4.000' is not a whole number"),
        (CSV + "1,a,read,-1,512\n", "", "line 7: '-1' is not a whole number"),
        (CSV + "1,a,1,0,512\n", "", "line 7: '1' is not a read or a write"),
        ('page,note\n1,"a\n2,b\n', "", "line 2: a quote is not closed"),
        (CSV + f"1,a,read,0,{10**18}\n", "", "line 7: a trace can have at most 20000000 accesses"),
        (CSV + f"1,a,read,{1 << 56},1\n", "", f"line 7: page {1 << 44} does not fit in 44 bits"),
        (CSV + "x" * 20_000, "", "line 7: is longer than"),
        (f"{1 << 60}\n", "--trace-unit=sectors", "line 1: 1152921504606846976 times 512 bytes"),
        ("offset,length\n", "", "holds no reads or writes"),
        ("fio version 4 iolog\n", "", "line 1: fio's iolog version 4 is not 2 or 3"),
        (IOLOG_2 + "/data/a read 1\n", "", "line 7: '/data/a read 1' is not a line of fio's"),
        (IOLOG_2 + "/data/a seek 1 1\n", "", "line 7: 'seek' is not an action of fio"),
        (IOLOG_2, "--trace-unit=pages", "--trace-unit does not go with its format, iolog"),
        (BLKPARSE + "8,0 0 1 0.1 6 Q R 20\n", "", "line 21: '20' is not SECTOR + COUNT"),
        (BLKPARSE + "8,0 0 1\n", "", "line 21: '8,0 0 1' is not blkparse's default output"),
        (CSV, "--trace-format=blkparse", "line 1: 'time,file,op,offset,length' is not blkparse's"),
        (objects((1, 1), (2, 1))[:-1], "", "record 2: is cut off"),
        (b"\x07tae" + bytes(range(44)), "", "is blktrace's binary output"),
        (gzip.compress(b"1\n", mtime=0), "", "is gzip data"),
        ('[{"page": 1}]', "", "is JSON"),
        (bytes(range(240)), "", "is neither text nor libCacheSim's oracleGeneral"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "binary",
)
def test_errors(run, content, options, message):
    assert message in run(content, *options.split(), status=2).stderr


def test_the_options_need_a_trace(scenario):
    assert "need --trace" in scenario("replay", "--trace-unit=8K", "--describe", status=2).stderr


@pytest.mark.parametrize(
    ("head", "request_", "tail"),
    [
        (b"page\n", b"1\n\n", b"x\n"),
        (b"fio version 2 iolog\nf add\n", b"f read 0 1\n", b"f read 0\n"),
        (b"", objects((1, 1)), objects((1, 0))),
    ],
    ids=["csv", "iolog", "oraclegeneral"],
)
def test_too_many_requests_are_refused_before_they_are_parsed(
    monkeypatch, programs, tmp_path, head, request_, tail
):
    monkeypatch.setenv("LRU_GEN_TEST_BIN", str(programs))
    for module in (source, oracle, requests):
        monkeypatch.setattr(module, "MAX_ACCESSES", 5)
    path, layout = tmp_path / "t", Layout(None, None, None, None)
    path.write_bytes(head + request_ * 5)
    assert store.converted(str(path), layout).accesses == 5
    path.write_bytes(head + request_ * 5 + tail)
    with pytest.raises(BadInput, match="at most 5 requests"):
        store.converted(str(path), layout)


def test_a_case_repeats_its_options_and_counts_its_writes(scenario, tmp_path):
    def describe(*argv):
        return json.loads(scenario(*argv, "--describe").stdout)["cases"]

    (tmp_path / "t").write_text(CSV)
    options = ("--trace", tmp_path / "t", "--trace-unit=8k", "--trace-columns", "device=")
    cases = describe("replay", "all", *options)
    assert describe(*cases[0]["argv"]) == cases[:1]
    counted = [any(m["name"] == "file_writes" for m in case["metrics"]) for case in cases]
    assert counted == [True, True, False]


def test_a_trace_is_converted_again_only_if_it_or_its_options_change(
    monkeypatch, scenario, tmp_path
):
    def dump(*options):
        return scenario("replay", "read", "--trace", trace, *options, "--dump").stdout.split()[-2:]

    monkeypatch.setenv("LRU_GEN_TRACE_CACHE", str(tmp_path / "cache"))
    trace = tmp_path / "t"
    trace.write_text("page\n1\n2\n")
    assert dump() == ["0", "1"]
    (entry,) = (path for path in (tmp_path / "cache").iterdir() if not path.suffix)
    entry.write_text("0\n0\n")
    assert dump() == ["0", "0"]
    assert dump("--trace-unit=pages") == ["0", "1"]

    before = trace.stat()
    trace.write_text("page\n2\n1\n")
    os.utime(trace, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert dump() == ["1", "0"]
