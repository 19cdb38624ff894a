# SPDX-License-Identifier: GPL-2.0
"""The pinned Python environment. This module and its imports use the standard library alone."""

import importlib.util
import os
import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from mglru import cache, errors, host, process


def ensure(requirements: Sequence[str]) -> Path:
    """Return the interpreter of a cached environment that has these packages."""
    name = cache.key(sys.base_prefix, sys.version, *requirements)
    venv = cache.directory("python") / name
    python = venv / "bin/python"
    # An environment cannot be renamed into place, so a stamp marks a complete one.
    complete = venv / "complete"
    with cache.locked(venv):
        if not complete.exists():
            if not importlib.util.find_spec("ensurepip"):
                host.install(["python3-venv"])
            with process.step(f"installing Python packages into {venv}"):
                action = "set up the Python environment"
                process.run(action, [sys.executable, "-m", "venv", "--clear", venv])
                process.run(action, [python, "-m", "pip", "install", "--quiet", *requirements])
            complete.touch()
    return python


def pinned(group: str) -> list[str]:
    """A group of requirements from pyproject.toml."""
    project = tomllib.loads((cache.REPOSITORY / "pyproject.toml").read_text())
    return list(project["dependency-groups"][group])


def launch() -> NoReturn:
    """Replace this process with the command, run in its own environment."""
    try:
        python = ensure(pinned("mglru"))
    except (errors.Error, OSError) as error:
        sys.exit(errors.report(error))
    except KeyboardInterrupt:
        sys.exit(130)
    os.environ["PYTHONPATH"] = str(cache.REPOSITORY / "scripts/lib")
    os.execv(python, [str(python), "-P", "-m", "mglru", *sys.argv[1:]])
