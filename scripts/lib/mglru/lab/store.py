# SPDX-License-Identifier: GPL-2.0
"""The folder of saved runs: resuming one, and borrowing the peers' points from others."""

import fcntl
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mglru.errors import Error
from mglru.lab import runfile
from mglru.lab.runfile import Case, Point, Policy, Run
from mglru.process import say


class Busy(Error):
    """Another command is writing the file."""


def default_folder() -> Path:
    """Outside the cache, which users may empty at any time."""
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "mglru/runs"


def saved_runs(folder: Path) -> dict[Path, Run]:
    """The folder's runs in guests, oldest first."""
    runs = {}
    for path in folder.glob("*.json"):
        try:
            runs[path] = runfile.load(path)
        except Error as error:
            say(f"ignoring {error}")
    in_guests = [(path, run) for path, run in runs.items() if not run.simulation]
    return dict(sorted(in_guests, key=lambda item: item[1].started))


def check_kind(output: Path | None, *, simulated: bool) -> None:
    """Refuse a file that holds no run of this kind, before any work is spent."""
    if output and output.exists() and bool(runfile.load(output).simulation) != simulated:
        kind = "a run in guests" if simulated else "a simulated run"
        raise Error(f"{output} holds {kind}; choose another --output")


def difference(saved: Run, plan: Run) -> str | None:
    """What keeps the plan from continuing the saved run. It may add points, nothing else."""
    same = {
        "cases or options": [(c.name, c.identity) for c in saved.cases]
        == [(c.name, c.identity) for c in plan.cases],
        "policies": saved.policies.keys() == plan.policies.keys(),
        "simulator sources" if plan.simulation else "kernels": saved.policies == plan.policies,
        "rules or constants": saved.simulation == plan.simulation,
        "host settings": saved.host.identity == plan.host.identity,
        "seeds": saved.seeds == plan.seeds[: len(saved.seeds)],
    }
    return next((name for name, equal in same.items() if not equal), None)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    # Saving replaces the file, so the lock needs one of its own.
    lock_path = path.with_name(f".{path.name}.lock")
    with lock_path.open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Busy(f"another bench is writing {path}") from None
        try:
            yield
        finally:
            lock_path.unlink(missing_ok=True)


def _continued(path: Path, plan: Run) -> Run:
    if not path.exists():
        return plan
    run = runfile.load(path)
    if what := difference(run, plan):
        raise Error(f"{path} holds a run with other {what}; choose another --output")
    run.seeds, run.cases = plan.seeds, plan.cases
    say(f"resuming {path}")
    return run


@contextmanager
def open_run(
    plan: Run, output: Path | None, folder: Path, saved: Mapping[Path, Run]
) -> Iterator[tuple[Path, Run]]:
    """Hold the plan's file: the one named, else an unfinished run like it, else a new one."""
    unfinished = [p for p, run in saved.items() if run.pending() and not difference(run, plan)]
    scenarios = "+".join(dict.fromkeys(case.scenario for case in plan.cases))
    *earlier, last = (
        [output] if output else [*unfinished[::-1], folder / f"{plan.id}-{scenarios}.json"]
    )
    last.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        for path in earlier:
            try:
                stack.enter_context(_writing(path))
                break
            except Busy:
                continue
        else:
            path = last
            stack.enter_context(_writing(path))
        yield path, _continued(path, plan)


def candidates(run: Run, peers: Sequence[Policy], saved: Sequence[Run]) -> list[tuple[Run, Point]]:
    """The peers' valid points that did the run's work on a like host, with their holders.

    Oldest first. A copy counts only if the run that measured it is gone, and then as the oldest.
    """
    wanted = {case.identity: case for case in run.cases}
    present = {other.id for other in saved}
    found = []
    for other in saved:
        cases = {case.name: wanted.get(case.identity) for case in other.cases}
        for point in other.points:
            case = cases[point.case]
            if not case or other.host.identity_for(case) != run.host.identity_for(case):
                continue
            usable = point.valid and (point.run == other.id or point.run not in present)
            if usable and point.policy in peers and point.seed in run.seeds:
                found.append((other, _what_repeats(point, case)))
    return sorted(found, key=lambda offer: offer[1].run in present)


def borrow(run: Run, offered: Sequence[tuple[Run, Point]], kernel: str) -> None:
    """Copy in the newest point from this kernel for each case, policy and seed."""
    newest = {(p.case, p.policy, p.seed): (other, p) for other, p in offered if p.kernel == kernel}
    for other, point in newest.values():
        run.kernels[kernel] = other.kernels[kernel]
        run.code[point.code] = other.code.get(point.code, {})
    kept = [point for point in run.points if (point.case, point.policy, point.seed) not in newest]
    run.points = [*(point for _, point in newest.values()), *kept]


def _what_repeats(point: Point, case: Case) -> Point:
    """Its counters, and its times too if they were counted."""
    times = {metric.name for metric in case.metrics if metric.kind == "time" and not case.counted}
    kept = {name: value for name, value in point.measured.items() if name not in times}
    return point.model_copy(update={"case": case.name, "measured": kept})
