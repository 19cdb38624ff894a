# SPDX-License-Identifier: GPL-2.0
"""Builds the simulator's programs. A folder of them never changes, and its name is their ID."""

from pathlib import Path

from mglru import cache, host, process
from mglru.cache import REPOSITORY

SOURCE = "tools/testing/lru_gen"
INPUTS = (
    f"{SOURCE}/**/*",
    "mm/lru_gen/*.[ch]",
    "mm/lru_gen/policy/*.[ch]",
    "include/linux/lru_gen*.h",
    "include/trace/events/lru_gen.h",
    "tools/testing/selftests/mm/lru_gen/src/*",
)
SIMULATOR = "lru_gen_sim"
TESTS = "lru_gen_tests"


def simulator() -> Path:
    return _built(SIMULATOR)


def tests() -> Path:
    return _built(TESTS, "tests")


def _built(program: str, *targets: str) -> Path:
    host.require(host.COMPILE)
    digest = _digest(program)
    folder = cache.directory("programs") / digest
    with cache.locked(folder):
        if not folder.exists():
            with cache.creating(folder) as output, process.step(f"building {program}"):
                make = ["make", "-s", f"-j{host.cpus()}", "-C", str(REPOSITORY / SOURCE)]
                process.run(f"build {program}", [*make, f"OUTPUT={output}", *targets])
                if _digest(program) != digest:
                    raise process.failure(f"build {program}", "its sources changed meanwhile")
    return folder / program


def _digest(program: str) -> str:
    paths = sorted(path for pattern in INPUTS for path in REPOSITORY.glob(pattern))
    files = (path for path in paths if path.is_file())
    return cache.key(program, *(part for path in files for part in (path.name, path.read_bytes())))
