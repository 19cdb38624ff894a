# SPDX-License-Identifier: GPL-2.0
"""Sort random integers with Apache Spark, in local mode.

A case is under-N or over-N, for N workers a CPU. The machine is left --memory.
Undercommitted, the JVM fits and only page cache is reclaimed; overcommitted,
its heap is larger and part of it is swapped to disk. The output is checked.

SPARK_HOME names a Spark 3.5 installation, such as the pyspark package's folder.
"""

import os
import time
from argparse import ArgumentParser, Namespace
from functools import partial
from typing import NamedTuple

from harness import counters, java
from harness.model import MIB, Case, Machine, Metric, Skip
from harness.options import by_size, integer, mebibytes, positive
from harness.run import Run

METRICS = (
    Metric("major_faults", "faults"),
    Metric("swap_ins", "pages"),
    Metric("swap_outs", "pages"),
    Metric("file_refaults", "pages"),
    Metric("elapsed", "s", kind="time"),
)
WORKERS_PER_CPU = (1, 2, 3)
# The text, its shuffle files and their spills.
DISK_BYTES_PER_INTEGER = 80
# What spark-submit opens on Java 17, as far as a sort needs it.
OPENED = ("java.lang", "java.lang.invoke", "java.nio", "java.util", "sun.nio.ch")


class Plan(NamedTuple):
    integers: int
    cpus: int
    memory_mib: int
    under_heap_mib: int
    over_heap_mib: int


QUICK = Plan(100_000, 1, 208, 64, 128)
PUBLISHED = Plan(3_000_000_000, 32, 62 << 10, 52 << 10, 62 << 10)


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--integers", type=integer(1, 2**40), metavar="N", help="by --size: 100,000 or 3 billion")
    add("--cpus", type=positive, metavar="N", help="by --size: 1 or 32")
    add("--memory", type=mebibytes, metavar="SIZE", help="by --size: 208M or 62G")
    add("--under-heap", type=mebibytes, metavar="SIZE", help="by --size: 64M or 52G")
    add("--over-heap", type=mebibytes, metavar="SIZE", help="by --size: 128M or 62G")


def start(run: Run, plan: Plan, heap_mib: int, workers: int) -> java.Jvm:
    jars = os.path.join(os.environ.get("SPARK_HOME", ""), "jars")
    if not os.path.isabs(jars) or not os.path.isdir(jars):
        raise Skip("SPARK_HOME is not the absolute path of a Spark installation")
    settings = {
        "master": f"local[{workers}]",
        "local.dir": run.dir,
        "ui.enabled": "false",
        # Spark otherwise refuses a heap under 450 MiB.
        "testing.reservedMemory": min(300, heap_mib // 4) * MIB,
        # A stall under pressure is what is being measured, not a lost executor.
        "network.timeout": "1h",
        "executor.heartbeatInterval": "30min",
    }
    words: list[object] = [f"-Dspark.{name}={value}" for name, value in settings.items()]
    words += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED]
    words += ["-XX:+AlwaysPreTouch", "-cp", f"{java.classes('spark')}:{jars}/*", "Sort"]
    words += [f"{run.dir}/integers.txt", plan.integers, run.options.seed, workers]
    env = {**os.environ, "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
    return java.Jvm(run, run.cgroup("spark"), heap_mib, words, env=env)


def sort(plan: Plan, heap_mib: int, workers: int, must_swap: bool, run: Run) -> None:
    run.set_thp("never")
    run.set_sysctl("vm.overcommit_memory", 1)
    run.squeeze(plan.memory_mib)
    jvm = start(run, plan, heap_mib, workers)
    for tool, version in zip(("spark", "java"), jvm.receive().split(), strict=True):
        run.version(tool, version)

    before, began = counters.vmstat(), time.monotonic()
    jvm.send("sort")
    verdict = jvm.receive()
    elapsed, events = time.monotonic() - began, counters.since(before, counters.vmstat())

    run.measure("major_faults", events["pgmajfault"])
    run.measure("swap_ins", events["pswpin"])
    run.measure("swap_outs", events["pswpout"])
    run.measure("file_refaults", events["workingset_refault_file"])
    run.measure("elapsed", elapsed)
    if verdict != "sorted":
        run.invalid("wrong data: the output is not the input in order")
    if not counters.pages_reclaimed(events):
        run.invalid("no memory pressure: nothing was reclaimed during the sort")
    elif must_swap and not events["pswpout"] + events["pswpin"]:
        run.invalid("not overcommitted: nothing was swapped during the sort")


def cases(options: Namespace) -> list[Case]:
    given = (options.integers, options.cpus, options.memory, options.under_heap, options.over_heap)
    defaults = by_size(options, test=QUICK, quick=QUICK, full=PUBLISHED)
    plan = Plan(*(value or default for value, default in zip(given, defaults, strict=True)))
    machine = Machine(
        memory_mib=plan.memory_mib * 65 // 64 + 128,
        cpus=plan.cpus,
        swap="disk",
        swap_mib=plan.over_heap_mib // 2 + 256,
        disk_mib=plan.integers * DISK_BYTES_PER_INTEGER // MIB + 128,
        timeout_s=1800 + plan.integers // 1000 // plan.cpus,
    )
    return [
        Case(
            f"{condition}-{workers}",
            partial(sort, plan, heap_mib, workers * plan.cpus, condition == "over"),
            machine,
            METRICS,
            programs=("java",),
            groups=(condition,),
            default=options.size != "test",
        )
        for condition, heap_mib in (("under", plan.under_heap_mib), ("over", plan.over_heap_mib))
        for workers in WORKERS_PER_CPU
    ]
