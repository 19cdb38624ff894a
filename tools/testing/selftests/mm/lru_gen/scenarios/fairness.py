# SPDX-License-Identifier: GPL-2.0
"""How machine-wide reclaim is shared among cgroups, and what many of them cost.

  fio            fio jobs on shared memory, and writes to the root memory.reclaim
  equal-32       32 equal jobs: stddev/mean of pgsteal, and taken/asked
  equal-128      the same with 128
  equal-nodes    32 jobs, bound by turns to two NUMA nodes
  equal-writers  32 jobs, and four writers at once
  idle-half      half the jobs frozen: the share taken from the busy half
  sizes          equally busy jobs of sizes 1:2:4: the error from proportional
  concurrent     p99 of a small request, with four writers at once
  empty-cgroups  kswapd's CPU with 4,000 empty cgroups, to that with none
  small-reclaim  a small request's CPU with 1,000 populated cgroups, to that with 10
  low            memory.low events beside an unprotected stream

Only fio changes with --size, and has options; at full it is the published run.
Instructions are CPU nanoseconds, which is what they are under -icount shift=0.
"""

import os
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial

from harness import counters, fio
from harness.cgroup import Cgroup
from harness.jobs import Job, Jobs, Reclaimed, Requests, reclaim_from_root
from harness.model import MIB, PAGE_SIZE, Case, Failure, Machine, Metric
from harness.options import by_size, integer, mebibytes, positive
from harness.run import Run

# Taking less than was asked is no better than taking more.
SPREAD = (Metric("spread", "% stddev/mean of pgsteal"), Metric("taken", "% of asked", ranked=False))
CPU_RATIO = Metric("ratio", "CPU with many cgroups to few")
SETTLE_S = 5
STREAM_MIB = 3072
STREAM_MEMORY_MIB = 512


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--jobs", type=integer(2, 1024), metavar="N", help="by --size: 8, 16 or 128")
    add("--job-size", type=mebibytes, metavar="SIZE", help="by --size: 8M, 16M or 1920M")
    add("--requests", type=positive, metavar="N", help="by --size: 24, 75 or 600")
    add("--request-size", type=mebibytes, metavar="SIZE", help="by --size: 1M, 2M or 256M")


def prepare(run: Run) -> None:
    """Leave reclaim nothing to take but the jobs' memory."""
    run.set_thp("never")
    run.set_sysctl("vm.swappiness", 60)
    run.swap_page_by_page()
    run.pin_harness()
    run.drop_caches()


def make_cgroups(run: Run, count: int, first: int = 0) -> list[Cgroup]:
    return [run.cgroup(str(number)) for number in range(first, first + count)]


def total_taken(reclaimed: Reclaimed) -> int:
    if not any(reclaimed.pages):
        raise Failure("no memory pressure: the cgroups lost no page")
    return sum(reclaimed.pages)


def measure_spread(run: Run, reclaimed: Reclaimed, requests: Requests) -> None:
    mean = total_taken(reclaimed) / len(reclaimed.pages)
    variance = sum((pages - mean) ** 2 for pages in reclaimed.pages) / len(reclaimed.pages)
    run.measure("spread", 100 * variance**0.5 / mean)
    run.measure("taken", 100 * total_taken(reclaimed) / requests.pages)


def reclaim_from_jobs(
    run: Run, jobs: list[Job], requests: Requests, frozen: list[Job] | None = None
) -> Reclaimed:
    running = Jobs(run, jobs)
    prepare(run)
    running.start()
    for job in frozen or []:
        job.cgroup.freeze()
    time.sleep(SETTLE_S)
    reclaimed = reclaim_from_root(run, requests, [job.cgroup for job in jobs])
    running.check()
    return reclaimed


def fio_plan(options: Namespace) -> tuple[int, int, Requests]:
    """The number of jobs, the MiB of each, and the requests."""
    requests = Requests(
        writes=options.requests or by_size(options, test=24, quick=75, full=600),
        kib=1024 * (options.request_size or by_size(options, test=1, quick=2, full=256)),
        interval_ms=by_size(options, test=100, quick=200, full=6000),
    )
    jobs = options.jobs or by_size(options, test=8, quick=16, full=128)
    return jobs, options.job_size or by_size(options, test=8, quick=16, full=1920), requests


