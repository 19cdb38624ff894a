# SPDX-License-Identifier: GPL-2.0
"""Finding programs: the machine's, and those that the Makefile builds."""

import os

from harness.model import Skip

SOURCE_DIR = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def on_path(program: str) -> bool:
    return any(os.access(os.path.join(folder, program), os.X_OK) for folder in os.get_exec_path())


def built(program: str) -> str:
    """The path of one of the programs in src/."""
    path = os.path.join(os.environ.get("LRU_GEN_TEST_BIN", SOURCE_DIR), program)
    if not os.access(path, os.X_OK):
        raise Skip(f"{path} is missing: run make in {SOURCE_DIR}, or set LRU_GEN_TEST_BIN")
    return path
