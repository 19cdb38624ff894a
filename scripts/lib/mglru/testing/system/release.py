# SPDX-License-Identifier: GPL-2.0
"""What a user would bring to the machine: the package, and the installed kselftests."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from mglru import cache, download, kconfig, kernel, process, programs
from mglru.errors import Error
from mglru.package import deb, workspace

FRAGMENT = kconfig.FRAGMENTS / "system.config"


@dataclass(frozen=True)
class Release:
    package: Path
    kselftests: Path

    @property
    def name(self) -> str:
        """As `uname -r` prints it."""
        return self.package.name.partition("_")[0].removeprefix("linux-image-")


def build(source: Path | None, scratch: Path) -> Release:
    config = cache.directory("systems") / "cloud.config"
    with cache.locked(config):
        cache.update(config, trimmed(_debians_configuration()).encode())
    with workspace.configured(source, config) as space:
        options = kconfig.read(space.output / ".config")
        if unmet := kconfig.unmet(kconfig.read(FRAGMENT), options):
            raise Error(f"on Debian's configuration, Kconfig does not accept: {' '.join(unmet)}")
        return Release(_package(space, options), _kselftests(space, scratch / "kselftest_install"))


def trimmed(config: Path) -> str:
    """A whole configuration, with no modules but those that the fragment names."""
    options = {name: "n" if value == "m" else value for name, value in kconfig.read(config).items()}
    title = f"# Linux/x86 {download.SERIES} Kernel Configuration\n"
    return title + kconfig.render(options | kconfig.read(FRAGMENT))


def _debians_configuration() -> Path:
    path = cache.directory("systems") / download.DEBIAN_CONFIGS
    if not path.exists():
        with cache.scratch(path) as folder:
            mirror = download.debian_mirror(folder / "system")
            content = download.cloud_configuration(folder / "debian", mirror)
        cache.update(path, content)
    return path


def _package(space: kernel.Workspace, options: kconfig.Options) -> Path:
    name = cache.key(kernel.inputs(space, options), Path(deb.__file__).read_bytes())
    folder = cache.directory("systems") / f"package-{name}"
    if not space.base.cached:
        # The digest does not cover a user's own tree.
        shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        with cache.creating(folder) as partial:
            deb.write(space, partial)
    return next(folder.glob("linux-image-*.deb"))


def _kselftests(space: kernel.Workspace, folder: Path) -> Path:
    """By the kernel's `make install`, but without building the base's own tests of mm."""
    make = ["make", "-s", "-C", str(space.tree / programs.SELFTESTS), f"O={space.output}"]
    make += ["TARGETS=mm", "TEST_GEN_FILES=", "TEST_GEN_PROGS=", "TEST_GEN_MODS_DIR="]
    with process.step("installing the kselftests"):
        process.run("install the kernel's headers", space.make("headers"))
        process.run("install the kselftests", [*make, f"INSTALL_PATH={folder}", "install"])
    return folder
