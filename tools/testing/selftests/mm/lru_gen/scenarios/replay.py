# SPDX-License-Identifier: GPL-2.0
"""Count the misses on a known access string, beside exact LRU and the optimum.

A program touches pages of anonymous memory (anon), of a mapped file (mmap) or
of a file through pread (read), and checks their content. Readahead is off, so
a miss is one page read from a block device; keep the machine otherwise idle.
The first third of the string is warm-up.

Groups of cases:
  twelve   the standard strings
  phases   three changing workloads; also phases-mmap and phases-anon
  loops    a loop over 1.25 times memory
  readers  four sequential readers beside a hot set, with readahead on

Your own mix: give --stream KIND:PATTERN:SIZE[:WEIGHT[:WINDOW]] for each stream.
  uniform, loop  over the whole region
  zipf           rank = pages * u^5, scattered over the region
  shift          zipf that moves by a fifth of the region at each fifth of the run
  gauss          with a deviation of a sixth of the region
  switch         uniform in WINDOW, which jumps at each fifth of the run
  moving-loop    a loop over WINDOW, which advances by an eighth at each lap
  twice          a scan that uses each page again, WINDOW later
WINDOW is a fifth of SIZE unless given.

A trace (--trace) is a list of page numbers, a CSV file, blkparse's output, an
iolog of fio or libCacheSim's oracleGeneral; plain or as .xz, .gz or .zst; with
at most 20,000,000 accesses to pages. Its writes are replayed as writes. Its
cases are NAME-read, NAME-mmap and NAME-anon, for short read, mmap and anon.
"""

import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial
from typing import Literal

from harness import clock, counters, replayer
from harness.disk import move_to_ram_disk
from harness.listing import LRU_GEN_FULL
from harness.model import MIB, PAGES_PER_MIB, BadInput, Case, Machine, Metric
from harness.options import by_size, integer, mebibytes
from harness.replayer import KINDS, MAX_ACCESSES, AccessString, Replay, Stream
from harness.run import THP, Run, comment, finish
from traces import layout, store

MEMORY_MIB = 64
ACCESSES = 450_000
# What the kernel and the harness take in a guest.
SYSTEM_MIB = 160

STALL = Metric("stall_per_miss", "us", kind="time")
METRICS = (
    Metric("misses", "pages"),
    Metric("swap_ins", "pages"),
    Metric("file_reads", "pages"),
    Metric("swap_outs", "pages"),
    Metric("refaults", "pages"),
    STALL,
    Metric("elapsed", "s", kind="time"),
    Metric("lru_misses", "pages", kind="reference"),
    Metric("optimal_misses", "pages", kind="reference"),
)
FILE_WRITES = Metric("file_writes", "pages")
REQUESTS = Metric("read_requests", "requests")
# An instruction takes a nanosecond of that clock, whatever the host is doing.
COUNTED_METRICS = tuple(
    Metric(STALL.name, "instructions") if metric == STALL else metric for metric in METRICS
)


def mix(*streams: Stream, accesses: int = ACCESSES) -> AccessString:
    return AccessString(streams, accesses)


def hot_and_scan(hot: str, scan: str) -> AccessString:
    return mix(Stream(hot, "uniform", 48, weight=2), Stream(scan, "loop", 512))


def phases(kind: str) -> dict[str, AccessString]:
    """Each fits in memory at any one time, so plain LRU does well on them."""
    return {
        f"{kind}-switch": mix(Stream(kind, "switch", 240, window_mib=48)),
        f"{kind}-moving-loop": mix(Stream(kind, "moving-loop", 272, window_mib=48)),
        # Short enough never to come round to a page for a third time.
        f"{kind}-twice": mix(
            Stream(kind, "twice", 304, window_mib=0.3 * MEMORY_MIB), accesses=ACCESSES // 3
        ),
    }


