# SPDX-License-Identifier: GPL-2.0
"""The kernel's RPM packages, by its own binrpm-pkg."""

import shutil
from pathlib import Path

from mglru import host, kernel, process
from mglru.errors import Error

TOOLS = {"rpmbuild": "rpm"}
_KERNEL = "kernel-[0-9]*.rpm"


def write(space: kernel.Workspace, folder: Path) -> None:
    """Move the kernel's package, and kernel-devel if there are modules, to `folder`."""
    host.require(TOOLS)
    command = space.make(
        "RPMOPTS=--without=debuginfo",
        # The spec strips modules only when it makes that package.
        "INSTALL_MOD_STRIP=1",
        # kbuild takes ccache for a cross-compiler, and would leave kernel-devel out.
        "rpm-no-devel=",
        "binrpm-pkg",
    )
    products = space.output / "rpmbuild/RPMS" / space.arch.kbuild_name
    _clean(space)
    try:
        with process.step(f"making the RPM of Linux {space.base.version} in {space.output}"):
            process.run("build the kernel's RPM", command)
        if not any(products.glob(_KERNEL)):
            raise Error(f"binrpm-pkg left no kernel package in {products}")
        # Not kernel-headers: it would replace the system's, and no UAPI header changes.
        for pattern in (_KERNEL, "kernel-devel-*.rpm"):
            for package in products.glob(pattern):
                shutil.move(package, folder)
    finally:
        _clean(space)


def _clean(space: kernel.Workspace) -> None:
    shutil.rmtree(space.output / "rpmbuild", ignore_errors=True)
    # The release counts up in this file and becomes KBUILD_BUILD_VERSION, which must stay 1.
    (space.output / ".version").unlink(missing_ok=True)
