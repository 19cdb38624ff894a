# SPDX-License-Identifier: GPL-2.0
import threading

import pytest

from mglru.errors import Error
from mglru.lab.schedule import Job, Resources, Scheduler


def started_at_once(jobs, needs):
    """How many of the jobs start while none finishes."""
    scheduler = Scheduler(jobs, Resources(cpus=4, memory_mib=1000))
    release, counts = threading.Event(), []

    def tick():
        counts.append(len(scheduler.running_for()))
        release.set()

    results = scheduler.results([Job(Resources(*need), release.wait) for need in needs], tick)
    assert len(list(results)) == len(needs)
    return counts[0]


@pytest.mark.parametrize(
    ("jobs", "needs", "expected"),
    [
        (3, [(1, 10)] * 5, 3),
        (9, [(2, 10), (2, 10), (1, 10)], 2),
        (9, [(1, 600), (1, 600)], 1),
        (9, [(8, 10), (1, 10)], 1),
    ],
    ids=["jobs", "cores", "memory", "too wide"],
)
def test_guests_stay_within_the_host(jobs, needs, expected):
    assert started_at_once(jobs, needs) == expected


def test_an_error_loses_no_point_under_way():
    def fail():
        raise Error("no disk")

    release = threading.Event()
    jobs = [Job(Resources(1, 1), work) for work in (release.wait, fail, lambda: "not started")]
    results = Scheduler(2, Resources(4, 4)).results(jobs, release.set)
    assert next(results) is True
    with pytest.raises(Error, match="no disk"):
        next(results)
