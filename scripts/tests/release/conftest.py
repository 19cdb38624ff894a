# SPDX-License-Identifier: GPL-2.0
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from mglru import cache, cli, patchset, removal, source, tree
from mglru.series import fixes

RUN = cache.REPOSITORY / "scripts/tests/lab/data/format-1.json"


def _files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(folder)): patchset.File.read(path) for path in paths}


@pytest.fixture(scope="session")
def files():
    """Reads the content and mode of every file in a folder."""
    return _files


@pytest.fixture(scope="session")
def real_base():
    given = os.environ.get("MGLRU_TEST_SOURCE")
    return source.resolve(Path(given) if given else None)


@pytest.fixture(scope="session")
def small_base(real_base, tmp_path_factory):
    """The files that the patchset edits. With all of MAINTAINERS, a series takes half a minute."""
    root = tmp_path_factory.mktemp("base") / "my linux"
    names = [name for top in (cache.REPOSITORY, *fixes.folders()) for name in patchset.files(top)]
    edited = [name.removesuffix(".patch") for name in names if name.endswith(".patch")]
    for name in ("Makefile", "scripts/get_maintainer.pl", *removal.FILES, *edited):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(real_base.tree / name, root / name)
    entries = (root / "MAINTAINERS").read_text().split("\n\n")
    kept = [entry for entry in entries if entry.startswith(("MEMORY MANAGEMENT", "THE REST"))]
    kept.append("SCHEDULER\nR:\tZoë O'Test, Jr. <sched@example.org>\nF:\tkernel/sched/\n")
    (root / "MAINTAINERS").write_text("\n\n".join(kept))
    return root


@pytest.fixture(scope="session")
def patched_files(small_base, tmp_path_factory):
    """What `mglru tree` gives."""
    folder = tmp_path_factory.mktemp("patched")
    base = source.resolve(small_base)
    tree.export(folder, base, patchset.changes(base))
    return _files(folder)


@pytest.fixture
def linux(small_base, tmp_path):
    return shutil.copytree(small_base, tmp_path / "linux")


@pytest.fixture(scope="module", autouse=True)
def sender(tmp_path_factory):
    """A user whose name is not for a shell, and whose git settings would spoil a series."""
    home = tmp_path_factory.mktemp("home")
    name = "Renée $(Sender) O'Test"
    (home / "gitconfig").write_text(
        f"[user]\nname = {name}\nemail = sender@example.org\n"
        "[diff]\nnoprefix = true\n[format]\nsignOff = true\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        for variable in [variable for variable in os.environ if variable.startswith("GIT_")]:
            patch.delenv(variable)
        patch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.chdir(home)
        yield f"{name} <sender@example.org>"


@pytest.fixture(scope="session")
def mglru():
    """Runs the command in this process, which spares importing the lab each time."""

    def run(*arguments):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(signal, "signal", lambda *_: None)
            return cli.main([str(argument) for argument in arguments])

    return run


@pytest.fixture(scope="session")
def git():
    def run(folder, *arguments):
        return subprocess.check_output(["git", *arguments], cwd=folder, text=True)

    return run


@pytest.fixture(scope="session")
def make_repository(git):
    def make(folder):
        git(folder, "init", "--quiet")
        git(folder, "add", "--all", "--force")
        git(folder, "commit", "--quiet", "--message=base")
        return folder

    return make


@pytest.fixture(scope="module")
def series(mglru, small_base, tmp_path_factory):
    folder = tmp_path_factory.mktemp("series") / "new folder"
    options = ["--source", small_base, "--run", RUN, "--repository", "https://example.org/lru"]
    assert mglru("series", folder, *options) == 0
    return folder


@pytest.fixture(scope="module")
def applied(series, small_base, git, make_repository, tmp_path_factory):
    tree = make_repository(shutil.copytree(small_base, tmp_path_factory.mktemp("am") / "linux"))
    git(tree, "tag", "base")
    git(tree, "switch", "--quiet", "--create", "series")
    git(tree, "am", "--quiet", *sorted(series.iterdir())[1:])
    return tree
