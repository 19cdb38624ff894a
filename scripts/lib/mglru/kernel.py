# SPDX-License-Identifier: GPL-2.0
"""Building a kernel, incrementally, into an image that never changes afterwards."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mglru import cache, host, kconfig, patchset, process, worktree
from mglru.arch import ARCHES, NATIVE, Arch
from mglru.errors import Error
from mglru.source import ENGINE, Base, resolve

# The same sources then give the same image, and so the same Kernel.id.
REPRODUCIBLE = {
    "KBUILD_BUILD_HOST": "mglru",
    "KBUILD_BUILD_USER": "mglru",
    "KBUILD_BUILD_VERSION": "1",
    "KBUILD_BUILD_TIMESTAMP": "Thu Jan  1 00:00:00 UTC 1970",
}
# KCSAN samples accesses. Spread over the whole kernel, too few of an emulated guest's are ours.
KCSAN_SCOPE = f"KCSAN_SANITIZE=$(if $(filter mm {ENGINE},$(obj)),,n)"


@dataclass(frozen=True)
class Kernel:
    image: Path
    # A digest of the image.
    id: str
    release: str
    # Neither is known for an image from elsewhere. A later build may update the source tree.
    config: Path | None = None
    source: Path | None = None
    arch: Arch = NATIVE

    def has(self, option: str) -> bool:
        return self.config is not None and kconfig.read(self.config).get(option) == "y"

    def check_cpus(self, cpus: int) -> None:
        """The kernel would boot, and leave the others idle."""
        if self.config and not kconfig.has_room_for(kconfig.read(self.config), cpus):
            raise Error(f"CONFIG_NR_CPUS of {self.image} is too low for a guest with {cpus} CPUs")

    @property
    def debug(self) -> bool:
        return self.has("DEBUG_VM")

    @property
    def engine_objects(self) -> Path:
        """The engine's objects, and gcov's notes on them, as they went into the image."""
        return self.image.with_name("engine")


@dataclass(frozen=True)
class Workspace:
    """A source tree and its output folder, locked against other commands."""

    base: Base
    changes: patchset.Changes
    tree: Path
    arch: Arch

    @property
    def output(self) -> Path:
        # Directly under the tree, so that kbuild uses relative paths and ccache hits anywhere.
        return self.tree / worktree.OUTPUT

    def make(self, *arguments: str) -> list[str]:
        """The command for kbuild targets."""
        return [
            "env",
            *(f"{name}={value}" for name, value in REPRODUCIBLE.items()),
            # In depend mode ccache overlooks .incbin, and would pack an older kernel of equal size.
            # The namespace keeps out what other builds have cached that way.
            "CCACHE_NODEPEND=1",
            "CCACHE_NAMESPACE=mglru",
            "make",
            f"--directory={self.tree}",
            "--no-print-directory",
            f"--jobs={host.cpus()}",
            f"O={worktree.OUTPUT}",
            f"ARCH={self.arch.kbuild_name}",
            f"CROSS_COMPILE={self.arch.tool_prefix}",
            f"CC=ccache {self.arch.compiler}",
            *arguments,
        ]


@contextmanager
def workspace(
    *,
    stock: bool = False,
    debug: bool = False,
    sanitizers: Sequence[str] = (),
    arch: str = "x86_64",
    cpus: int = 1,
    config: Path | None = None,
    source: Path | None = None,
) -> Iterator[Workspace]:
    """Bring a flavour's source tree up to date. Each flavour keeps its own objects."""
    host.require(host.UNPACK, host.PATCH, host.BUILD)
    host.require({ARCHES[arch].compiler: f"gcc-{ARCHES[arch].triplet.replace('_', '-')}"})
    base = resolve(source)
    name = [base.name, arch, "stock" if stock else "patched"]
    name += sorted({*sanitizers}) or (["debug"] if debug else [])
    name += ["many-cpus"] if kconfig.many(cpus) else []
    name += [cache.key(str(config.resolve()))] if config else []
    tree = cache.directory("builds") / "-".join(name)
    with cache.locked(tree):
        changes = {} if stock else patchset.changes(base)
        worktree.sync(base, changes, tree)
        yield Workspace(base, changes, tree, ARCHES[arch])


def build(
    *,
    stock: bool = False,
    debug: bool = False,
    sanitizers: Sequence[str] = (),
    arch: str = "x86_64",
    cpus: int = 1,
    config: Path | None = None,
    source: Path | None = None,
) -> Kernel:
    """Return the kernel for the repository as it is now. `config` overrides our options."""
    required = kconfig.ours(arch, stock=stock, debug=debug, sanitizers=sanitizers, cpus=cpus)
    extra = kconfig.read(config) if config else {}
    with workspace(
        stock=stock,
        debug=debug,
        sanitizers=sanitizers,
        arch=arch,
        cpus=cpus,
        config=config,
        source=source,
    ) as space:
        # Even a make with nothing to do takes longer than a boot, so remember what was built.
        built = cache.directory("kernels") / f"inputs-{inputs(space, required | extra)}"
        if not (space.base.cached and built.exists()):
            configure(space, required, extra)
            _compile(space)
            stored = _store(space.output / space.arch.image, space.output / ".config")
            _store_engine(space, stored / "engine")
            built.unlink(missing_ok=True)
            built.symlink_to(stored.name)
        folder = built.resolve()
        image = folder / Path(space.arch.image).name
        return Kernel(
            image, folder.name, _release(image), folder / "config", space.tree, space.arch
        )


