# SPDX-License-Identifier: GPL-2.0
"""What some scenarios need from the host. It is fetched and built only when they run."""

import os
from collections.abc import Sequence

from mglru import cache, environment, host, process
from mglru.lab.runfile import Case
from mglru.lab.suite import Suite

PYSPARK = "pyspark==3.5.7"
JDK = {"javac": "default-jdk-headless"}
PACKAGES = {**host.WORKLOADS, "g++": "g++", "db_bench": "rocksdb-tools"}
PACKAGES["redis-server"] = "redis-server"
POSTGRES = {"/usr/lib/postgresql/*/bin/postgres": "postgresql"}


def prepare(suite: Suite, cases: Sequence[Case]) -> dict[str, str]:
    """Return the guests' environment."""
    programs = {program for case in cases for program in case.programs}
    host.require({name: package for name, package in PACKAGES.items() if name in programs})
    env = suite.env
    scenarios = {case.scenario for case in cases}
    if "postgres" in scenarios and not host.which("postgres"):
        host.require(POSTGRES)
    if "spark" in scenarios:
        env["SPARK_HOME"] = os.environ.get("SPARK_HOME") or _pyspark()
    if targets := sorted(scenarios & {"jvm", "spark"}):
        host.require(JDK)
        with cache.locked(suite.folder):
            make = ["make", "OUTPUT=../bin", *targets]
            process.run("build the Java workloads", make, cwd=suite.folder / "java", env=env)
    return env


def _pyspark() -> str:
    venv = environment.ensure([PYSPARK]).parents[1]
    return str(next(venv.glob("lib/python*/site-packages/pyspark")))
