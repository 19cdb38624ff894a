# SPDX-License-Identifier: GPL-2.0
"""The configured tree that every format of package is built in."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mglru import cache, host, kconfig, kernel, process
from mglru.errors import Error
from mglru.package import configuration

ARCH = "x86_64"
# What distributions' configurations call for. Without pahole, Kconfig drops BTF and says nothing.
DISTRIBUTION_TOOLS = {
    "cpio": "cpio",
    "pahole": "dwarves",
    "zstd": "zstd",
    "/usr/include/dwarf.h": "libdw-dev",
}


@contextmanager
def configured(source: Path | None, config: Path | None) -> Iterator[kernel.Workspace]:
    wanted = configuration.read(config)
    host.require(DISTRIBUTION_TOOLS if wanted.whole else {})
    # `build` puts a whole configuration on top of ours, so the two cannot share their objects.
    flavour = config / "alone" if config and wanted.whole else config
    with kernel.workspace(arch=ARCH, config=flavour, source=source) as space:
        _configure(space, wanted)
        kernel.require_optional_tools(space)
        yield space


def _configure(space: kernel.Workspace, wanted: configuration.Configuration) -> None:
    if wanted.whole:
        # Options that the file is too old to know, such as mitigations, must get their defaults.
        cache.update(space.output / ".config", kconfig.render(wanted.options).encode())
        process.run("configure the kernel", space.make("olddefconfig"))
    else:
        kernel.configure(space, kconfig.ours(ARCH, stock=False, debug=False), wanted.options)
    if kconfig.read(space.output / ".config").get("LRU_GEN") != "y":
        raise Error("this configuration leaves CONFIG_LRU_GEN off, so there is nothing to package")
