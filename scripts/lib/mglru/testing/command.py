# SPDX-License-Identifier: GPL-2.0
"""The test command."""

import argparse
import dataclasses
import fnmatch
import tempfile
import textwrap
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from mglru import cache, host, options, process
from mglru.arch import ARCHES
from mglru.errors import Error
from mglru.testing import base_suites, configs, coverage, guest_suites, host_suites
from mglru.testing.context import Context
from mglru.testing.jobs import Finished, Job, run_all
from mglru.testing.results import Result, judge, summary, write_junit
from mglru.testing.system.suite import system


def _debug(context: Context) -> Iterator[Job]:
    context = context.on_debug_flavour()
    for suite in ("kunit", "kselftest", "torture", "coverage"):
        for job in SUITES[suite](context):
            yield dataclasses.replace(job, suite="debug")


SUITES: dict[str, Callable[[Context], Iterator[Job]]] = {
    "lint": host_suites.lint,
    "tool": host_suites.tool,
    "simulator": host_suites.simulator,
    "kunit": guest_suites.kunit,
    "kselftest": guest_suites.kselftest,
    "scenarios": guest_suites.scenarios,
    "cgroup": guest_suites.cgroup,
    "torture": guest_suites.torture,
    "coverage": coverage.coverage,
    "debug": _debug,
    "base": base_suites.base,
    "configs": configs.configs,
    "system": system,
}
# The others run programs of the host.
ANY_ARCH = ["kunit", "kselftest"]
MAX_REPEATS = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    suites = f"of {' '.join(SUITES)}; default: lint to cgroup, and debug"
    add("suites", nargs="*", type=_suite, metavar="SUITE", help=suites)
    options.add_build(parser)
    options.add_sanitizer(parser)
    options.add_image(parser)
    bootable = [name for name, arch in ARCHES.items() if arch.qemu]
    add("--arch", choices=bootable, default="x86_64", help="default: %(default)s")
    options.add_accelerator(parser)
    add("--only", default="*", metavar="GLOB", help="only the jobs so named, such as 'fio *'")
    add("--jobs", type=int, default=host.cpus(), metavar="N", help="CPUs to use (default: all)")
    add("--repeat", type=int, default=1, metavar="N", help="run each job N times (default: 1)")
    add("--junit", type=Path, metavar="FILE", help="also write the results as JUnit XML")
    add("--no-skips", action="store_true", help="fail if memtier_benchmark or apt-get is missing")
    add("--seconds", type=int, default=60, metavar="N", help="of torture (default: 60)")
    add("--seed", type=int, default=1, metavar="N", help="for the torture (default: 1)")
    add("--classic", action="store_true", help="torture the classic LRU instead, to compare")
    add("--verbose", "-v", action="store_true", help="list the tests that pass too")


def _suite(name: str) -> str:
    if name.lower() not in SUITES:
        raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(SUITES)}")
    return name.lower()


def _default_suites(args: argparse.Namespace) -> list[str]:
    if args.arch != "x86_64":
        return ANY_ARCH
    if args.sanitizers:
        return [*ANY_ARCH, "torture"]
    suites = ["lint", "tool", "simulator", *ANY_ARCH, "scenarios", "cgroup"]
    if args.debug:
        return [*suites, "torture"]
    # Whoever names a kernel or a configuration wants no second one.
    return suites if args.kernel or args.config else [*suites, "debug"]


def main(args: argparse.Namespace) -> int:
    if args.jobs < 1:
        raise Error("--jobs must be at least 1")
    if not 1 <= args.repeat <= MAX_REPEATS:
        raise Error(f"--repeat must be from 1 to {MAX_REPEATS}")
    if args.seconds < 1 or not 0 <= args.seed < 2**31:
        raise Error("--seconds must be at least 1, and --seed from 0 to 2147483647")
    suites = args.suites or _default_suites(args)
    if args.arch != "x86_64" and not {*suites} <= {*ANY_ARCH}:
        raise Error(f"on {args.arch} the only suites are {' and '.join(ANY_ARCH)}")
    if "system" in suites and (args.kernel or args.config or args.debug or args.sanitizers):
        raise Error(
            "the system suite builds its kernel from Debian's configuration, so it does not go "
            "with --kernel, --config, --debug or --sanitizer"
        )
    # Only the debug flavour has the validator and the faults that the torture needs.
    args.debug |= "torture" in suites and not args.kernel
    if args.junit:
        args.junit.touch()
    results: dict[str, list[Result]] = {suite: [] for suite in suites}
    with tempfile.TemporaryDirectory(dir=cache.directory("guests")) as scratch:
        context = Context(args, Path(scratch))
        process.say(f"testing on Linux {context.base.version}: {' '.join(results)}")
        jobs = [job for suite in results for job in _plan(suite, context) * args.repeat]
        if not jobs:
            raise Error(f"no job is named '{args.only}'")
        for number, finished in enumerate(run_all(jobs, args.jobs), 1):
            judged = judge(finished.results, finished.job.name, allow_skips=not args.no_skips)
            results[finished.job.suite] += judged
            _show(f"[{number}/{len(jobs)}]", finished, judged, args.verbose)
    if args.junit:
        write_junit(args.junit, results)
    failures = [
        f"FAILED {suite}: {result.name}"
        for suite in results
        for result in results[suite]
        if result.status == "failed"
    ]
    print("", *failures, summary(chain(*results.values())), sep="\n")
    return 1 if failures else 0


def _plan(suite: str, context: Context) -> list[Job]:
    """A suite that cannot be prepared, or is empty, becomes a job that fails."""
    try:
        jobs = list(SUITES[suite](context))
    except Error as error:
        failure = Result("preparation", "failed", str(error))
        return [Job(suite, failure.name, lambda: [failure])]
    if not jobs:
        return [Job(suite, suite, list)]
    return [job for job in jobs if fnmatch.fnmatch(job.name, context.args.only)]


def _show(position: str, finished: Finished, results: list[Result], verbose: bool) -> None:
    job = finished.job
    # Worded unlike the last line, which is the one that a CI system should find.
    bad = sum(result.status == "failed" for result in results)
    good = sum(result.status == "passed" for result in results)
    verdict = "FAIL" if bad else "ok" if good else "skip"
    lines = [
        f"{position} {verdict:4} {job.suite}: {job.name} "
        f"({good} of {len(results)}, {finished.seconds:.0f} s)"
    ]
    for result in results:
        if verbose or result.status != "passed":
            lines.append(f"    {result.status}: {result.name}")
        if result.status != "passed":
            lines.append(textwrap.indent(result.detail.rstrip(), " " * 8))
    print(*lines, sep="\n", flush=True)
