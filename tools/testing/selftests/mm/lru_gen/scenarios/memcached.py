# SPDX-License-Identifier: GPL-2.0
"""Load memcached past the machine's memory, onto swap, and read it back.

A case is PATTERN-thp-MODE; each of sequential, uniform, gaussian, thp-never
and thp-always is also a group. Objects are 2,000 bytes, and memory is cut down
until about a tenth of them are in swap. Values of our own, stored first and
checked last, show that nothing was damaged on the way.

The client is memtier_benchmark. Without it the uniform cases use memcaslap,
whose figures are not comparable with memtier's, and the others skip.

--size full has the published 30 million objects. That run also had
--threads 16 and --gets 480000000.
"""

import re
from argparse import ArgumentParser, Namespace
from functools import partial
from itertools import product
from typing import NamedTuple

from harness import counters, programs
from harness.cgroup import Cgroup
from harness.memcached import MEMTIER, OBJECT_BYTES, Memtier, Server
from harness.model import BadInput, Case, Failure, Machine, Metric, Skip
from harness.options import by_size, integer, positive
from harness.run import PIPES, Run, finish

KEY_PATTERNS = {"sequential": "P:P", "uniform": "R:R", "gaussian": "G:G"}
# memcached rounds these objects up to its 2,320-byte class.
OBJECTS_PER_MIB = 451
# What a server and its client need beside the objects.
PROCESS_MIB = 5
# memcaslap needs this much more, for its keys and values.
MEMCASLAP_MIB = 16
# With -L a server takes a slab of every class at once.
SLAB_CLASSES_MIB = 64
SEEDED_VALUES = 512

METRICS = (
    Metric("swap_ins", "pages"),
    Metric("swap_outs", "pages"),
    Metric("swapped", "% of the objects' memory"),
    Metric("throughput", "gets/s", better="higher", kind="time"),
    Metric("p99", "ms", kind="time"),
)


class Plan(NamedTuple):
    """What each server gets."""

    servers: int
    threads: int
    objects: int
    gets: int
    swapped_percent: int

    @property
    def objects_mib(self) -> int:
        return (self.objects + SEEDED_VALUES) // OBJECTS_PER_MIB + 1


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--objects", type=positive, metavar="N", help="by --size: 24000, 30000 or 30000000")
    add("--gets", type=positive, metavar="N", help="default: four for each object; one in tests")
    add("--threads", type=integer(1, 1024), default=1, metavar="N", help="and CPUs; default: 1")
    add("--per-cpu", action="store_true", help="one process for each thread, not one server")
    add("--pipeline", type=integer(1, 1024), metavar="N", help="gets in flight; 16, or 1 at full")
    add("--swapped", type=integer(1, 80), metavar="PERCENT", help="default: 10; 25 in tests")