def readers(readahead_kib: int) -> AccessString:
    """At 4 MiB, the hot set and the readers' two windows each still just fit."""
    streams = (Stream("read", "uniform", 24, weight=4), *[Stream("read", "loop", 160)] * 4)
    return AccessString(streams, ACCESSES * 2 // 3, readahead_kib=readahead_kib)


LOOPS = {f"{kind}-loop": mix(Stream(kind, "loop", 80)) for kind in KINDS}
GROUPS = {
    "twelve": {
        **{f"{kind}-zipf": mix(Stream(kind, "zipf", 192)) for kind in KINDS},
        "anon-gauss": mix(Stream("anon", "gauss", 128)),
        "read-loop": LOOPS["read-loop"],
        "anon-loop": LOOPS["anon-loop"],
        "read-shift": mix(Stream("read", "shift", 192)),
        "read-hot+scan": hot_and_scan("read", "read"),
        "mmap-hot+scan": hot_and_scan("mmap", "mmap"),
        "anon-hot+read-scan": hot_and_scan("anon", "read"),
        "read-hot+anon-cold": mix(
            Stream("read", "uniform", 48, weight=20), Stream("anon", "uniform", 128)
        ),
        "mixed-zipf": mix(*(Stream(kind, "zipf", 96) for kind in ("anon", "mmap", "read"))),
    },
    "phases": phases("read"),
    "phases-mmap": phases("mmap"),
    "phases-anon": phases("anon"),
    "loops": LOOPS,
    "readers": {f"readers-{kib}k": readers(kib) for kib in (128, 1024, 4096)},
}


def scale_factor(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not 1 / 16 <= float(text) <= 4096:
        raise ArgumentTypeError(f"{text!r} is not a number from 0.0625 to 4096")
    return float(text)


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    source = parser.add_mutually_exclusive_group().add_argument
    source("--stream", action="append", metavar="STREAM", help='a stream of the case "mix"')
    source("--trace", type=os.path.abspath, metavar="FILE", help="replay this trace")
    add("--memory", type=mebibytes, metavar="SIZE", help="the limit; default: 64M, scaled")
    add("--accesses", type=integer(3, MAX_ACCESSES), metavar="N", help="default: 450000, scaled")
    add(
        "--scale",
        type=scale_factor,
        metavar="FACTOR",
        help="multiply the built-in cases' sizes and lengths; by --size: 0.25, 1 or 4",
    )
    add("--machine-wide", action="store_true", help="leave only --memory free, and set no limit")
    add("--cpus", type=integer(1, 256), default=1, metavar="N", help="threads, and CPUs for them")
    add(
        "--large-folios",
        action="store_true",
        help="use 64 KiB anonymous folios and readahead, and read each file through first",
    )
    add(
        "--readahead",
        type=integer(0, 1 << 20),
        metavar="KIB",
        help="read ahead so far, and count the requests; default: the case's own, mostly 0",
    )
    add("--swappiness", type=integer(0, 200), default=60, metavar="N", help="default: 60")
    add("--swap", choices=("disk", "zram"), help="a guest's swap; default: disk")
    add(
        "--files",
        choices=("zram", "disk"),
        help="what holds the files; default: zram, which is fast, unless --dir is given",
    )
    add(
        "--writes",
        type=integer(0, 100),
        default=0,
        metavar="PERCENT",
        help="the share of anonymous accesses that write; default: 0",
    )
    add(
        "--icount",
        action="store_true",
        help="count a guest's time in instructions; --swap and --files then default to zram",
    )
    add("--show-state", action="store_true", help="print memory.stat and lru_gen_full at the end")
    offline = parser.add_mutually_exclusive_group().add_argument
    offline("--dump", action="store_true", help="only print the access string, as a trace")
    offline("--simulate", action="store_true", help="only print LRU's and the optimum's misses")
    layout.add_options(parser)


def parse_stream(text: str) -> Stream:
    fields = text.strip().lower().split(":")
    try:
        if not 3 <= len(fields) <= 5:
            raise ArgumentTypeError("expected KIND:PATTERN:SIZE[:WEIGHT[:WINDOW]]")
        for field, known in zip(fields, (KINDS, replayer.PATTERNS), strict=False):
            if field not in known:
                raise ArgumentTypeError(f"{field!r} is not one of {', '.join(known)}")
        mib = mebibytes(fields[2])
        weight = integer(1, 1_000_000)(fields[3]) if fields[3:] else 1
        window_mib = mebibytes(fields[4]) if fields[4:] else None
        if window_mib and window_mib > mib:
            raise ArgumentTypeError("the window is larger than the region")
    except ArgumentTypeError as error:
        raise BadInput(f"--stream {text}: {error}") from error
    return Stream(fields[0], fields[1], mib, weight, window_mib)


def trace_strings(options: Namespace) -> dict[str, AccessString]:
    trace = store.converted(options.trace, layout.chosen(options))
    name = re.sub(r"[^\w+-]", "_", os.path.basename(options.trace).lstrip(".").partition(".")[0])
    return {
        f"{name.lstrip('-')}-{kind}": AccessString(
            (Stream(kind, "trace", trace.pages / PAGES_PER_MIB),),
            trace.accesses,
            trace.path,
            traced_writes=trace.writes,
        )
        for kind in KINDS
    }


def notes(options: Namespace) -> list[str]:
    """How the trace was read, and what was in doubt."""
    return store.converted(options.trace, layout.chosen(options)).notes if options.trace else []


def plan(options: Namespace) -> tuple[dict[str, AccessString], int]:
    """Every case's string, and the memory that they get."""
    strings, memory_mib = chosen_strings(options)
    if options.readahead is not None:
        for name, string in strings.items():
            strings[name] = string._replace(readahead_kib=options.readahead)
    return strings, memory_mib


def chosen_strings(options: Namespace) -> tuple[dict[str, AccessString], int]:
    if (options.trace or options.stream) and options.scale:
        raise BadInput("--scale is for the built-in cases; use --memory with your own")
    if options.trace:
        if options.accesses:
            raise BadInput("--accesses does not go with --trace")
        return trace_strings(options), options.memory or MEMORY_MIB
    if any(layout.chosen(options)):
        raise BadInput("the options that describe a trace need --trace")
    if options.stream:
        streams = map(parse_stream, options.stream)
        own = mix(*streams, accesses=options.accesses or ACCESSES)
        return {"mix": own}, options.memory or MEMORY_MIB

    scale = options.scale or by_size(options, test=0.25, quick=1, full=4)
    strings = {
        name: string._replace(
            streams=tuple(stream.scaled(scale) for stream in string.streams),
            accesses=options.accesses or int(string.accesses * scale),
        )
        for group in GROUPS.values()
        for name, string in group.items()
    }
    return strings, options.memory or round(MEMORY_MIB * scale)


def check_limits(string: AccessString) -> None:
    if string.accesses > MAX_ACCESSES:
        raise BadInput(f"a string has at most {MAX_ACCESSES:,} accesses; set --accesses")
    if len(string.streams) > replayer.MAX_STREAMS:
        raise BadInput(f"a mix has at most {replayer.MAX_STREAMS} streams")
    if sum(stream.pages for stream in string.streams) > replayer.MAX_PAGES:
        raise BadInput(f"the streams have at most {replayer.MAX_PAGES:,} pages together")


def default_swap(options: Namespace) -> Literal["disk", "zram"]:
    """While a guest waits for a real disk, -icount races ahead from timer to timer."""
    return "zram" if options.icount else "disk"


def ram_disk_mib(string: AccessString, options: Namespace) -> int:
    """zram reads synchronously, so it would hide what readahead is for."""
    reads_ahead = (string.readahead_kib or options.large_folios) and not options.icount
    place = options.files or ("disk" if options.dir or reads_ahead else "zram")
    return string.mib("read", "mmap") if place == "zram" else 0


def machine(string: AccessString, memory_mib: int, options: Namespace) -> Machine:
    anon_mib = string.mib("anon")
    # Reading a trace takes up to 32 bytes an access; zram keeps these pages at a 16th.
    extra_mib = string.accesses * 32 // MIB + string.mib(*KINDS) // 16
    return Machine(
        memory_mib=-(-(SYSTEM_MIB + memory_mib * 9 // 8 + extra_mib) // 64) * 64,
        cpus=options.cpus,
        swap=(options.swap or default_swap(options)) if anon_mib else "none",
        # Past half full, the kernel frees a page's slot at swap-in and must write it again.
        swap_mib=anon_mib * 2 + 64 if anon_mib else 0,
        disk_mib=string.mib("read", "mmap") * 9 // 8 + 128,
        icount=options.icount,
        timeout_s=300 + string.accesses // 400 + string.mib(*KINDS) // 2,
    )


def replay(string: AccessString, memory_mib: int, run: Run) -> None:
    options = run.options
    if ram_disk_mib(string, options):
        move_to_ram_disk(run, ram_disk_mib(string, options))
    run.set_sysctl("vm.swappiness", options.swappiness)
    run.swap_page_by_page()
    run.set_thp("never")
    run.set_readahead(string.readahead_kib or (128 if options.large_folios else 0))
    flags = ["-j", options.cpus, "-w", options.writes]
    if options.large_folios:
        run.set_knob(f"{THP}/hugepages-64kB/enabled", "always")
        flags.append("-a")

    cgroup = run.cgroup("replay", None if options.machine_wide else memory_mib)
    program = Replay(run, string, cgroup, memory_mib, *flags)
    run.measure("lru_misses", program.lru_misses)
    run.measure("optimal_misses", program.optimal_misses)
    clock.prepare(run)
    if options.machine_wide:
        run.squeeze(memory_mib)
    warm_up = program.advance()
    requests = counters.read_requests()
    with clock.undisturbed(run):
        measured = program.advance()
    if REQUESTS in run.case.metrics:
        run.measure(REQUESTS.name, counters.read_requests() - requests)

    events = measured.events
    misses = counters.pages_read(events)
    run.measure("misses", misses)
    run.measure("swap_ins", events["pswpin"])
    run.measure("file_reads", misses - events["pswpin"])
    # From the start: a page that is only read is written once, and that is mostly early on.
    run.measure("swap_outs", warm_up.events["pswpout"] + events["pswpout"])
    if FILE_WRITES in run.case.metrics:
        parts = (warm_up.events, events)
        written = sum(counters.pages_written(part) - part["pswpout"] for part in parts)
        run.measure(FILE_WRITES.name, written)
    run.measure("refaults", events["workingset_refault_anon"] + events["workingset_refault_file"])
    stall = measured.stall_us * (1000 if options.icount else 1)
    run.measure("stall_per_miss", stall / max(1, misses))
    run.measure("elapsed", measured.seconds)
    if options.show_state:
        comment(cgroup.read("memory.stat") + counters.read_text(LRU_GEN_FULL))


def cases(options: Namespace) -> list[Case]:
    if options.icount and options.cpus > 1:
        raise BadInput("--icount has one clock for all CPUs, so it does not go with --cpus")
    # Spelling out the default must not make it another case.
    if options.swap == default_swap(options):
        options.swap = None
    strings, memory_mib = plan(options)
    if not options.describe:
        for note in notes(options):
            print(f"run_scenario.py: {note}", file=sys.stderr)
    found = []
    for name, string in strings.items():
        check_limits(string)
        groups: tuple[str, ...]
        if string.trace:
            groups = (string.streams[0].kind,)
            default = groups != ("anon",)
        elif options.stream:
            groups, default = (), True
        else:
            groups = tuple(group for group, members in GROUPS.items() if name in members)
            standard = any(group.startswith(("twelve", "phases")) for group in groups)
            default = name == "mixed-zipf" if options.size == "test" else standard
        metrics: tuple[Metric, ...] = COUNTED_METRICS if options.icount else METRICS
        if string.traced_writes and string.mib("read", "mmap"):
            metrics += (FILE_WRITES,)
        if options.readahead is not None:
            metrics += (REQUESTS,)
        body = partial(replay, string, memory_mib)
        guest = machine(string, memory_mib, options)
        found.append(Case(name, body, guest, metrics, groups=groups, default=default))
    return found


def run_offline(options: Namespace, chosen: list[Case]) -> bool:
    if not (options.dump or options.simulate):
        return False
    strings, memory_mib = plan(options)
    if options.simulate:
        for case in chosen:
            lru, optimal = replayer.simulate(strings[case.name], options.seed, memory_mib)
            print(f"{case.name} lru_misses {lru} optimal_misses {optimal}")
    elif len(chosen) == 1:
        start = partial(replayer.start_offline, stdout=None)
        finish(strings[chosen[0].name].launch(start, "dump", "-r", options.seed))
    else:
        raise BadInput("--dump needs exactly one case")
    return True
