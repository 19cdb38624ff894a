# SPDX-License-Identifier: GPL-2.0
"""The kernel's Debian packages, by its own bindeb-pkg."""

import shutil
from pathlib import Path

from mglru import host, kernel, process
from mglru.errors import Error

TOOLS = {"dpkg-buildpackage": "dpkg-dev", "dh_builddeb": "debhelper", "depmod": "kmod"}
# What dpkg-buildpackage leaves beside the output folder.
_PRODUCTS = ("linux-*.deb", "linux-*.buildinfo", "linux-*.changes")


def write(space: kernel.Workspace, folder: Path) -> None:
    """Move the image's package, and that of the headers if there are modules, to `folder`."""
    host.require(TOOLS)
    command = space.make(
        # The revision becomes KBUILD_BUILD_VERSION; with any other, the kernel is linked anew.
        f"KDEB_PKGVERSION={space.base.version}-{kernel.REPRODUCIBLE['KBUILD_BUILD_VERSION']}",
        "KDEB_SOURCENAME=linux-mglru",
        "KDEB_CHANGELOG_DIST=unstable",
        "DPKG_FLAGS=--no-check-builddeps --build-profiles=pkg.linux-mglru.nokerneldbg",
        "bindeb-pkg",
    )
    _clean(space)
    try:
        with process.step(f"building and packaging Linux {space.base.version} in {space.output}"):
            process.run("build the kernel's package", command)
        if not any(space.tree.glob("linux-image-*.deb")):
            raise Error(f"bindeb-pkg left no linux-image package in {space.tree}")
        # Not linux-libc-dev: it would replace the system's, and no UAPI header changes.
        for pattern in ("linux-image-*.deb", "linux-headers-*.deb"):
            for package in space.tree.glob(pattern):
                shutil.move(package, folder)
    finally:
        _clean(space)


def _clean(space: kernel.Workspace) -> None:
    shutil.rmtree(space.output / "debian", ignore_errors=True)
    for pattern in _PRODUCTS:
        for path in space.tree.glob(pattern):
            path.unlink()
