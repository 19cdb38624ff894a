# SPDX-License-Identifier: GPL-2.0
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mglru import cache, kernel, patchset, removal, source


@pytest.fixture(scope="session")
def real_base():
    given = os.environ.get("MGLRU_TEST_SOURCE")
    return source.resolve(Path(given) if given else None)


@pytest.fixture(scope="session")
def real_kernel():
    given = os.environ.get("MGLRU_TEST_KERNEL")
    return kernel.from_image(Path(given)) if given else kernel.build()


@pytest.fixture
def private_cache(real_base, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/mglru"


@pytest.fixture
def linux(real_base, tmp_path):
    """A user's kernel tree, cut down to the files that the patchset edits."""
    tree = tmp_path / "my linux"
    patched = [name.removesuffix(".patch") for name in patchset.files() if name.endswith(".patch")]
    for name in ("Makefile", *removal.FILES, *patched):
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(real_base.tree / name, tree / name)
    return tree


@pytest.fixture
def clone(tmp_path):
    """The command, at an awkward path, with a tiny patchset in place of the real one."""
    root = tmp_path / "a clone's $HOME"
    for folder in ("scripts/lib", "scripts/config", "tools/testing/selftests/mm/lru_gen/harness"):
        shutil.copytree(cache.REPOSITORY / folder, root / folder)
    for name in ("scripts/mglru", "pyproject.toml"):
        shutil.copy(cache.REPOSITORY / name, root / name)
    (root / "mm/lru_gen").mkdir(parents=True)
    (root / "Kconfig.mglru").write_text('config LRU_GEN\n\tbool "ours"\n')
    (root / "mm/lru_gen/core.c").write_text("int ours;\n")
    (root / "mm/Kconfig.patch").write_text(
        "A description.\n\n--- a/mm/Kconfig\n+++ b/mm/Kconfig\n@@ -9,2 +9,3 @@\n"
        ' \n+source "mm/lru_gen/Kconfig"\n config ARCH_SUPPORTS_PER_VMA_LOCK\n'
    )
    return root


@pytest.fixture
def mglru(clone, tmp_path):
    """Run the clone's command, from another folder."""

    def run(*arguments, prefix=(), **options):
        options.setdefault("input", "")
        return subprocess.run(
            [*prefix, sys.executable, "-P", "-m", "mglru", *arguments],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": str(clone / "scripts/lib")},
            capture_output=True,
            text=True,
            **options,
        )

    return run


@pytest.fixture
def snapshot():
    def take(tree):
        return {
            str(path.relative_to(tree)): path.is_file()
            and (path.read_bytes(), path.stat().st_mode, path.stat().st_mtime_ns)
            for path in tree.rglob("*")
        }

    return take
