# SPDX-License-Identifier: GPL-2.0
"""Java heaps in several cgroups, bound to two NUMA nodes that are too small for them.

Each cgroup runs one JVM on each node. A JVM keeps a shop's order books, checks
what it reads, and replaces orders. After a warm-up, all run a fixed number of
transactions flat out, which gives the counters and "throughput". Then they run
at rising shares of that rate, and "bounded_throughput" is the most that they
served with every JVM's p99 within --bound.

This has the shape of a SPECjbb2015 run with many groups. It is not SPECjbb,
and its figures cannot be compared with SPECjbb's.
"""

import json
import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from harness import counters, java
from harness.cgroup import Cgroup
from harness.model import PAGES_PER_MIB, Case, Machine, Metric
from harness.options import by_size, mebibytes, positive
from harness.run import Run, await_line, comment

METRICS = (
    Metric("swap_ins", "pages"),
    Metric("swap_outs", "pages"),
    Metric("major_faults", "faults"),
    Metric("throughput", "ops/s", "higher", "time"),
    Metric("bounded_throughput", "ops/s", "higher", "time"),
)
NODES = (0, 1)
LIVE_SHARE = 0.5
LOAD_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
NUMA_BALANCING = "/proc/sys/kernel/numa_balancing"


class Plan(NamedTuple):
    cgroups: int
    heap: int
    node_memory: int
    transactions: int
    step: int
    bound: int


QUICK = Plan(cgroups=2, heap=64, node_memory=128, transactions=60_000, step=3, bound=500)
PUBLISHED = Plan(15, 18 << 10, 240 << 10, 200_000_000, 120, 100)


class Round(NamedTuple):
    """What the JVMs did together."""

    throughput: float
    worst_p99_ms: float


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--cgroups", type=positive, metavar="N", help="by --size: 2 or 15")
    add("--heap", type=mebibytes, metavar="SIZE", help="of each JVM; by --size: 64M or 18G")
    add("--node-memory", type=mebibytes, metavar="SIZE", help="by --size: 128M or 240G")
    add(
        "--transactions", type=positive, metavar="N", help="a JVM; by --size: 60,000 or 200 million"
    )
    add("--step", type=positive, metavar="SECONDS", help="at each rate; by --size: 3 or 120")
    add("--bound", type=positive, metavar="MS", help="for p99; by --size: 500 or 100")


def bind(cgroup: Cgroup, node: int) -> Cgroup:
    cgroup.write("cpuset.mems", node)
    cgroup.write("cpuset.cpus", counters.read_text(f"/sys/devices/system/node/node{node}/cpulist"))
    return cgroup


def spare_mib_beside(node: int) -> int:
    """The other nodes' free memory, counted as the balloon counts it."""
    pages = 0
    for zone in counters.read_text("/proc/zoneinfo").split("Node ")[1:]:
        if not zone.startswith(f"{node},"):
            for name, count in re.findall(
                r"^ +(pages free|count:|high) +(\d+)", zone, re.MULTILINE
            ):
                pages += -int(count) if name == "high" else int(count)
    return pages // PAGES_PER_MIB


def squeeze_nodes(run: Run, leave_mib: int) -> None:
    """Leave each node the same, although the kernel and its caches favour one."""
    run.pin_harness()
    run.drop_caches()
    for node in NODES:
        cgroup = bind(run.cgroup(f"balloon{node}"), node)
        await_line(run.start("lru_gen_balloon", leave_mib + spare_mib_beside(node), cgroup=cgroup))


def start(run: Run, plan: Plan) -> list[java.Jvm]:
    jvms: list[java.Jvm] = []
    for number in range(plan.cgroups):
        memcg = run.cgroup(f"jvm{number}")
        # The children only bind their JVMs; memory is charged to the parent.
        memcg.write("cgroup.subtree_control", "+cpuset")
        for node in NODES:
            child = Cgroup(f"{memcg.path}/jvm{number}-node{node}")
            os.mkdir(child.path)
            run.cleanup.callback(child.destroy)
            seed = run.options.seed << 16 | len(jvms)
            words = ["-cp", java.classes("jvm"), "Shop", max(1, int(plan.heap * LIVE_SHARE)), seed]
            jvms.append(java.Jvm(run, bind(child, node), plan.heap, words))
    (version,) = {jvm.receive() for jvm in jvms}
    run.version("java", version)
    return jvms


def serve(run: Run, jvms: Sequence[java.Jvm], count: int, rate: float = 0) -> Round:
    """Have each JVM run count transactions, at rate a second or flat out."""
    for jvm in jvms:
        jvm.send(f"{count} {rate}")
    elapsed_ns, p99_ns, corrupt = zip(*(json.loads(jvm.receive()) for jvm in jvms), strict=True)
    if any(corrupt) and not run.problems:
        run.invalid(f"wrong data: {sum(corrupt)} reads of a corrupt order")
    return Round(count * len(jvms) * 1e9 / max(elapsed_ns), max(p99_ns) / 1e6)


def shop(plan: Plan, run: Run) -> None:
    java.classes("jvm")
    run.enable_controller("cpuset")
    run.set_thp("never")
    if os.path.exists(NUMA_BALANCING):
        run.set_knob(NUMA_BALANCING, 0)
    squeeze_nodes(run, plan.node_memory)
    jvms = start(run, plan)
    serve(run, jvms, max(1, plan.transactions // 2))

    before = counters.vmstat()
    peak = serve(run, jvms, plan.transactions).throughput
    events = counters.since(before, counters.vmstat())
    run.measure("swap_ins", events["pswpin"])
    run.measure("swap_outs", events["pswpout"])
    run.measure("major_faults", events["pgmajfault"])
    run.measure("throughput", peak)
    if not events["pswpin"] + events["pswpout"]:
        run.invalid("no memory pressure: nothing was swapped at full load")

    bounded = 0.0
    for share in LOAD_SHARES:
        rate = peak * share / len(jvms)
        step = serve(run, jvms, max(1, round(rate * plan.step)), rate)
        comment(f"{step.throughput:.0f} ops/s: p99 {step.worst_p99_ms:.1f} ms")
        if step.worst_p99_ms <= plan.bound:
            bounded = max(bounded, step.throughput)
    run.measure("bounded_throughput", bounded)


def cases(options: Namespace) -> list[Case]:
    defaults = by_size(options, test=QUICK, quick=QUICK, full=PUBLISHED)
    plan = Plan(*(getattr(options, name) or getattr(defaults, name) for name in Plan._fields))
    jvms = plan.cgroups * len(NODES)
    machine = Machine(
        memory_mib=len(NODES) * (plan.node_memory * 65 // 64 + 96),
        cpus=len(NODES),
        nodes=len(NODES),
        swap="disk",
        swap_mib=jvms * (plan.heap // 2 + 96),
        timeout_s=900 + plan.step * len(LOAD_SHARES) + jvms * plan.transactions // 200,
    )
    default = options.size != "test"
    return [
        Case("overcommitted", partial(shop, plan), machine, METRICS, ("java",), default=default)
    ]
