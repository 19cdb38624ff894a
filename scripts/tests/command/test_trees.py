# SPDX-License-Identifier: GPL-2.0
"""apply and tree, as a user runs them."""

import errno
import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from mglru import cache, patchset, removal, source, tree


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def assert_refused(result, message):
    assert result.returncode == 1
    assert result.stderr.count("mglru: error:") == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_apply_replaces_upstream_with_ours(mglru, linux):
    result = mglru("apply", linux)
    assert result.returncode == 0, result.stderr
    assert (linux / "mm/lru_gen/core.c").read_text() == "int ours;\n"
    assert '"ours"' in (linux / "mm/lru_gen/Kconfig").read_text()
    kconfig = (linux / "mm/Kconfig").read_text()
    assert 'source "mm/lru_gen/Kconfig"' in kconfig
    assert "config LRU_GEN" not in kconfig
    for name in removal.STUBS:
        text = (linux / name).read_text()
        assert "CONFIG_LRU_GEN" not in text
        assert not re.search(r"^(static|void).*lru_gen", text, re.MULTILINE)
    mmzone = (linux / "include/linux/mmzone.h").read_text()
    assert "#define LRU_GEN_MASK" in mmzone
    assert "#define LRU_REFS_MASK" in mmzone
    assert "MAX_NR_GENS" not in mmzone
    assert not any((linux / name).exists() for name in removal.DOCUMENTS)
    assert not list(linux.glob(".mglru*"))


def test_the_real_patchset_fits_and_leaves_no_patch_behind(linux):
    changes = patchset.changes(source.resolve(linux))
    assert b"lru_gen/shrink.c" in changes["mm/vmscan.c"].content
    assert all(changes[name] for name in removal.DOCUMENTS)
    assert not [name for name in changes if name.endswith(".patch") or name.startswith("scripts/")]


def test_the_launcher_works_through_a_link_from_any_folder(clone, linux, tmp_path):
    (tmp_path / "link").symlink_to(clone / "scripts/mglru")
    subprocess.run([tmp_path / "link", "apply", "."], cwd=linux, check=True)
    assert (linux / "mm/lru_gen/core.c").exists()


def test_litter_is_not_exported_and_scripts_stay_executable(mglru, clone, linux):
    for name in ("core.c~", "core.c.orig", ".core.c.swp", "__pycache__/a.pyc", "run.sh"):
        cache.update(clone / "mm/lru_gen" / name, b"", 0o755)
    assert mglru("apply", linux).returncode == 0
    assert sorted(os.listdir(linux / "mm/lru_gen")) == ["Kconfig", "core.c", "run.sh"]
    assert (linux / "mm/lru_gen/run.sh").stat().st_mode & 0o111


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("Makefile", "PATCHLEVEL = 3", "PATCHLEVEL = 30", "needs 7.3.y"),
        ("Makefile", "VERSION = 7", "", "is not a Linux source tree"),
        ("mm/Kconfig", "config ARCH_SUPPORTS_PER_VMA_LOCK", "config X", "apply mm/Kconfig.patch"),
        ("mm/Kconfig", "# multi-gen LRU {", "# MGLRU {", "mm/Kconfig does not fit"),
        (
            "include/linux/mm_types.h",
            "lru_gen_use_mm(struct mm_struct *mm)\n{\n}",
            "x(void)\n{\n}",
            "lru_gen_use_mm()",
        ),
    ],
)
def test_a_tree_that_does_not_fit_is_left_alone(mglru, linux, snapshot, name, old, new, message):
    edit(linux / name, old, new)
    before = snapshot(linux)
    assert_refused(mglru("apply", linux), message)
    assert snapshot(linux) == before


def test_a_patched_tree_is_refused(mglru, linux, snapshot):
    assert mglru("apply", linux).returncode == 0
    before = snapshot(linux)
    assert_refused(mglru("apply", linux), "already patched")
    assert_refused(mglru("build", "--source", linux), "already patched")
    assert snapshot(linux) == before


def test_a_users_file_is_not_overwritten(mglru, linux, snapshot):
    cache.update(linux / "mm/lru_gen/core.c", b"mine")
    before = snapshot(linux)
    assert_refused(mglru("apply", linux), "already has it")
    assert snapshot(linux) == before


