# SPDX-License-Identifier: GPL-2.0
"""Tells a trace's format from its first bytes."""

import codecs
import re

from harness.model import BadInput
from traces import blkparse, iolog, oracle
from traces.source import Source

UNPACK = "unpack it, or give it a name that ends in"
# Formats that are not read, by the bytes that they begin with.
FOREIGN = {
    rb"[\x07\x08]tae|eat[\x07\x08]": "blktrace's binary output; give what blkparse makes of it",
    rb"\xf0\xde\xbc\x9a\x78\x56\x34\x12": "libCacheSim's lcs format; convert it to oracleGeneral",
    rb"\x1f\x8b\x08": f"gzip data; {UNPACK} .gz",
    rb"\xfd7zXZ\x00": f"xz data; {UNPACK} .xz",
    rb"\x28\xb5\x2f\xfd": f"zstd data; {UNPACK} .zst",
    rb"BZh[1-9]1AY": "bzip2 data; unpack it",
    rb"\x04\x22\x4d\x18": "LZ4 data; unpack it",
    rb"PK\x03\x04": "a zip archive or a spreadsheet; unpack it, or save it as CSV",
    rb"(?s).{257}ustar *\x00": "a tar archive; unpack it",
    rb"PAR1": "Parquet; save it as CSV",
    rb"SQLite format 3": "an SQLite database; save its table as CSV",
    rb"PERFILE2": "perf's data; save its addresses as CSV",
    rb"\x17\x08\x44tracing": "trace-cmd's data; save its events as CSV",
    rb'\s*(\{\s*"|\[\s*[{\[\d])': "JSON; save it as CSV",
}
LIST_ENTRY = re.compile(r"(0x[0-9a-f]+|[0-9]+)(\s+[rw])?", re.IGNORECASE)


def detect(source: Source) -> str:
    # First, since it may begin with any bytes.
    if oracle.recognize(source):
        return "oraclegeneral"
    for magic, what in FOREIGN.items():
        if re.match(magic, source.head):
            raise BadInput(f"is {what}")
    if source.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise BadInput("line 1: has a NUL byte, as UTF-16 does; save the trace as UTF-8")

    uncommented = (line.partition("#")[0].strip() for line in source.head_lines)
    lines = [line for line in uncommented if line]
    if not lines or LIST_ENTRY.fullmatch(lines[0]):
        return "list"
    if any("\0" in line for line in lines):
        raise BadInput("is neither text nor libCacheSim's oracleGeneral")
    if iolog.HEADER.fullmatch(lines[0]):
        return "iolog"
    if any(map(blkparse.EVENT.match, lines)):
        return "blkparse"
    return "csv"
