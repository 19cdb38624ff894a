# SPDX-License-Identifier: GPL-2.0
"""The programs that run in a guest, built on the host."""

import os
import shutil
import tempfile
from pathlib import Path

from mglru import SCENARIOS, cache, host, process
from mglru.arch import NATIVE
from mglru.kernel import Workspace

SELFTESTS = "tools/testing/selftests"
RUN_SCENARIO = SCENARIOS / "run_scenario.py"
# For a guest. The scenarios need no site-packages, and looking for them is slow under emulation.
SCENARIO_COMMAND = ("python3", "-S", str(RUN_SCENARIO))


def scenario_programs() -> Path:
    """Build the scenarios' C programs. The folder, for $LRU_GEN_TEST_BIN, never changes."""
    host.require(host.COMPILE)
    # A guest cannot save bytecode, and would compile the modules at each start.
    compileall = ["python3", "-S", "-m", "compileall", str(SCENARIOS)]
    process.capture(compileall, env={"PATH": host.guest_path()})
    sources = sorted([SCENARIOS / "Makefile", *SCENARIOS.rglob("*.[ch]")])
    folder = cache.directory("programs") / cache.key(*(path.read_bytes() for path in sources))
    with cache.locked(folder):
        if not folder.exists():
            with cache.creating(folder) as output, process.step("building the scenarios"):
                process.run("build the scenarios", _make(SCENARIOS, output))
    return folder


def selftests(space: Workspace, collection: str, scratch: Path, *targets: str) -> Path:
    """Build targets of a kselftest collection, in which {output} is the output folder.

    Return a folder under `scratch` with its programs, safe from a later build in the workspace.
    """
    source = space.tree / SELFTESTS / collection
    output = space.output / "selftests" / collection
    output.mkdir(parents=True, exist_ok=True)
    with process.step(f"building the {collection} selftests"):
        named = [target.format(output=output) for target in targets]
        if space.arch != NATIVE:
            host.require(space.arch.cross_libc)
            named += [f"ARCH={space.arch.kbuild_name}", f"CROSS_COMPILE={space.arch.triplet}-"]
        command = _make(source, output, *named)
        process.run(f"build the {collection} selftests", command)
    destination = Path(tempfile.mkdtemp(prefix=collection, dir=scratch))
    for path in [*source.glob("*.sh"), *output.iterdir()]:
        if path.is_file() and os.access(path, os.X_OK):
            shutil.copy(path, destination)
    return destination


def _make(source: Path, output: Path, *targets: str) -> process.Command:
    return ["make", "-s", f"-j{host.cpus()}", "-C", source, f"OUTPUT={output}", *targets]