def fio_jobs(run: Run) -> None:
    count, mib, requests = fio_plan(run.options)
    cgroups = make_cgroups(run, count)
    # Shared memory, like a mapping of /dev/zero, but it can be checked afterwards.
    files = [os.memfd_create("fairness") for _ in cgroups]
    for cgroup, file in zip(cgroups, files, strict=True):
        run.cleanup.callback(os.close, file)
        run.inside(cgroup, partial(fio.fill, file, mib * MIB))

    # On an emulated CPU, many jobs cannot keep to --rate and never sleep.
    pace = {"thinktime": "100ms", "thinktime_blocks": 25}
    job: fio.Options = {
        "ioengine": "mmap",
        "rw": "randrw",
        "fadvise_hint": 0,
        "norandommap": 1,
        "size": f"{mib}M",
        "io_size": "1000T",
        **fio.VERIFY_OFFSETS,
        "do_verify": 0,
        **({"rate": "64m,64m"} if run.options.size == "full" else pace),
    }
    jobs: list[tuple[Cgroup, fio.Options]] = [
        (cgroup, {"filename": f"/proc/self/fd/{file}", **job})
        for cgroup, file in zip(cgroups, files, strict=True)
    ]
    prepare(run)
    program = fio.Fio(run, jobs, files)
    program.release()
    time.sleep(by_size(run.options, test=1, quick=SETTLE_S, full=600))
    measure_spread(run, reclaim_from_root(run, requests, cgroups), requests)
    if not all(report["read"]["total_ios"] for report in program.stop()):
        run.invalid("one of fio's jobs did nothing")
    for file in files:
        fio.check(file, mib * MIB)