def from_image(image: Path) -> Kernel:
    """A kernel that was built earlier, here or elsewhere."""
    with image.open("rb") as file:
        # The setup header's magic number: see Documentation/arch/x86/boot.rst.
        if file.read(0x206)[0x202:] != b"HdrS":
            raise Error(f"{image} is not an x86 kernel image (bzImage)")
    release = _release(image)
    folder = _store(image)
    config = folder / "config"
    return Kernel(folder / "bzImage", folder.name, release, config if config.exists() else None)


def inputs(space: Workspace, options: kconfig.Options) -> str:
    """A digest of all that goes into the image."""
    parts: list[str | bytes] = [space.base.name, kconfig.render(options)]
    parts.append(process.run("run the compiler", [space.arch.compiler, "--version"]))
    for name, file in sorted(space.changes.items()):
        if not name.startswith(("Documentation/", "tools/", "MAINTAINERS")):
            parts += [name, file.content if file else b""]
    return cache.key(*parts)


def configure(space: Workspace, required: kconfig.Options, extra: kconfig.Options) -> None:
    """Write .config, unless it already comes from these options and these Kconfig files."""
    wanted = kconfig.render(required | extra)
    kconfigs = [file.content for name, file in space.changes.items() if file and "Kconfig" in name]
    stamp, digest = space.output / "mglru.stamp", cache.key(wanted, *kconfigs).encode()
    if stamp.exists() and stamp.read_bytes() == digest:
        return
    stamp.unlink(missing_ok=True)
    cache.update(space.output / "mglru.config", wanted.encode())
    command = space.make(f"KCONFIG_ALLCONFIG={space.output}/mglru.config", "allnoconfig")
    with process.step("configuring the kernel"):
        process.run("configure the kernel", command)
    unmet = kconfig.unmet(required | extra, kconfig.read(space.output / ".config"))
    if unmet and not extra:
        raise Error(f"Kconfig does not accept: {' '.join(unmet)}")
    if unmet:
        # Turning an option off takes with it those of ours that depend on it.
        process.say(f"warning: Kconfig does not accept: {' '.join(unmet)}")
    cache.update(stamp, digest)


def require_optional_tools(space: Workspace) -> None:
    """Install what only some configurations need, and kbuild would miss only after the link."""
    if kconfig.read(space.output / ".config").get("BUILTIN_MODULE_RANGES") == "y":
        host.require({"gawk": "gawk"})


def _compile(space: Workspace) -> None:
    require_optional_tools(space)
    command = space.make("--keep-going", KCSAN_SCOPE, Path(space.arch.image).name)
    latest, diagnostics = "", []
    with (
        process.step(f"building Linux {space.base.version} in {space.output}", lambda: latest),
        subprocess.Popen(
            [*process.TIED_TO_PARENT, *command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as make,
    ):
        assert make.stdout
        for line in make.stdout:
            if re.match(r"  [A-Z][A-Z0-9_]+ +\S|Kernel: ", line):
                latest = " ".join(line.split())[:60]
            else:
                diagnostics.append(line)
                print(line, end="", file=sys.stderr, flush=True)
    if make.returncode:
        errors = [line for line in diagnostics if re.search(r"error\b|No space left", line)]
        raise process.failure("build the kernel", "".join(errors[:5] or diagnostics[-5:]))


def _store(image: Path, config: Path | None = None) -> Path:
    folder = cache.directory("kernels") / cache.sha256(image)[:16]
    with cache.locked(folder):
        if not folder.exists():
            with cache.creating(folder) as partial:
                shutil.copyfile(image, partial / (image.name if config else "bzImage"))
        if config:
            cache.update(folder / "config", config.read_bytes())
    return folder


def _store_engine(space: Workspace, folder: Path) -> None:
    patterns = [f"{ENGINE}/{folder}*.{end}" for folder in ("", "policy/") for end in ("o", "gcno")]
    for pattern in (*patterns, "mm/vmscan.gcno"):
        for path in space.output.glob(pattern):
            cache.update(folder / path.name, path.read_bytes())


def _release(image: Path) -> str:
    """Find the banner, which a bzImage repeats in its uncompressed header."""
    with image.open("rb") as file:
        match = re.search(rb"(\d+\.\d+\.\d+[!-~]*) \([!-~]+@[!-~]+\) ", file.read(1 << 26))
    if not match:
        raise Error(f"{image} is not a kernel image")
    return match[1].decode()
