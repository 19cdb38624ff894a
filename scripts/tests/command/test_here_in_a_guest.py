# SPDX-License-Identifier: GPL-2.0
"""bench --here on a real kernel, with a guest in the place of the user's machine."""

import sys

from mglru import cache, guest
from mglru.lab import runfile, suite
from mglru.lab.compare import compare
from mglru.machine import Machine

SCRIPT = """
    state() {
        grep -r . /sys/kernel/mm/lru_gen /sys/kernel/mm/transparent_hugepage/enabled \
            /sys/block/vda/queue/read_ahead_kb /proc/sys/vm/swappiness
        find /sys/fs/cgroup "$LRU_GEN_TEST_DIR" -type d
    }
    echo 5 >/sys/kernel/mm/lru_gen/enabled
    state >before
    "$0" -P -m mglru bench --here replay:read-zipf --size test --runs . --output run.json || exit
    state >after
"""


def test_both_lrus_are_measured_and_the_machine_is_left_as_it_was(real_kernel, tmp_path):
    # Or the guest would compile the programs.
    scenarios = suite.snapshot().folder.parent
    result = guest.run(
        real_kernel,
        Machine(memory_mib=512, disk_mib=256),
        ["sh", "-c", SCRIPT, sys.executable],
        env={
            "PYTHONPATH": str(cache.REPOSITORY / "scripts/lib"),
            "XDG_CACHE_HOME": str(scenarios.parents[1]),
        },
        cwd=tmp_path,
        writable=[tmp_path, scenarios.parent],
    )
    assert (result.failure, result.status) == (None, 0), result.output
    assert "enabled:0x0005" in (tmp_path / "before").read_text()
    assert (tmp_path / "after").read_text() == (tmp_path / "before").read_text()
    (measured,) = compare([runfile.load(tmp_path / "run.json")]).results
    assert measured.host.here
    assert [(point.policy, point.valid) for point in measured.points] == [
        ("classic", True),
        ("ours", True),
    ]
    assert all(point.measured["misses"] > 0 for point in measured.points)