def make_plan(options: Namespace) -> Plan:
    objects = options.objects or by_size(options, test=24_000, quick=30_000, full=30_000_000)
    gets = options.gets or objects * by_size(options, test=1, quick=4, full=4)
    if min(objects, gets) < 1024 * options.threads:
        raise BadInput("--objects and --gets must be at least 1024 for each thread")
    servers = options.threads if options.per_cpu else 1
    # A tenth of the smallest size is no more than the gap between the watermarks.
    swapped = options.swapped or by_size(options, test=25, quick=10, full=10)
    return Plan(servers, options.threads // servers, objects // servers, gets // servers, swapped)


def read_by_memtier(
    run: Run, servers: list[Server], clients: Cgroup, plan: Plan, pattern: str
) -> None:
    flags = ["-t", plan.threads, "-c1", "-n", plan.gets // plan.threads, "--ratio=0:1"]
    # The keys come in the same order at any depth, and a deeper one is cheaper to emulate.
    depth = run.options.pipeline or by_size(run.options, test=16, quick=16, full=1)
    flags += [
        "--pipeline",
        depth,
        "--distinct-client-seed",
        f"--key-pattern={KEY_PATTERNS[pattern]}",
    ]
    readers = [Memtier(server, clients, plan.objects, *flags) for server in servers]
    reports = [reader.wait()["Gets"] for reader in readers]
    run.measure("throughput", sum(report["Ops/sec"] for report in reports))
    run.measure("p99", max(report["Percentile Latencies"]["p99.00"] for report in reports))


def read_by_memcaslap(run: Run, servers: list[Server], clients: Cgroup, plan: Plan) -> None:
    """It stores each connection's window of keys, then reads from them at random."""
    mix = f"key\n16 16 1\nvalue\n{OBJECT_BYTES} {OBJECT_BYTES} 1\ncmd\n0 0\n1 1\n"
    counters.write_text(f"{run.dir}/memcaslap.cnf", mix)
    window = f"{plan.objects // plan.threads // 1024}k"
    flags = ["-F", "memcaslap.cnf", "-B", "-T", plan.threads, "-c", plan.threads, "-w", window]
    flags += ["-x", plan.gets, "-v", "1.0"]
    readers = [
        run.spawn(
            ["memcaslap", "-s", f"127.0.0.1:{server.port}", *flags], clients, cwd=run.dir, **PIPES
        )
        for server in servers
    ]
    throughput = 0
    for reader in readers:
        output = finish(reader)
        report = {name: int(value) for name, value in re.findall(r"(\w+): (\d+)", output)}
        if "TPS" not in report:
            raise Failure(f"memcaslap gave no result:\n{output}")
        if report["verify_failed"]:
            run.invalid(f"wrong data: memcaslap found {report['verify_failed']} changed values")
        throughput += report["TPS"]
    run.measure("throughput", throughput)
    run.omit("p99", "memcaslap has no percentiles")


def serve(pattern: str, thp: str, run: Run) -> None:
    plan = make_plan(run.options)
    client = MEMTIER if programs.on_path(MEMTIER) else "memcaslap"
    if client != MEMTIER and pattern != "uniform":
        raise Skip(f"{MEMTIER} is not on PATH, and memcaslap has no {pattern} pattern")
    if not programs.on_path(client):
        raise Skip(f"neither {MEMTIER} nor memcaslap is on PATH")
    run.version(client, run.call([client, "--version"]))

    run.set_thp(thp)
    run.set_sysctl("vm.swappiness", 60)
    cgroup, clients = run.cgroup("server"), run.cgroup("client")
    clients.write("memory.min", "max")
    resident_mib = plan.objects_mib * (100 - plan.swapped_percent) // 100
    client_mib = 0 if client == MEMTIER else MEMCASLAP_MIB
    run.squeeze(plan.servers * (resident_mib + PROCESS_MIB + client_mib))
    servers = [
        Server(
            run,
            cgroup,
            threads=plan.threads,
            cache_mib=plan.objects_mib + SLAB_CLASSES_MIB,
            name=f"memcached{number}",
            tcp=client != MEMTIER,
            large_pages=thp == "always",
        )
        for number in range(plan.servers)
    ]
    run.version("memcached", servers[0].stats()["version"])
    for server in servers:
        server.store_seeded(SEEDED_VALUES)

    if client == MEMTIER:
        for loader in [Memtier.load(server, clients, plan.objects) for server in servers]:
            loader.wait()
    before = cgroup.stat()
    if client == MEMTIER:
        read_by_memtier(run, servers, clients, plan, pattern)
    else:
        read_by_memcaslap(run, servers, clients, plan)
    after = cgroup.stat()

    events = counters.since(before, after)
    run.measure("swap_ins", events["pswpin"])
    run.measure("swap_outs", events["pswpout"])
    resident = after["anon"] / (plan.servers * plan.objects_mib << 20)
    run.measure("swapped", max(0, 100 * (1 - resident)))
    if not events["pswpin"]:
        run.invalid("no memory pressure: nothing was read back from swap")
    for server in servers:
        server.check_no_misses()
        server.check_seeded(SEEDED_VALUES)


def cases(options: Namespace) -> list[Case]:
    plan = make_plan(options)
    total_mib = plan.servers * (plan.objects_mib + PROCESS_MIB)
    machine = Machine(
        memory_mib=total_mib * 33 // 32 + 192,
        cpus=options.threads,
        # The values of memcaslap do not compress, so zram would free nothing.
        swap="zram" if programs.on_path(MEMTIER) else "disk",
        # The published run had 8 GiB of it beside 64 GiB of memory.
        swap_mib=total_mib * (plan.swapped_percent + 1) // 100 + min(total_mib, 512) + 128,
        timeout_s=300 + plan.servers * (plan.objects + plan.gets) // 400,
    )
    return [
        Case(
            f"{pattern}-thp-{thp}",
            partial(serve, pattern, thp),
            machine,
            METRICS,
            programs=("memcached",),
            groups=(pattern, f"thp-{thp}"),
            # Tests keep to what memcaslap can do, so that they skip nowhere.
            default=options.size != "test" or pattern == "uniform",
        )
        for thp, pattern in product(("never", "always"), KEY_PATTERNS)
    ]
