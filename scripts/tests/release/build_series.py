# SPDX-License-Identifier: GPL-2.0
"""Builds the mailed series patch by patch. That is slow, so pytest runs it only if it is named."""

import re
from pathlib import Path, PurePosixPath

import pytest

from mglru import cache, host, kconfig, kernel, process, worktree
from mglru.arch import NATIVE
from mglru.patchset import File
from mglru.series import messages, replacement

CONFIG = Path(__file__).with_name("tiny.config")
PATCHES = [message.path.stem for message in messages.patches(replacement.FOLDER)]
# The folders with programs of their own, and what builds them all.
TOOLS = {
    "tools/testing/selftests/mm/lru_gen": ["CFLAGS=-O0"],
    "tools/testing/selftests/mm": ["lru_gen_tests"],
    "tools/testing/lru_gen": ["CFLAGS=-O0", "SANITIZERS=", "all", "tests"],
}


@pytest.fixture(scope="module")
def tree(real_base):
    host.require(host.BUILD)
    path = cache.directory("builds") / f"{real_base.name}-x86_64-series"
    with cache.locked(path):
        yield path


def build_kernel(space):
    """Returns the sources that went into vmlinux."""
    process.run("configure the kernel", space.make(f"KCONFIG_ALLCONFIG={CONFIG}", "allnoconfig"))
    unmet = kconfig.unmet(kconfig.read(CONFIG), kconfig.read(space.output / ".config"))
    assert all("LRU_GEN" in setting for setting in unmet)
    process.run("build the kernel", space.make("vmlinux"))
    # The folder may have objects of later patches, from an earlier run.
    linked = process.run("list the objects", ["ar", "t", "vmlinux.a"], cwd=space.output).split()
    notes = (space.output / Path(name).with_name(f".{Path(name).name}.cmd") for name in linked)
    return {name for path in notes for name in re.findall(r"\.\./(\S+\.c)\b", path.read_text())}


def build_tool(tree, folder, output):
    """Returns the sources that the compiler was given."""
    command = ["make", "V=1", f"OUTPUT={output}", *TOOLS[folder]]
    commands = process.run(f"build {folder}", command, cwd=tree / folder)
    return {f"{folder}/{name}" for name in re.findall(r"(?<!\S)(\S+\.c)\b", commands)}


@pytest.mark.parametrize("index", range(len(PATCHES)), ids=PATCHES)
def test_the_patch_builds_what_it_adds(index, applied, tree, real_base, git, tmp_path):
    commit = git(applied, "rev-list", "--reverse", "base..series").split()[index]
    git(applied, "checkout", "--quiet", commit)
    paths = {n: applied / n for n in git(applied, "diff", "--name-only", "base").split()}
    changes = {name: File.read(path) if path.exists() else None for name, path in paths.items()}
    worktree.sync(real_base, changes, tree)

    touched = git(applied, "diff", "--name-only", "HEAD^").split()
    added = git(applied, "diff", "--name-only", "--diff-filter=A", "HEAD^", "--", "*.c").split()
    compiled = set()
    if not all(name.startswith(("tools/", "Documentation/", "MAINTAINERS")) for name in touched):
        compiled |= build_kernel(kernel.Workspace(real_base, changes, tree, NATIVE))
    homes = {next((str(p) for p in PurePosixPath(n).parents if str(p) in TOOLS), "") for n in added}
    for folder in homes - {""}:
        compiled |= build_tool(tree, folder, tmp_path)
    assert set(added) <= compiled
