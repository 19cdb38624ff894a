# SPDX-License-Identifier: GPL-2.0
"""memcached's p99 latency over load and worker threads, under memory pressure.

Each thread count gets a fresh server, in a cgroup that holds nine tenths of its
2 kB objects; the rest is swapped to zram. Each load is then offered for
--seconds, with Gaussian keys. "capacity" is the highest load that some server
took within --target. A load counts as served from nine tenths of it.

  steady    Evenly spaced requests, whose latency counts from when they were due.
  gaussian  memtier_benchmark's rate limit, which releases a burst every 20 ms. It
            waits for each reply, so its p99 does not show what a stall delays.
"""

import random
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from harness import counters, programs
from harness.jail import Jail
from harness.memcached import Server, memtier
from harness.memtier import MEMTIER, Memtier
from harness.model import MIB, BadInput, Case, Machine, Metric
from harness.options import by_size, integer, positive
from harness.run import Run

# An object's share of a slab page, with its key and header.
ITEM_BYTES = 2330
RESIDENT_SHARE = 0.9
SERVED_SHARE = 0.9
SEEDED_VALUES = 200
CONNECTIONS_PER_CPU = 4
PACER = "lru_gen_pacer"


class Plan(NamedTuple):
    objects: int
    cpus: int
    threads: list[int]
    peak: int
    loads: int
    seconds: int
    target: int

    @property
    def connections(self) -> int:
        return self.cpus * CONNECTIONS_PER_CPU

    @property
    def offered(self) -> list[int]:
        """Even steps up to the peak. A connection's rate is a whole number."""
        steps = range(1, self.loads + 1)
        return [self.peak * i // self.loads // self.connections * self.connections for i in steps]

    @property
    def data_mib(self) -> int:
        return self.objects * ITEM_BYTES // MIB


QUICK = Plan(30_000, cpus=2, threads=[1, 2, 4], peak=4000, loads=5, seconds=3, target=10_000)
PUBLISHED = Plan(10_000_000, 16, list(range(1, 17)), 1_500_000, 10, 30, 500)


def thread_counts(text: str) -> list[int]:
    return sorted({integer(1, 256)(word.strip()) for word in text.split(",")})


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    objects = integer(10_000, 2**31 - 1)
    add("--objects", type=objects, metavar="N", help="by --size: 30,000 or 10 million")
    add("--cpus", type=positive, metavar="N", help="by --size: 2 or 16")
    add(
        "--threads",
        type=thread_counts,
        action="extend",
        metavar="LIST",
        help="the server's; by --size: 1,2,4 or 1 to 16",
    )
    add(
        "--peak",
        type=positive,
        metavar="N",
        help="requests a second; by --size: 4000 or 1.5 million",
    )
    add("--loads", type=integer(1, 100), metavar="N", help="steps to the peak; by --size: 5 or 10")
    add("--seconds", type=positive, metavar="N", help="at each load; by --size: 3 or 30")
    add("--target", type=positive, metavar="US", help="for p99; by --size: 10,000 or 500")


# Offers a server a load. Returns p99 in ms, and the requests served a second.
Offer = Callable[[Server, int], tuple[float, float]]


def offer_steadily(
    plan: Plan, jail: Jail, seeds: random.Random, server: Server, load: int
) -> tuple[float, float]:
    words = [seeds.getrandbits(31), server.socket_name, plan.objects, plan.connections]
    served, p99_ns = jail.call([programs.built(PACER), *words, load, plan.seconds]).split()
    return int(p99_ns) / 1e6, int(served) / plan.seconds


def offer_in_bursts(plan: Plan, client: Memtier, server: Server, load: int) -> tuple[float, float]:
    rate = load // plan.connections
    words = [f"--threads={plan.cpus}", f"--clients={CONNECTIONS_PER_CPU}"]
    words += ["--ratio=0:1", "--key-pattern=G:G"]
    words += [f"--rate-limiting={rate}", f"--requests={rate * plan.seconds}"]
    gets = client.start(server.socket_name, *words).wait()["Gets"]
    return gets["Percentile Latencies"]["p99.00"], gets["Ops/sec"]


def sweep(
    plan: Plan, threads: int, run: Run, jail: Jail, client: Memtier, offer: Offer
) -> tuple[int, int]:
    """Measure one server. Return its capacity and its swap-ins."""
    name = f"threads{threads}"
    cgroup = run.cgroup(name, int(plan.data_mib * RESIDENT_SHARE))
    server = Server(run, jail, cgroup, threads=threads, cache_mib=plan.data_mib * 2, name=name)
    run.version("memcached", server.stats()["version"])
    server.store_seeded(SEEDED_VALUES)
    client.load(server.socket_name).wait()
    offer(server, plan.offered[-1])

    capacity, before = 0, counters.vmstat()
    for load in plan.offered:
        p99_ms, served = offer(server, load)
        run.measure(f"p99_{threads}t_{load}qps", p99_ms)
        run.measure(f"served_{threads}t_{load}qps", served)
        if p99_ms * 1000 <= plan.target and served >= SERVED_SHARE * load:
            capacity = load
    swap_ins = counters.since(before, counters.vmstat())["pswpin"]
    if not swap_ins:
        run.invalid(f"no memory pressure: nothing was swapped in with {threads} threads")
    server.check_no_misses()
    server.check_seeded(SEEDED_VALUES)
    server.process.kill()
    server.process.wait()
    return capacity, swap_ins


def grid(plan: Plan, steady: bool, run: Run) -> None:
    run.set_thp("never")
    run.swap_page_by_page()
    jail = Jail(run)
    jail.bring("memcached", programs.built(PACER))
    client = memtier(run, jail, None, plan.objects)
    offer: Offer = partial(offer_in_bursts, plan, client)
    if steady:
        offer = partial(offer_steadily, plan, jail, random.Random(run.options.seed))
    run.measure("target_ms", plan.target / 1000)
    results = [sweep(plan, threads, run, jail, client, offer) for threads in plan.threads]
    run.measure("swap_ins", sum(swap_ins for _, swap_ins in results))
    run.measure("capacity", max(capacity for capacity, _ in results))


def cases(options: Namespace) -> list[Case]:
    defaults = by_size(options, test=QUICK, quick=QUICK, full=PUBLISHED)
    plan = Plan(*(getattr(options, name) or getattr(defaults, name) for name in Plan._fields))
    plan = plan._replace(threads=sorted(set(plan.threads)))
    if plan.peak < plan.loads * plan.connections:
        raise BadInput(f"--peak must be at least {plan.loads * plan.connections} for these loads")
    metrics = [
        Metric("swap_ins", "pages"),
        Metric("capacity", "ops/s", "higher", "time"),
        Metric("target_ms", "ms", kind="reference"),
    ]
    for square in (f"{threads}t_{load}qps" for threads in plan.threads for load in plan.offered):
        metrics.append(Metric(f"p99_{square}", "ms", kind="time"))
        metrics.append(Metric(f"served_{square}", "ops/s", "higher", "time"))
    requests = (sum(plan.offered) + plan.peak) * plan.seconds + plan.objects
    machine = Machine(
        memory_mib=plan.data_mib * 9 // 8 + 192,
        cpus=plan.cpus,
        swap="zram",
        swap_mib=plan.data_mib * 2,
        timeout_s=300 + len(plan.threads) * ((plan.loads + 1) * plan.seconds + requests // 200),
    )
    return [
        Case(
            name,
            partial(grid, plan, name == "steady"),
            machine,
            tuple(metrics),
            ("memcached", MEMTIER),
            default=options.size != "test" and name == "gaussian",
        )
        for name in ("gaussian", "steady")
    ]