def equal(run: Run, count: int = 32, mib: int = 16, writers: int = 1) -> None:
    """However many jobs there are, they touch 32,000 pages a second in all."""
    cgroups = make_cgroups(run, count)
    if run.case.machine.nodes > 1:
        run.enable_controller("cpuset")
        for number, cgroup in enumerate(cgroups):
            cgroup.write("cpuset.mems", number % 2)
    jobs = [Job(cgroup, mib, 32_000 // count) for cgroup in cgroups]
    requests = Requests(150 * count * mib // 512, 2048, 100 * writers, writers)
    measure_spread(run, reclaim_from_jobs(run, jobs, requests), requests)


def idle_half(run: Run) -> None:
    jobs = [Job(cgroup, 16, 4000) for cgroup in make_cgroups(run, 16)]
    reclaimed = reclaim_from_jobs(run, jobs, Requests(48, 2048, 100), frozen=jobs[1::2])
    run.measure("busy_share", 100 * sum(reclaimed.pages[::2]) / total_taken(reclaimed))


def sizes(run: Run) -> None:
    """Equally busy: a page is touched as often in a small job as in a large one."""
    weights = (1, 2, 4)
    cgroups = make_cgroups(run, 8 * len(weights))
    jobs = [
        Job(cgroup, 8 * weight, 500 * weight)
        for cgroup, weight in zip(cgroups, weights * 8, strict=True)
    ]
    reclaimed = reclaim_from_jobs(run, jobs, Requests(132, 2048, 100))
    errors = []
    for first, weight in enumerate(weights):
        share = sum(reclaimed.pages[first :: len(weights)]) / total_taken(reclaimed)
        run.measure(f"share_{weight}", 100 * share)
        errors.append(abs(share * sum(weights) / weight - 1))
    run.measure("worst_error", 100 * max(errors))


def concurrent(run: Run) -> None:
    jobs = [Job(cgroup, 16, 250) for cgroup in make_cgroups(run, 32)]
    reclaimed = reclaim_from_jobs(run, jobs, Requests(1200, 128, 20, writers=4))
    total_taken(reclaimed)
    elapsed = sorted(reclaimed.elapsed_ns)
    run.measure("p99", elapsed[len(elapsed) * 99 // 100] / 1e6)
    run.measure("p50", elapsed[len(elapsed) // 2] / 1e6)


def sparse_file(run: Run, name: str, mib: int) -> int:
    """A hole fills the page cache as data does, and takes no disk."""
    file = os.open(f"{run.dir}/{name}", os.O_RDWR | os.O_CREAT | os.O_NOATIME, 0o600)
    run.cleanup.callback(os.close, file)
    os.ftruncate(file, mib * MIB)
    return file


def read_range(file: int, start: int, size: int) -> None:
    """Read through the page cache, with no copy."""
    with open(os.devnull, "wb") as sink:
        end = start + size
        while start < end:
            start += os.sendfile(sink.fileno(), file, start, end - start)


def kswapd_pids() -> list[int]:
    pids = []
    for pid in counters.process_ids():
        try:
            if counters.read_text(f"/proc/{pid}/comm").startswith("kswapd"):
                pids.append(pid)
        except (FileNotFoundError, ProcessLookupError):
            continue
    return pids


def empty_cgroups(run: Run, readahead_kib: int = 128) -> None:
    run.set_readahead(readahead_kib)
    reader, kswapd = run.cgroup("stream"), kswapd_pids()
    run.squeeze(STREAM_MEMORY_MIB)

    def kswapd_cost(name: str, mib: int) -> int:
        file, before = sparse_file(run, name, mib), counters.cpu_ns(kswapd)
        run.inside(reader, partial(read_range, file, 0, mib * MIB))
        return sum(counters.since(before, counters.cpu_ns(kswapd)).values())

    # Both measured streams start with memory full.
    kswapd_cost("fill", STREAM_MEMORY_MIB)
    without = kswapd_cost("before", STREAM_MIB)
    make_cgroups(run, 4000)
    with_empty = kswapd_cost("after", STREAM_MIB)
    if not without or not with_empty:
        raise Failure("kswapd did not run during one of the streams")
    run.measure("ratio", with_empty / without)
    run.measure("kswapd_0", without)
    run.measure("kswapd_4000", with_empty)


def small_reclaim(run: Run) -> None:
    """The same clean cache, in single pages, is split among 10 cgroups and then among 1,000."""
    total_mib = 250
    run.set_readahead(0)
    file = sparse_file(run, "cache", total_mib)
    cgroups: list[Cgroup] = []
    costs = []

    def populate() -> None:
        share = total_mib * MIB // len(cgroups) // PAGE_SIZE * PAGE_SIZE
        for number, cgroup in enumerate(cgroups):
            cgroup.enter()
            read_range(file, number * share, share)

    prepare(run)
    for count in (10, 1000):
        cgroups += make_cgroups(run, count - len(cgroups), first=len(cgroups))
        run.drop_caches()
        run.inside(cgroups[0], populate)
        reclaimed = reclaim_from_root(run, Requests(200, 128, 1), cgroups)
        total_taken(reclaimed)
        costs.append(sum(reclaimed.cpu_ns) / len(reclaimed.cpu_ns))
        run.measure(f"request_{count}", round(costs[-1]))
    run.measure("ratio", costs[1] / costs[0])


def low(run: Run) -> None:
    run.set_readahead(128)
    protected, reader = run.cgroup("protected"), run.cgroup("stream")
    protected.write("memory.low", "160M")
    run.squeeze(STREAM_MEMORY_MIB)
    for cgroup, name, mib in ((protected, "kept", 128), (reader, "stream", STREAM_MIB)):
        run.inside(cgroup, partial(read_range, sparse_file(run, name, mib), 0, mib * MIB))
    run.measure("low_events", protected.stat("memory.events")["low"])
    run.measure("protected_lost", protected.stat()["pgsteal"])


def with_jobs(total_mib: int, cpus: int = 1, nodes: int = 1) -> Machine:
    """Room for all the jobs, so that only the requests cause reclaim."""
    return Machine(total_mib * 9 // 8 + 320, cpus, nodes, "zram", total_mib + 64, timeout_s=900)


def cases(options: Namespace) -> list[Case]:
    def case(name: str, body: Callable[[Run], None], machine: Machine, *metrics: Metric) -> Case:
        groups = ("equal",) if name.startswith("equal") else ()
        return Case(name, body, machine, metrics, groups=groups, default=options.size != "test")

    def instructions(*names: str) -> list[Metric]:
        return [CPU_RATIO, *(Metric(name, "instructions") for name in names)]

    jobs, job_mib, requests = fio_plan(options)
    fio_machine = with_jobs(jobs * (job_mib + 2))._replace(
        # Only what is asked for goes to swap; the published run had less than its jobs' size.
        swap_mib=min(jobs * job_mib, requests.writes * requests.kib // 512) + 64,
        timeout_s=900
        + requests.writes * (requests.interval_ms + 1000) // 1000
        + jobs * job_mib // 4,
    )
    streaming = Machine(memory_mib=768, timeout_s=1200)
    counting = streaming._replace(icount=True)
    busy_share = Metric("busy_share", "% taken from the busy half")
    worst_error = Metric("worst_error", "% off a proportional share")
    shares = (Metric(f"share_{n}", "% of all that was taken", ranked=False) for n in (1, 2, 4))
    latencies = (Metric(name, "ms", kind="time") for name in ("p99", "p50"))
    return [
        Case("fio", fio_jobs, fio_machine, SPREAD, programs=("fio",)),
        case("equal-32", equal, with_jobs(512), *SPREAD),
        case("equal-128", partial(equal, count=128, mib=8), with_jobs(1024), *SPREAD),
        case("equal-nodes", equal, with_jobs(512, cpus=2, nodes=2), *SPREAD),
        case("equal-writers", partial(equal, writers=4), with_jobs(512, cpus=2), *SPREAD),
        case("idle-half", idle_half, with_jobs(256), busy_share),
        case("sizes", sizes, with_jobs(448), worst_error, *shares),
        case("concurrent", concurrent, with_jobs(512, cpus=2), *latencies),
        case("empty-cgroups", empty_cgroups, counting, *instructions("kswapd_0", "kswapd_4000")),
        case("small-reclaim", small_reclaim, counting, *instructions("request_10", "request_1000")),
        case(
            "low", low, streaming, Metric("low_events", "events"), Metric("protected_lost", "pages")
        ),
    ]