def test_a_failed_write_is_one_message(mglru, clone, linux, snapshot):
    (clone / "mm/lru_gen/huge.c").write_bytes(bytes(2 << 20))
    before = snapshot(linux)
    result = mglru(
        "apply", linux, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2)
    )
    assert_refused(result, "File too large")
    assert snapshot(linux) == before


@pytest.mark.parametrize("operation", ["write_bytes", "mkdir", "rename"])
def test_a_disk_that_fills_at_any_step_changes_nothing(tmp_path, snapshot, monkeypatch, operation):
    target = tmp_path / "tree"
    for name in ("edited", "deleted"):
        cache.update(target / name, b"old")
    new = patchset.File(b"new", 0o644)
    changes = {"edited": new, "deleted": None, "a/b/added": new, "last": new}
    before = snapshot(target)
    real = getattr(Path, operation)
    for step in range(100):
        calls = iter(range(1000))

        def fill(*args, step=step, calls=calls, **kwargs):
            if next(calls) == step:
                raise OSError(errno.ENOSPC, "full")
            return real(*args, **kwargs)

        monkeypatch.setattr(Path, operation, fill)
        try:
            tree.apply(target, changes)
            break
        except OSError:
            assert snapshot(target) == before
    assert step >= 3
    assert sorted(snapshot(target)) == ["a", "a/b", "a/b/added", "edited", "last"]


def test_a_change_to_the_removed_code_is_reported(mglru, linux):
    edit(linux / "mm/workingset.c", "#ifdef CONFIG_LRU_GEN\n", "#ifdef CONFIG_LRU_GEN\nint fix;\n")
    result = mglru("apply", linux)
    assert result.returncode == 0
    assert re.search(r"warning: upstream's .* in .*mm/workingset\.c", result.stderr)


def test_a_change_elsewhere_is_kept_and_not_reported(mglru, linux, tmp_path):
    untouched = shutil.copytree(linux, tmp_path / "untouched")
    edit(linux / "mm/workingset.c", "#ifdef CONFIG_LRU_GEN\n", "int fix;\n#ifdef CONFIG_LRU_GEN\n")
    warnings = [re.findall("warning.*", mglru("apply", path).stderr) for path in (linux, untouched)]
    assert warnings[0] == warnings[1]
    assert "int fix;" in (linux / "mm/workingset.c").read_text()


def test_tree_gives_what_apply_gives(mglru, linux, tmp_path, snapshot):
    before = snapshot(linux)
    assert mglru("tree", "new/out", "--source", linux).returncode == 0
    assert snapshot(linux) == before
    assert mglru("apply", linux).returncode == 0
    assert subprocess.run(["diff", "-r", linux, tmp_path / "new/out"]).returncode == 0


def test_a_stock_tree_from_a_tarball_shares_no_file_with_the_cache(
    mglru, linux, tmp_path, private_cache
):
    tarball = shutil.make_archive(tmp_path / "linux", "gztar", tmp_path, linux.name)
    assert mglru("tree", "out", "--stock", "--source", tarball).returncode == 0
    assert subprocess.run(["diff", "-r", linux, tmp_path / "out"]).returncode == 0
    assert (tmp_path / "out/Makefile").stat().st_nlink == 1


def test_tree_refuses_a_folder_in_use(mglru, linux, tmp_path):
    cache.update(tmp_path / "out/notes", b"mine")
    assert_refused(mglru("tree", "out", "--source", linux), "not an empty folder")
    assert os.listdir(tmp_path / "out") == ["notes"]


def test_a_failed_tree_leaves_no_folder(mglru, linux, tmp_path):
    (linux / "huge").write_bytes(bytes(2 << 20))
    result = mglru(
        *("tree", "new/out", "--source", linux),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2),
    )
    assert_refused(result, "cannot copy Linux")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("damage", "message"), [("truncated", "cannot unpack"), ("old", "is Linux 6.3.")]
)
def test_a_bad_tarball_is_not_cached(mglru, linux, tmp_path, private_cache, damage, message):
    if damage == "old":
        edit(linux / "Makefile", "VERSION = 7", "VERSION = 6")
    tarball = shutil.make_archive(tmp_path / "linux", "gztar", tmp_path, linux.name)
    if damage == "truncated":
        os.truncate(tarball, 50_000)
    assert_refused(mglru("tree", "out", "--source", tarball), message)
    assert not [path for path in (private_cache / "sources").iterdir() if path.is_dir()]


def test_a_missing_source_is_named(mglru):
    assert_refused(mglru("build", "--source", "absent.tar"), "absent.tar: No such file")
