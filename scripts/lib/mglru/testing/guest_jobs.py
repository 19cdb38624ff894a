# SPDX-License-Identifier: GPL-2.0
"""Making a job of a command in a guest."""

import dataclasses
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from mglru import guest, process, rootfs, standalone
from mglru.arch import NATIVE
from mglru.errors import Error
from mglru.guest import GuestResult, Machine
from mglru.testing import coverage, races
from mglru.testing.context import Context
from mglru.testing.jobs import Job
from mglru.testing.results import Result

# Lockdep and mm's checks cost this much time and memory.
DEBUG_SLOWDOWN = 5
DEBUG_MEMORY_MIB = 64

Parse = Callable[[GuestResult], list[Result]]


def tap(context: Context, name: str) -> Parse:
    parser = context.tap
    return lambda outcome: parser.parse(outcome.output, name)


def with_exit_status(results: list[Result], name: str, outcome: GuestResult) -> list[Result]:
    """Add a failure for a status that none of the results explains."""
    if not outcome.status or not all(result.fine for result in results):
        return results
    detail = f"exit status {outcome.status}\n{process.tail(outcome.output)}"
    return [*results, Result(f"{name}: exit status", "failed", detail)]


def job(
    context: Context,
    suite: str,
    name: str,
    machine: Machine,
    argv: Sequence[str | Path],
    parse: Parse,
    *,
    timeout: float = guest.DEFAULT_TIMEOUT_S,
    env: Mapping[str, str] | None = None,
    cwd: Path = Path("/"),
    root: Path | None = None,
    needs: Sequence[Path] = (),
) -> Job:
    """A job that fails if its guest does, or if its command fails without saying why.

    With a `root`, and on another architecture, the guest gets only the folders that it `needs`.
    """
    kernel = context.kernel
    emulated = machine.icount or not kernel.arch.is_x86
    machine = dataclasses.replace(machine, accelerator="tcg" if emulated else context.args.accel)
    if kernel.debug:
        timeout *= DEBUG_SLOWDOWN
        machine = dataclasses.replace(machine, memory_mib=machine.memory_mib + DEBUG_MEMORY_MIB)

    start: Callable[..., GuestResult] = guest.run
    if root or kernel.arch != NATIVE:
        root = root or rootfs.unpacked(kernel.arch.debian_name)
        start = partial(standalone.run, root=root, copied=needs)
    elif kernel.has(coverage.OPTION) and suite in ("kunit", "kselftest"):
        counters = Path(tempfile.mkdtemp(dir=context.scratch))
        context.gcov_folders.append(counters)
        argv, start = coverage.saving(argv, counters), partial(guest.run, writable=[counters])

    def run() -> list[Result]:
        outcome = start(kernel, machine, argv, timeout=timeout, env=env or {}, cwd=cwd)
        results = parse(outcome)
        if kernel.has("KCSAN"):
            results.append(races.verdict(outcome.console, races.engine_functions(kernel)))
        try:
            outcome.check()
        except Error as error:
            return [*results, Result(f"{name}: guest", "failed", str(error))]
        return with_exit_status(results, name, outcome)

    return Job(suite, name, run, machine.host_threads if kernel.arch.is_x86 else machine.cpus)
