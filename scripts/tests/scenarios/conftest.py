# SPDX-License-Identifier: GPL-2.0
import os
import subprocess
import sys

import pytest

from harness.programs import SOURCE_DIR


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    subprocess.run(["make", "-s", "-C", SOURCE_DIR, f"OUTPUT={folder}"], check=True)
    return folder


@pytest.fixture
def scenario(programs):
    """Runs run_scenario.py, checks its exit status, and returns the process."""

    def run(*argv, status=0, cwd=None):
        done = subprocess.run(
            [sys.executable, "-S", f"{SOURCE_DIR}/run_scenario.py", *map(str, argv)],
            env={**os.environ, "LRU_GEN_TEST_BIN": str(programs)},
            cwd=cwd,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def dump(scenario):
    """The access string of a replay case."""

    def run(*argv):
        lines = scenario("replay", *argv, "--dump").stdout.splitlines()
        return [int(line) for line in lines if not line.startswith("#")]

    return run
