# SPDX-License-Identifier: GPL-2.0
"""The suites that run on the host: the linters, pytest and the simulator."""

import re
import sys
import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from mglru import cache, host, kconfig, kernel, patchset, process
from mglru.cache import REPOSITORY
from mglru.simulate import build
from mglru.source import ENGINE
from mglru.testing.context import Context
from mglru.testing.jobs import Job
from mglru.testing.results import Result, read_junit
from mglru.testing.tap import Parser

SIMULATOR_TIMEOUT_S = 1800
SHIM = "tools/testing/lru_gen/shim/"
# The shim defines the kernel's own macros, attributes and typedefs, and cannot choose their form.
SHIM_IGNORES = (
    "COMPLEX_MACRO",
    "IS_ENABLED_CONFIG",
    "MACRO_ARG_PRECEDENCE",
    "MACRO_ARG_REUSE",
    "MACRO_ARG_UNUSED",
    "NEW_TYPEDEFS",
    "PREFER_DEFINED_ATTRIBUTE_MACRO",
)
_OUR_KERNEL_FILES = re.compile(r"^\S*lru_gen\S*:\d+:\d+: (?:warning|error):.*", re.MULTILINE)


def lint(context: Context) -> Iterator[Job]:
    host.require(host.LINT)
    names = patchset.sources(
        REPOSITORY, *patchset.KERNEL_FILES, *patchset.KERNEL_FOLDERS, "scripts", ".ci"
    )

    def ending(*suffixes: str) -> list[str]:
        return [name for name in names if name.endswith(suffixes)]

    python = ending(".py", "scripts/mglru")
    typed = [name for name in python if "/tests/" not in name]
    shim = [name for name in ending(".h") if name.startswith(SHIM)]
    checkpatch = [
        # Inside a git repository checkpatch wants Python modules that check only licence names.
        *("env", "GIT_DIR=/nonexistent", "perl", f"{context.base.tree}/scripts/checkpatch.pl"),
        *(f"--root={context.base.tree}", "--strict", "--terse", "--show-types", "--no-summary"),
    ]
    linters = {
        # It looks for a boot parameter's documentation only in the same patch.
        "checkpatch (files)": (
            [*checkpatch, "--ignore=UNDOCUMENTED_SETUP", "--file"],
            [name for name in ending(".c", ".h", "Kconfig.mglru") if name not in shim],
        ),
        "checkpatch (shim)": ([*checkpatch, f"--ignore={','.join(SHIM_IGNORES)}", "--file"], shim),
        # The series has the commit messages and sign-offs; these are fragments of it.
        "checkpatch (patches)": (
            [*checkpatch, "--no-signoff", "--ignore=COMMIT_MESSAGE", "--showfile"],
            ending(".patch"),
        ),
        "ruff": ([sys.executable, "-m", "ruff", "check", "--no-cache"], python),
        "mypy": (
            [sys.executable, "-m", "mypy", "--strict", f"--cache-dir={cache.directory('mypy')}"],
            typed,
        ),
        "shellcheck": (["shellcheck"], ending(".sh", ".ci/run")),
    }
    for name, (command, files) in linters.items():
        yield Job("lint", name, partial(_linter, name, command, files))
    yield Job("lint", "sparse", partial(_sparse, context))


def _linter(name: str, command: list[str], files: list[str]) -> list[Result]:
    if not files:
        return []
    result = process.capture([*command, *files], cwd=REPOSITORY)
    return [Result(name, "failed" if result.returncode else "passed", result.stdout)]


def _sparse(context: Context) -> list[Result]:
    """Check the engine's folder, and the part of the engine that vmscan.c includes."""
    args = context.args
    with context.workspace() as space:
        extra = kconfig.read(args.config) if args.config else {}
        ours = kconfig.ours(args.arch, stock=False, debug=args.debug, sanitizers=args.sanitizers)
        kernel.configure(space, ours, extra)
        # sparse 0.6.4 knows no __typeof_unqual__, and overflows on vmscan's trace events.
        shims = space.output / "sparse"
        cache.update(shims / "trace/define_trace.h", b"#undef CREATE_TRACE_POINTS\n")
        check = f"CHECK=sparse -I{shims} -D__typeof_unqual__=__typeof__"
        output = process.run("run sparse", space.make("C=2", check, f"{ENGINE}/", "mm/vmscan.o"))
    return [sparse_verdict(output)]


def sparse_verdict(output: str) -> Result:
    # kbuild carries on without sparse if it finds it too old, and sparse is silent after an error.
    if not re.search(r"CHECK +\S*mm/vmscan\.c", output) or re.search(r":\d+: error:", output):
        return Result("sparse", "failed", f"sparse did not check everything:\n{output}")
    findings = _OUR_KERNEL_FILES.findall(output)
    return Result("sparse", "failed" if findings else "passed", "\n".join(findings))


def tool(context: Context) -> Iterator[Job]:
    host.require(host.PATCH, host.BOOT, host.WORKLOADS, {"zstd": "zstd"})
    # The tests that boot a guest, or patch a tree, use the ones under test.
    env = {"MGLRU_TEST_KERNEL": str(context.kernel.image)}
    env["MGLRU_TEST_SOURCE"] = str(context.base.tree)

    yield Job("tool", "pytest", partial(_pytest, context, env))


def _pytest(context: Context, env: Mapping[str, str], *arguments: str) -> list[Result]:
    report = Path(tempfile.mkdtemp(dir=context.scratch)) / "pytest.xml"
    command = [sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", *arguments]
    pytest = process.capture([*command, f"--junitxml={report}"], cwd=REPOSITORY, env=env)
    # 1 means that tests failed, which the report shows.
    if pytest.returncode not in (0, 1):
        raise process.failure("run pytest", pytest.stdout)
    return read_junit(report)


def simulator(context: Context) -> Iterator[Job]:
    parser = context.tap
    yield Job("simulator", build.TESTS, lambda: simulator_tests(parser, build.tests()))
    marked = ("-m", "libcachesim", "scripts/tests/simulate")
    yield Job("simulator", "libcachesim", partial(_pytest, context, {}, *marked))


def simulator_tests(parser: Parser, program: Path) -> list[Result]:
    done = process.capture(["timeout", str(SIMULATOR_TIMEOUT_S), program])
    results = parser.parse(done.stdout, "output")
    # A sanitizer can object outside any test, as to a leak.
    if done.returncode and all(result.status != "failed" for result in results):
        detail = f"exit status {done.returncode}\n{process.tail(done.stdout)}"
        results.append(Result("clean exit", "failed", detail))
    return results
