# SPDX-License-Identifier: GPL-2.0
"""What a load loses to its neighbours in other cgroups, on other nodes and in slab.

  b1  shared-limit           hot cache beside a scan, under a common limit
  b2  big-copy               a heap in use beside dd
  b3  periodic-job           a job that sleeps 5 s, beside a dead heap and a stream
  b4  frequent-job           the same with 1 s
  b5  swappiness-200         hot text and a hot heap beside a log
  b6  dead-dentries          hot cache beside lookups of missing names, under a limit
      dead-dentries-global   the same under machine-wide pressure
  b7  bystanders-100, -1000  a stream beside idle cgroups that have nothing to give
  b8  many-children          reclaim at a parent's limit, with 10 and 1,000 children
  b9  empty-cgroups          kswapd's CPU with 4,000 empty cgroups, with large folios
      live-dentries          dentries and inodes in use beside a stream
      mixed-zipf             replay's string, with each stream in a cgroup of its own
      quiet-service          a slow reader beside one that misses flat out
      dead-node              dead cache on one node, and refaults on another

The sizes are fixed. Instructions are CPU nanoseconds, which is what they are
under -icount shift=0.
"""

import os
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial

from harness import counters, replayer
from harness.disk import move_to_ram_disk
from harness.model import PAGES_PER_MIB, Case, Machine, Metric
from harness.run import Run, await_line, finish, resume
from harness.tenant import Tenant
from scenarios import _crowds, fairness, replay
from scenarios._tenancy import counting, family, press_on_machine, set_defaults

# What a virtio disk has by default.
LARGE_READAHEAD_KIB = 8192


def add_options(parser: ArgumentParser) -> None:
    """The sizes are fixed, so that every figure has one recipe."""


def beside_a_stream(run: Run, service: Tenant, sleep_s: float, stream: Tenant, rate: int) -> int:
    """Returns what the service found absent, over all its passes. The rate is in MiB/s."""
    with service.repeating(sleep_s) as result:
        stream.stream(rate)
    run.measure("passes", result.count)
    return result.absent


def shared_limit(run: Run) -> None:
    set_defaults(run)
    _, (first, second) = family(run, 128, "service", "scan")
    service, scan = Tenant(run, first, "file", 48), Tenant(run, second, "file", 480)
    service.enter(passes=1)
    scan.enter()
    run.measure("absent", beside_a_stream(run, service, 0.5, scan, 40))


def big_copy(run: Run) -> None:
    set_defaults(run)
    source, target = f"{run.dir}/source", f"{run.dir}/target"
    run.call(["dd", "if=/dev/zero", f"of={source}", "bs=4M", "count=100", "oflag=direct"])
    heap, copier = Tenant(run, run.cgroup("application"), "heap", 96), run.cgroup("copy")
    press_on_machine(run)
    heap.enter()
    with counting() as events, heap.repeating(4):
        # A fast disk copies within one sleep, so let the heap show first that it is in use.
        time.sleep(5)
        run.call(["dd", f"if={source}", f"of={target}", "bs=1M"], copier)
    run.measure("swap_outs", events["pswpout"])
    run.measure("swap_ins", events["pswpin"])


def periodic_job(sleep_s: int, stream_mib: int, run: Run) -> None:
    set_defaults(run)
    job, neighbour = Tenant(run, run.cgroup("job"), "holes", 64), run.cgroup("neighbour")
    heap, reader = Tenant(run, neighbour, "heap", 170), Tenant(run, neighbour, "holes", stream_mib)
    press_on_machine(run)
    heap.enter()
    reader.enter()
    job.enter(passes=1)
    absent = beside_a_stream(run, job, sleep_s, reader, 20)
    run.measure("fetched_again", absent / PAGES_PER_MIB)
    run.measure("dead_heap_kept", heap.percent_resident())


def swappiness_200(run: Run) -> None:
    set_defaults(run, swappiness=200)
    program, logger = run.cgroup("program"), run.cgroup("logger")
    program.forbid_swap()
    text, heap = Tenant(run, program, "text", 32), Tenant(run, logger, "heap", 32)
    log = Tenant(run, logger, "log", 300)
    press_on_machine(run)
    text.enter(passes=1)
    heap.enter()
    log.enter()
    with counting() as events, heap.repeating(0.5):
        run.measure("text_absent", beside_a_stream(run, text, 0.5, log, 20))
    run.measure("swap_ins", events["pswpin"])


def dead_dentries(run: Run, *, machine_wide: bool = False) -> None:
    set_defaults(run)
    reader = Tenant(run, run.cgroup("reader", None if machine_wide else 64), "file", 32)
    if machine_wide:
        run.squeeze(64)
    reader.enter(passes=2)
    with counting() as events:
        reader.probe(600_000)
    run.measure("misses", counters.pages_read(events))
    # The best policy takes nothing but slab, which the usual check does not count.
    if not events["slabs_scanned"]:
        run.invalid("no memory pressure: no slab was scanned")


def live_dentries(run: Run) -> None:
    set_defaults(run)
    _, (first, second) = family(run, 64, "service", "scan")
    service, scan = Tenant(run, first, "names", 10_000), Tenant(run, second, "file", 480)
    # The service must bring the names in itself, or they are not charged to it.
    run.drop_caches()
    service.enter(passes=1)
    scan.enter()
    run.measure("names_absent", beside_a_stream(run, service, 1, scan, 40))


