# SPDX-License-Identifier: GPL-2.0
"""Run fio on a file four times the size of memory, and verify what it reads.

A case is DISTRIBUTION-ACCESS, with -machine-wide added for pressure on the
whole machine in place of a cgroup's limit. Each part is also a group.
  uniform, zipf  the distribution; zipf has a skew of 0.8
  read           buffered reads
  write          buffered reads and writes, 70:30; all writes are read back
  mmap           reads through a mapping
  mmap-random    the same under MADV_RANDOM
  mmap-write     reads and writes through that mapping
The cache starts empty, and every page read from the disk counts.
"""

import os
from argparse import ArgumentParser, Namespace
from functools import partial
from itertools import product

from harness import clock, counters, fio
from harness.jail import Jail
from harness.model import MIB, PAGES_PER_MIB, Case, Machine, Metric
from harness.options import by_size, integer, mebibytes, positive
from harness.run import Run

DISTRIBUTIONS = {"uniform": "random", "zipf": "zipf:0.8"}
READS = {"rw": "randread", **fio.VERIFY_OFFSETS}
# A marker, so that a lost write does not look like the block that was there.
WRITES = {**fio.VERIFY_OFFSETS, "verify_pattern": '%o"written!"', "rw": "randrw", "rwmixread": 70}
ACCESSES: dict[str, fio.Options] = {
    "read": {"ioengine": "psync", "fadvise_hint": 0, **READS},
    "write": {"ioengine": "psync", "fadvise_hint": 0, **WRITES},
    "mmap": {"ioengine": "mmap", "fadvise_hint": 0, **READS},
    "mmap-random": {"ioengine": "mmap", "fadvise_hint": 1, **READS},
    "mmap-write": {"ioengine": "mmap", "fadvise_hint": 1, **WRITES},
}
TEST_CASES = (
    "zipf-write",
    "zipf-mmap-random",
    "zipf-read-machine-wide",
    "zipf-mmap-write-machine-wide",
)
METRICS = (
    Metric("pages_read", "pages"),
    Metric("pages_written", "pages"),
    Metric("throughput", "IO/s", better="higher", kind="time"),
)


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--memory", type=mebibytes, metavar="SIZE", help="by --size: 16M, 32M or 1G")
    add("--file", type=mebibytes, metavar="SIZE", help="default: four times --memory")
    add("--ios", type=positive, metavar="N", help="default: three for each page of the file")
    add(
        "--readahead",
        type=integer(0, 1 << 20),
        default=128,
        metavar="KIB",
        help="default: 128, the kernel's own for a device that states no preference",
    )


def sizes(options: Namespace) -> tuple[int, int, int]:
    """Memory and file in MiB, and the number of I/Os."""
    memory_mib = options.memory or by_size(options, test=16, quick=32, full=1024)
    # A power of two: at 192 MiB fio's zipf hash collides, and reaches only two pages in five.
    file_mib = options.file or 4 * memory_mib
    passes = by_size(options, test=1, quick=3, full=3)
    return memory_mib, file_mib, options.ios or passes * file_mib * PAGES_PER_MIB


def run_fio(workload: fio.Options, machine_wide: bool, run: Run) -> None:
    memory_mib, file_mib, ios = sizes(run.options)
    run.set_readahead(run.options.readahead)
    with open(f"{run.dir}/data", "wb") as file:
        fio.fill(file.fileno(), file_mib * MIB)
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    cgroup = run.cgroup("fio", None if machine_wide else memory_mib)
    # The file's pages are what is to be reclaimed, whether or not the machine has swap.
    cgroup.forbid_swap()
    job = {"filename": "data", "size": f"{file_mib}M", "io_size": ios * MIB // PAGES_PER_MIB}
    jail = Jail(run) if clock.counted() else None
    if jail:
        jail.bring("fio", "/bin/sh")
    clock.prepare(run)
    if machine_wide:
        run.drop_caches()
    program = fio.Fio(run, [(cgroup, {**job, "norandommap": 1, **workload})], [], jail)
    if machine_wide:
        run.squeeze(memory_mib)
    before = counters.vmstat()
    with clock.undisturbed(run):
        program.release()
        (report,) = program.wait()
    os.sync()
    events = counters.since(before, counters.vmstat())

    done = report["read"]["total_ios"] + report["write"]["total_ios"]
    if done < ios:
        run.invalid(f"fio did {done} of {ios} I/Os")
    run.measure("pages_read", counters.pages_read(events))
    run.measure("pages_written", counters.pages_written(events))
    run.measure("throughput", 1000 * done / max(1, report["job_runtime"]))


def cases(options: Namespace) -> list[Case]:
    memory_mib, file_mib, ios = sizes(options)
    machine = Machine(
        memory_mib=256 + memory_mib, disk_mib=128 + file_mib * 9 // 8, timeout_s=300 + ios // 100
    )
    found = []
    for machine_wide, distribution, access in product((False, True), DISTRIBUTIONS, ACCESSES):
        name = f"{distribution}-{access}" + "-machine-wide" * machine_wide
        workload = {"random_distribution": DISTRIBUTIONS[distribution], **ACCESSES[access]}
        standard = not machine_wide and access != "mmap-write"
        found.append(
            Case(
                name,
                partial(run_fio, workload, machine_wide),
                machine,
                METRICS,
                programs=("fio",),
                groups=("machine-wide",) if machine_wide else (distribution, access),
                default=name in TEST_CASES if options.size == "test" else standard,
            )
        )
    return found
