# SPDX-License-Identifier: GPL-2.0
"""`mglru bench`: measure the policies side by side, and save the raw run."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from harness.options import integer
from mglru import kernel, options
from mglru.errors import Error
from mglru.kernel import Kernel
from mglru.lab import comma_list, counted, here, report, rig, runfile, running, store, workloads
from mglru.lab.compare import compare
from mglru.lab.progress import Progress
from mglru.lab.runfile import PEERS, POLICIES, Case, Point, Policy, Run
from mglru.lab.schedule import Job, Resources, Scheduler
from mglru.lab.suite import Selection, Suite, snapshot, split
from mglru.process import say

USAGE = """mglru bench [OPTION...] SCENARIO[:CASES] [SCENARIO'S OPTION...] ...
       mglru bench [OPTION...] --memory SIZE -- COMMAND..."""
EXAMPLES = """\
scenarios: {scenarios}
"programs" stands for the real programs' steady cases.

examples:
  mglru bench replay:read-zipf fio
  mglru bench programs --clock counted     real programs, with times that repeat
  mglru bench replay --policies ours       beside the peers' saved points
  mglru bench --here postgres --points 3   on this machine's own kernel, as root
  mglru bench replay --trace FILE --memory 64M
  mglru bench --memory 256M --points 5 -- make -j4
  mglru bench compile --set jobs=8         an option whose name bench also has
  mglru bench fio --help                   a scenario's own options

To resume an interrupted run, give the same command again."""
MAX_POINTS = 1000
MAX_SEED = 2**31 - 1 - MAX_POINTS


def main(words: Sequence[str]) -> int:
    suite = snapshot()
    args, selections = _parse(words, suite)
    if args.help:
        helps = [suite.help(selection.scenario) for selection in selections]
        print("\n".join(helps) or _parser(suite).format_help(), end="")
        return 0
    if any(selection.offline for selection in selections):
        if not all(selection.offline for selection in selections):
            raise Error("--simulate and --dump measure nothing; give them a command of their own")
        return max(suite.run_offline(each, args.size, args.seed) for each in selections)
    cases = suite.cases(selections, args.size)
    counted.apply(args, cases)
    report.check_metrics(args.metric, cases)
    if args.list:
        print("\n".join(f"{case.name:34} {' '.join(case.groups)}".rstrip() for case in cases))
        return 0
    if args.yes and not args.here:
        raise Error("--yes answers the question of --here, and goes only with it")
    store.check_kind(args.output, simulated=False)
    path, run = (_here if args.here else _in_guests)(words, args, suite, cases)
    report.show(compare([run]), args.metric)
    print(f"Saved as {path}")
    own = [point for point in run.points if point.run == run.id]
    return int(any(point.invalid for point in own) or not any(point.valid for point in own))


def _in_guests(
    words: Sequence[str], args: Namespace, suite: Suite, cases: list[Case]
) -> tuple[Path, Run]:
    for case in cases:
        rig.machine_for(case, args.accel)
    envs = workloads.prepare(suite, cases)
    kernels = {policy: _kernel(args, policy, cases) for policy in args.policies or POLICIES}
    if "ours" in kernels and any(
        kernels[p].id == kernels["ours"].id for p in PEERS if p in kernels
    ):
        raise Error("the patched and the unpatched kernel are the same image")
    described = {
        policy: (built.id, rig.describe_kernel(built, patched=policy not in PEERS))
        for policy, built in kernels.items()
    }
    plan = _plan(words, args, cases, rig.describe_host(args.accel), described)
    with _recording(plan, args, suite) as (path, run, progress):
        _measure(run, path, rig.Rig(run.id, suite, kernels, args.accel, envs), progress, args.jobs)
    return path, run


def _here(
    words: Sequence[str], args: Namespace, suite: Suite, cases: list[Case]
) -> tuple[Path, Run]:
    here.check(args, cases)
    described = running.kernel_id(), running.describe_kernel()
    kernels = dict.fromkeys(here.policies(args.policies), described)
    plan = _plan(words, args, cases, running.describe_host(), kernels)
    with here.sole_use():
        if not args.yes:
            here.confirm(cases)
        envs = workloads.prepare(suite, cases)
        with _recording(plan, args, suite) as (path, run, progress):
            say(f"saving to {path}; {progress.status()}")
            # In this thread, which is the one that an interrupt unwinds.
            for case, policy, seed in run.pending():
                run.points.append(here.Rig(run.id, suite, envs).measure(case, policy, seed))
                runfile.save(run, path)
                progress.finished(case, run.points[-1], [])
    return path, run


@contextmanager
def _recording(plan: Run, args: Namespace, suite: Suite) -> Iterator[tuple[Path, Run, Progress]]:
    saved = store.saved_runs(args.runs)
    with store.open_run(plan, args.output, args.runs, saved) as (path, run):
        for case in plan.cases:
            run.code[rig.code_id(suite, case.scenario)] = suite.code(case.scenario)
        # With --here there is no image to know the peers by; `report` pools the runs.
        if args.reuse and not args.here:
            _borrow_peers(run, args, list(saved.values()))
        runfile.save(run, path)
        try:
            yield path, run, Progress(run, saved.values(), args.jobs)
        finally:
            if run.pending():
                say(f"stopped; {path} has the finished points, and the same command resumes it")


def _parse(words: Sequence[str], suite: Suite) -> tuple[Namespace, list[Selection]]:
    parser = _parser(suite)
    end = words.index("--") if "--" in words else len(words)
    args, rest = parser.parse_known_args(words[:end])
    selections = split([*rest, *words[end:]], suite.scenarios)
    if not selections and args.list:
        selections = [Selection(name, ("all",)) for name in suite.scenarios if name != "command"]
    if not selections and not args.help:
        parser.error(f"name a scenario: {', '.join(suite.scenarios)}")
    return args, selections


def _parser(suite: Suite) -> ArgumentParser:
    parser = ArgumentParser(
        prog="mglru bench",
        usage=USAGE,
        description="Measure classic, upstream and ours side by side, a fresh boot for each point.",
        epilog=EXAMPLES.format(scenarios=" ".join(suite.scenarios)),
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
        add_help=False,
    )
    add = parser.add_argument
    add("-h", "--help", action="store_true", help="show this help, or a named scenario's")
    add("--list", action="store_true", help="list the cases and their groups; run nothing")
    add(
        "--policies",
        type=_policies,
        metavar="LIST",
        help="which to measure (default: classic,upstream,ours; with --here, the kernel's two)",
    )
    add(
        "--points",
        type=integer(1, MAX_POINTS),
        default=1,
        metavar="N",
        help="for each case and policy; intervals need two or more (default: 1)",
    )
    add(
        "--seed",
        type=integer(0, MAX_SEED),
        default=1,
        metavar="N",
        help="of the first point; the others count up from it (default: 1)",
    )
    add("--size", type=str.lower, choices=("test", "quick", "full"), default="quick")
    add(
        "--jobs",
        type=integer(1, 4096),
        default=1,
        metavar="N",
        help="guests at once, as far as there are cores for their CPUs (default: 1)",
    )
    add(
        "--runs",
        type=Path,
        default=store.default_folder(),
        metavar="DIR",
        help="the folder of saved runs (default: $XDG_DATA_HOME/mglru/runs)",
    )
    add("--output", type=Path, metavar="FILE", help="save to this file, or continue it")
    add(
        "--no-reuse",
        dest="reuse",
        action="store_false",
        help="do not show saved counters for the peers that --policies leaves out",
    )
    add("--metric", type=comma_list, default=[], metavar="NAMES", help="show only these metrics")
    here.add_options(parser)
    counted.add_options(parser)
    options.add_build(parser)
    options.add_accelerator(parser)
    add("--kernel", type=Path, metavar="IMAGE", help="the patched bzImage, instead of building it")
    add("--stock-kernel", type=Path, metavar="IMAGE", help="the unpatched bzImage, likewise")
    return parser


def _policies(text: str) -> tuple[Policy, ...]:
    names = comma_list(text.lower())
    if unknown := [name for name in names if name not in POLICIES]:
        raise ArgumentTypeError(f"no policy {unknown[0]!r}; choose from {', '.join(POLICIES)}")
    return tuple(policy for policy in POLICIES if policy in names)


def _kernel(args: Namespace, policy: Policy, cases: Sequence[Case]) -> Kernel:
    stock, cpus = policy in PEERS, max(case.machine.cpus for case in cases)
    if image := args.stock_kernel if stock else args.kernel:
        chosen = kernel.from_image(image)
    else:
        chosen = kernel.build(
            stock=stock, debug=args.debug, cpus=cpus, config=args.config, source=args.source
        )
    chosen.check_cpus(cpus)
    return chosen


def _plan(
    words: Sequence[str],
    args: Namespace,
    cases: list[Case],
    host: runfile.Host,
    kernels: Mapping[Policy, tuple[str, runfile.Kernel]],
) -> Run:
    """`kernels` has the ID and the description of each policy's."""
    name, started = runfile.name_and_start()
    return Run(
        id=name,
        started=started,
        command=["bench", *words],
        host=host,
        size=args.size,
        seeds=list(range(args.seed, args.seed + args.points)),
        policies={policy: name for policy, (name, _) in kernels.items()},
        cases=cases,
        kernels=dict(kernels.values()),
    )


def _borrow_peers(run: Run, args: Namespace, saved: Sequence[Run]) -> None:
    peers = [peer for peer in PEERS if peer not in run.policies]
    # Knowing the stock kernel may take a build, which is wasted if there is nothing to borrow.
    if candidates := store.candidates(run, peers, saved):
        store.borrow(run, candidates, _kernel(args, "classic", run.cases).id)
    have = {(point.case, point.policy) for point in run.points}
    for peer in peers:
        if missing := [case.name for case in run.cases if (case.name, peer) not in have]:
            cases = ", ".join(missing) if len(missing) < len(run.cases) else "these cases"
            say(f"no saved {peer} point has the same kernel, host, options and seed for {cases}")


def _measure(run: Run, path: Path, lab: rig.Rig, progress: Progress, jobs: int) -> None:
    host = rig.host_resources()
    if wide := [case.name for case in run.cases if case.machine.cpus > host.cpus]:
        say(f"warning: more CPUs than the host has cores, so times mean little: {', '.join(wide)}")
    scheduler: Scheduler[Point] = Scheduler(jobs, host)
    work = [
        Job(
            Resources(case.machine.cpus, rig.machine_for(case, lab.accelerator).total_mib),
            partial(lab.measure, case, policy, seed),
        )
        for case, policy, seed in run.pending()
    ]
    cases = {case.name: case for case in run.cases}
    say(f"saving to {path}; {progress.status()}")
    for point in scheduler.results(work, lambda: progress.tick(scheduler.running_for())):
        run.points.append(point)
        runfile.save(run, path)
        progress.finished(cases[point.case], point, scheduler.running_for())