def mixed_zipf(run: Run) -> None:
    string, seed = replay.GROUPS["twelve"]["mixed-zipf"], run.options.seed
    move_to_ram_disk(run, string.mib("read", "mmap"))
    set_defaults(run, readahead_kib=0)
    run.swap_page_by_page()
    _, cgroups = family(run, replay.MEMORY_MIB, *(stream.kind for stream in string.streams))
    streams = (
        f"{stream.kind}:{stream.pages}:{cgroup.path}"
        for stream, cgroup in zip(string.streams, cgroups, strict=True)
    )
    with open(os.memfd_create("string"), "wb") as dump:
        start = partial(replayer.start_offline, stdout=dump)
        finish(string.launch(start, "dump", "-r", seed))
        path = f"/proc/{os.getpid()}/fd/{dump.fileno()}"
        relay = run.start("lru_gen_relay", seed, run.dir, path, string.accesses, *streams)
        await_line(relay)

    resume(relay)
    with counting() as events:
        resume(relay)
    finish(relay)
    run.measure("misses", counters.pages_read(events))
    run.measure("swap_ins", events["pswpin"])


def quiet_service(run: Run) -> None:
    set_defaults(run, readahead_kib=0)
    _, (first, second) = family(run, 64, "service", "neighbour")
    service, neighbour = Tenant(run, first, "holes", 16), Tenant(run, second, "holes", 640)
    run.pin_harness()
    service.enter(passes=2)
    neighbour.enter()
    with service.picking(10_000) as result:
        run.measure("neighbour_misses", neighbour.pick(2 * neighbour.items))
    run.measure("service_misses", 100 * result.absent / result.count)


def dead_node(run: Run) -> None:
    set_defaults(run, readahead_kib=0)
    _, (first, second) = family(run, 64, "dead", "working")
    dead, working = Tenant(run, first, "holes", 24), Tenant(run, second, "holes", 80)
    run.pin_harness()
    dead.enter(passes=3, node=0)
    working.enter(node=1)
    run.measure("misses", working.pick(8 * working.items))
    run.measure("dead_kept", dead.percent_resident())


def cases(options: Namespace) -> list[Case]:
    def case(
        group: str, name: str, body: Callable[[Run], None], machine: Machine, *metrics: Metric
    ) -> Case:
        groups, default = (group,) if group else (), options.size != "test"
        pressure = group != "b6"
        return Case(name, body, machine, metrics, (), groups, default, needs_pressure=pressure)

    def pages(*names: str) -> list[Metric]:
        return [Metric(name, "pages") for name in names]

    def instructions(*names: str) -> list[Metric]:
        return [Metric(name, "instructions") for name in names]

    small = Machine(memory_mib=256, disk_mib=1024)
    roomy = small._replace(memory_mib=384)
    on_disk = small._replace(swap="disk", swap_mib=256)
    on_zram = small._replace(swap="zram", swap_mib=256)
    counted = Machine(memory_mib=384, icount=True, timeout_s=1200)
    sleepy = counted._replace(memory_mib=320, swap="zram", swap_mib=512)
    crowded = counted._replace(memory_mib=256)
    replaying = Machine(memory_mib=320, swap="disk", swap_mib=256, timeout_s=1200)

    passes, ratio = Metric("passes", "passes", ranked=False), fairness.CPU_RATIO
    reclaimed = Metric("reclaimed", "pages", ranked=False)
    fetched = (
        Metric("fetched_again", "MiB"),
        Metric("dead_heap_kept", "% of the dead heap"),
        passes,
    )
    stalled = (Metric("worst_read", "counted ms"), *instructions("per_page"), reclaimed)
    logged = (*pages("text_absent", "swap_ins"), passes)
    children = (*instructions("per_page_1000", "per_page_10"), ratio)
    kswapd = (ratio, *instructions("kswapd_0", "kswapd_4000"))
    quiet = (Metric("service_misses", "% of accesses"), *pages("neighbour_misses"))
    dead = (Metric("dead_kept", "% of the dead cache"), *pages("misses"))

    global_dentries = partial(dead_dentries, machine_wide=True)
    empty_cgroups = partial(fairness.empty_cgroups, readahead_kib=LARGE_READAHEAD_KIB)
    return [
        case("b1", "shared-limit", shared_limit, roomy, *pages("absent"), passes),
        case("b2", "big-copy", big_copy, on_disk, *pages("swap_outs", "swap_ins")),
        case("b3", "periodic-job", partial(periodic_job, 5, 600), sleepy, *fetched),
        case("b4", "frequent-job", partial(periodic_job, 1, 300), sleepy, *fetched),
        case("b5", "swappiness-200", swappiness_200, on_zram, *logged),
        case("b6", "dead-dentries", dead_dentries, roomy, *pages("misses")),
        case("b6", "dead-dentries-global", global_dentries, small, *pages("misses")),
        case("b7", "bystanders-100", partial(_crowds.bystanders, 100), crowded, *stalled),
        case("b7", "bystanders-1000", partial(_crowds.bystanders, 1000), crowded, *stalled),
        case("b8", "many-children", _crowds.many_children, counted, *children),
        case("b9", "empty-cgroups", empty_cgroups, counted._replace(memory_mib=768), *kswapd),
        case("", "live-dentries", live_dentries, roomy, Metric("names_absent", "names"), passes),
        case("", "mixed-zipf", mixed_zipf, replaying, *pages("misses", "swap_ins")),
        case("", "quiet-service", quiet_service, counted, *quiet),
        case("", "dead-node", dead_node, counted._replace(nodes=2), *dead),
    ]
