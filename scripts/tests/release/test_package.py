# SPDX-License-Identifier: GPL-2.0
"""The package command. A Makefile stands in for kbuild, which would take half an hour."""

import subprocess

import pytest

from mglru import host, kconfig
from mglru.package import patches

# Its "packages" hold the configuration that they were built with.
KBUILD = """\
VERSION = 7
PATCHLEVEL = 3
SUBLEVEL = 8
allnoconfig:
\tcp $(KCONFIG_ALLCONFIG) $(O)/.config
olddefconfig:
\techo CONFIG_NEW_DEFAULT=y >>$(O)/.config
bindeb-pkg:
\tfor name in image headers libc-dev; do cp $(O)/.config linux-$$name-$(KDEB_PKGVERSION).deb; done
\t! grep BROKEN $(O)/.config
RPMS = $(O)/rpmbuild/RPMS/x86_64
binrpm-pkg:
\techo >>$(O)/.version
\tmkdir -p $(RPMS)
\tfor name in kernel kernel-devel kernel-headers; do \\
\t    cp $(O)/.config $(RPMS)/$$name-7.3.8-$$(wc -l <$(O)/.version).rpm; done
\t! grep NO_RPM $(O)/.config || rm $(RPMS)/kernel-7*
\t! grep BAD_RPM $(O)/.config
"""


@pytest.fixture(scope="module")
def release(mglru, small_base, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    assert mglru("package", folder, "--source", small_base, "--no-deb") == 0
    return folder


@pytest.fixture
def package(mglru, linux, tmp_path, monkeypatch):
    (linux / "Makefile").write_text(KBUILD)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(host, "require", lambda *_: None)
    # Other tests cover the patches, which take seconds.
    monkeypatch.setattr(patches, "write", lambda *_: None)

    def run(config, *options, out="out"):
        (tmp_path / "config").write_text(config)
        return mglru(
            "package", tmp_path / out, "--source", linux, "--config", tmp_path / "config", *options
        )

    return run


def patch(tree, path):
    subprocess.run(["patch", "-p1", "--silent", "--fuzz=0", "--input", path], cwd=tree, check=True)


def checked_sums(folder):
    output = subprocess.check_output(["sha256sum", "--check", "SHA256SUMS"], cwd=folder, text=True)
    return {line.removesuffix(": OK") for line in output.splitlines()}


def test_the_combined_patch_gives_the_patched_tree(release, linux, patched_files, files):
    assert checked_sums(release) == set(files(release)) - {"SHA256SUMS"}
    (combined,) = release.glob("linux-7.3.*-mglru.patch")
    patch(linux, combined)
    assert files(linux) == patched_files


def test_the_quilt_series_gives_the_patched_tree(release, linux, patched_files, files):
    for name in (release / "patches/series").read_text().split():
        patch(linux, release / "patches" / name)
        assert "\nAssisted-by: LLM\n---\n" in (release / "patches" / name).read_text()
    assert files(linux) == patched_files


def test_settings_go_on_top_of_ours_and_keep_the_suffix(package, tmp_path, files):
    assert package('CONFIG_MINE=y\nCONFIG_LOCALVERSION="-lab"\n') == 0
    out = tmp_path / "out"
    options = kconfig.read(out / "linux-image-7.3.8-1.deb")
    assert (options["MINE"], options["9P_FS"], options["LOCALVERSION"]) == (
        "y",
        "y",
        '"-lab-mglru"',
    )
    assert {path.name.split("-")[1] for path in out.glob("*.deb")} == {"image", "headers"}
    assert not list(out.glob("*.rpm"))
    assert checked_sums(out) == set(files(out)) - {"SHA256SUMS"}
    assert not list((tmp_path / "cache").rglob("*.deb"))


def test_a_whole_configuration_takes_the_place_of_ours(package, tmp_path):
    config = (
        "#\n# Linux/x86 6.1.0 Kernel Configuration\n#\n"
        'CONFIG_LOCALVERSION=""\nCONFIG_MINE=m\n# CONFIG_LRU_GEN is not set\n'
        'CONFIG_SYSTEM_TRUSTED_KEYS="debian/certs/absent.pem"\n'
    )
    assert package(config) == 0
    assert kconfig.read(tmp_path / "out/linux-image-7.3.8-1.deb") == {
        "LOCALVERSION": '"-mglru"',
        "MINE": "m",
        "LRU_GEN": "y",
        "LRU_GEN_ENABLED": "y",
        "NEW_DEFAULT": "y",
    }


def test_the_rpm_comes_from_the_same_build_as_the_deb(package, tmp_path, files):
    assert package("CONFIG_MINE=y\n", "--rpm") == 0
    out = files(tmp_path / "out")
    rpms = {name for name in out if name.endswith(".rpm")}
    assert rpms == {"kernel-7.3.8-1.rpm", "kernel-devel-7.3.8-1.rpm"}
    assert out["kernel-7.3.8-1.rpm"] == out["linux-image-7.3.8-1.deb"]
    assert checked_sums(tmp_path / "out") == set(out) - {"SHA256SUMS"}
    assert len(list((tmp_path / "cache").rglob(".config"))) == 1
    assert not list((tmp_path / "cache").rglob("*.rpm"))


def test_the_rpm_can_be_made_alone_and_its_release_stays(package, tmp_path, files):
    for out in ("first", "second"):
        assert package("CONFIG_MINE=y\n", "--rpm", "--no-deb", out=out) == 0
        assert set(files(tmp_path / out)) == {
            "SHA256SUMS",
            "kernel-7.3.8-1.rpm",
            "kernel-devel-7.3.8-1.rpm",
        }


def test_a_configuration_needs_a_package_to_go_into(package, capfd):
    assert package("CONFIG_MINE=y\n", "--no-deb") == 1
    assert "does not go with --config" in capfd.readouterr().err


@pytest.mark.parametrize("value", ["y", "n"])
def test_the_ranges_of_built_in_modules_need_gawk(package, monkeypatch, value):
    needed = []
    monkeypatch.setattr(host, "require", lambda *tables: needed.extend(tables))
    assert package(f"CONFIG_BUILTIN_MODULE_RANGES={value}\n") == 0
    assert any("gawk" in table for table in needed) == (value == "y")


@pytest.mark.parametrize(
    ("config", "error"),
    [
        ("CONFIG_LRU_GEN=n\n", "leaves CONFIG_LRU_GEN off"),
        ("CONFIG_BROKEN=y\n", "cannot build the kernel's package"),
        ("CONFIG_BAD_RPM=y\n", "cannot build the kernel's RPM"),
        ("CONFIG_NO_RPM=y\n", "left no kernel package"),
    ],
)
def test_a_failure_leaves_no_half_of_a_release(package, tmp_path, capfd, config, error):
    assert package(config, "--rpm") == 1
    assert error in capfd.readouterr().err
    assert not (tmp_path / "out").exists()
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.suffix in (".deb", ".rpm")]
