# SPDX-License-Identifier: GPL-2.0
"""The cases of "neighbours" that count what many cgroups cost a reader."""

import os
import subprocess
import time

from harness import counters
from harness.model import PAGE_SIZE, PAGES_PER_MIB, Failure
from harness.run import Run
from harness.tenant import Tenant
from scenarios import fairness
from scenarios._tenancy import counting, family, press_on_machine, set_defaults

READ_PAGES = 128 * 1024 // PAGE_SIZE


def bystanders(count: int, run: Run) -> None:
    """Without swap, the idle cgroups have nothing to give."""
    set_defaults(run)
    tmpfs = f"{run.dir}/tmpfs"
    os.mkdir(tmpfs)
    run.call(["mount", "-t", "tmpfs", "tmpfs", tmpfs])
    run.cleanup.callback(subprocess.run, ["umount", tmpfs], check=True)
    idle = fairness.make_cgroups(run, count)

    def populate() -> None:
        for number, cgroup in enumerate(idle):
            cgroup.forbid_swap()
            cgroup.enter()
            counters.write_text(f"{tmpfs}/{number}", "x" * 64 * 1024)

    reader = Tenant(run, run.cgroup("stream"), "holes", 300)
    press_on_machine(run)
    run.inside(idle[0], populate)
    time.sleep(fairness.SETTLE_S)
    reader.enter()

    cpu = counters.others_cpu_ns()
    with counting() as events:
        worst_ns = reader.stream(50)
    instructions = sum(counters.since(cpu, counters.others_cpu_ns()).values())
    run.measure("worst_read", worst_ns / 1e6)
    run.measure("per_page", round(instructions / reader.items))
    run.measure("reclaimed", counters.pages_reclaimed(events))


def cost_among_children(run: Run, count: int) -> float:
    """Instructions for each page reclaimed. One process stands in for those of all children."""
    reads = 256
    parent, children = family(run, None, *map(str, range(count)), name=f"parent_{count}")
    # Reads start far apart in the file, so that none reads ahead for another child.
    share, stride_mib = 64 * PAGES_PER_MIB // count, 64 // count + 2
    reader = Tenant(run, children[0], "holes", stride_mib * (count + reads + 1))
    places = iter(range(PAGES_PER_MIB, reader.items, stride_mib * PAGES_PER_MIB))
    reader.enter()
    for child in children:
        reader.move(child)
        reader.use(next(places), share)
    # The children's own structures are charged to the parent as well.
    parent.write("memory.max", parent.read("memory.current").strip())

    instructions = 0
    for turn in range(reads):
        reader.move(children[turn % count])
        instructions += reader.use(next(places), READ_PAGES)
    reclaimed = parent.stat()["pgsteal"]
    if not reclaimed:
        raise Failure("no memory pressure: the children lost no page")
    return instructions / reclaimed


def many_children(run: Run) -> None:
    set_defaults(run)
    run.pin_harness()
    few, many = (cost_among_children(run, count) for count in (10, 1000))
    run.measure("per_page_1000", round(many))
    run.measure("per_page_10", round(few))
    run.measure("ratio", many / few)
