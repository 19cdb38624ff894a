# SPDX-License-Identifier: GPL-2.0
"""What keeps builds incremental and the cache sound."""

import os
import threading

import pytest

from mglru import arch, cache, host, kconfig, kernel, process, worktree
from mglru.errors import Error
from mglru.patchset import File
from mglru.source import Base


def file(text):
    return File(text.encode(), 0o644)


@pytest.fixture(params=[True, False], ids=["cached", "users"])
def base(request, tmp_path):
    for name in ("kept.c", "edited.c", "deleted.c"):
        cache.update(tmp_path / "base" / name, b"base")
    return Base(tmp_path / "base", "7.3.0", cached=request.param)


def test_only_changed_files_are_rewritten(base, tmp_path, snapshot):
    tree, original = tmp_path / "tree", snapshot(base.tree)
    changes = {"edited.c": file("1"), "new/a.c": file("1"), "new/b.c": file("1"), "deleted.c": None}
    worktree.sync(base, changes, tree)
    assert not (tree / "deleted.c").exists()
    cache.update(tree / worktree.OUTPUT / "a.o", b"object")
    for path in ("edited.c", "new/a.c", "new/b.c"):
        os.utime(tree / path, (1, 1))
    before = snapshot(tree)
    worktree.sync(base, changes | {"new/a.c": file("2")}, tree)
    after = snapshot(tree)
    assert [name for name in before if before[name] != after[name]] == ["new/a.c"]
    assert snapshot(base.tree) == original


def test_a_dropped_change_is_undone(base, tmp_path):
    tree = tmp_path / "tree"
    worktree.sync(base, {"edited.c": file("1"), "new.c": file("1"), "deleted.c": None}, tree)
    worktree.sync(base, {}, tree)
    contents = {path.name: path.read_text() for path in tree.iterdir()}
    assert contents == dict.fromkeys(("kept.c", "edited.c", "deleted.c"), "base")


def test_a_users_edits_are_followed_and_their_build_is_not(base, tmp_path):
    base, tree = Base(base.tree, base.version, cached=False), tmp_path / "tree"
    worktree.sync(base, {}, tree)
    cache.update(base.tree / "kept.c", b"their edit")
    cache.update(base.tree / ".config", b"")
    cache.update(base.tree / "vmlinux", b"")
    worktree.sync(base, {}, tree)
    assert (tree / "kept.c").read_text() == "their edit"
    assert sorted(os.listdir(tree)) == ["deleted.c", "edited.c", "kept.c"]


def test_an_interrupted_entry_is_made_afresh(tmp_path):
    entry = tmp_path / "entry"
    cache.update(tmp_path / "entry.partial/stale", b"")
    with pytest.raises(KeyboardInterrupt), cache.creating(entry):
        raise KeyboardInterrupt
    assert not entry.exists()
    with cache.creating(entry) as partial:
        (partial / "fresh").touch()
    assert os.listdir(entry) == ["fresh"]


def test_a_lock_keeps_out_other_threads(tmp_path):
    entered = threading.Event()

    def enter():
        with cache.locked(tmp_path / "entry"):
            entered.set()

    with cache.locked(tmp_path / "entry"):
        threading.Thread(target=enter).start()
        assert not entered.wait(0.2)
    assert entered.wait(60)


def test_a_cache_that_kbuild_cannot_use_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "my cache"))
    with pytest.raises(Error, match="set XDG_CACHE_HOME"):
        cache.directory("builds")


def test_a_full_disk_is_one_line():
    with pytest.raises(Error, match=r"^cannot write: No space left on device$"):
        process.run("write", ["dd", "if=/dev/zero", "of=/dev/full", "count=1"])


def test_a_fragment_is_read_as_editors_save_it(tmp_path):
    path = tmp_path / "fragment"
    path.write_bytes(
        b"\xef\xbb\xbfCONFIG_A=y \r\n\r\n# note\r\n  # CONFIG_B is not set\r\nCONFIG_C=8"
    )
    assert kconfig.read(path) == {"A": "y", "B": "n", "C": "8"}
    path.write_text("CONFIG_A=y\nKASAN\n")
    with pytest.raises(Error, match="fragment:2: expected CONFIG_NAME=VALUE"):
        kconfig.read(path)


def test_dropped_options_are_named():
    wanted = {"KEPT": "y", "DROPPED": "y", "HIDDEN": "n", "SELECTED": "n"}
    unmet = kconfig.unmet(wanted, {"KEPT": "y", "SELECTED": "y"})
    assert unmet == ["CONFIG_DROPPED=y", "CONFIG_SELECTED=n"]


def test_the_stock_kernel_gets_none_of_our_options():
    stock = kconfig.ours("x86_64", stock=True, debug=True)
    patched = kconfig.ours("x86_64", stock=False, debug=True)
    assert stock.items() < patched.items()
    assert {"LRU_GEN_KUNIT_TEST", "LRU_GEN_DEBUG"} <= patched.keys() - stock.keys()


@pytest.mark.parametrize("uid", [0, 1000], ids=["root", "user"])
def test_only_missing_packages_are_installed(tmp_path, monkeypatch, capfd, uid):
    for program in ("sudo", "env"):
        script = f'#!/bin/sh\necho {program} "$@" >>{tmp_path}/calls\n'
        cache.update(tmp_path / program, script.encode(), 0o755)
    cache.update(tmp_path / "apt-get", b"", 0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(os, "geteuid", lambda: uid)
    host.require({"sh": "dash", "no-such-program": "wanted", "/no/such.h": "wanted-dev"})
    install = (tmp_path / "calls").read_text().splitlines()[-1]
    assert install.startswith("sudo" if uid else "env")
    assert install.endswith("install -y --no-install-recommends wanted wanted-dev")
    assert "-o DPkg::Lock::Timeout=" in install
    assert "wanted wanted-dev" in capfd.readouterr().err


def test_without_sudo_the_packages_are_listed(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(host, "which", lambda program: None)
    with pytest.raises(Error, match="as root: unifdef"):
        host.require({"unifdef": "unifdef"})


def test_ccache_does_not_pack_an_older_kernel(tmp_path, monkeypatch):
    host.require(host.BUILD)
    monkeypatch.setenv("CCACHE_DIR", str(tmp_path / "ccache"))
    (tmp_path / "Makefile").write_text("all:\n\t$(CC) -Wp,-MMD,piggy.d -c piggy.S -o piggy.o\n")
    (tmp_path / "piggy.S").write_text('.incbin "kernel"\n')
    # ccache distrusts a source that has just been written.
    os.utime(tmp_path / "piggy.S", (0, 0))
    monkeypatch.setenv("CCACHE_SLOPPINESS", "include_file_ctime")
    for content in (b"older kernel", b"newer kernel"):
        (tmp_path / "kernel").write_bytes(content)
        process.run("make", kernel.Workspace(None, {}, tmp_path, arch.NATIVE).make())
        assert content in (tmp_path / "piggy.o").read_bytes()
