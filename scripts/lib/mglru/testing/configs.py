# SPDX-License-Identifier: GPL-2.0
"""Compiling what we touch at W=1, with both compilers and with each large option off."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from mglru import cache, host, kconfig, process
from mglru.errors import Error
from mglru.source import ENGINE
from mglru.testing.context import Context
from mglru.testing.jobs import ALONE, Job
from mglru.testing.results import Result

_OFF = ("LRU_GEN", "MEMCG", "SWAP", "NUMA", "SMP", "TRANSPARENT_HUGEPAGE", "DEBUG_FS")
VARIANTS: dict[str, kconfig.Options] = {
    "as tested": {},
    **{f"{option}=n": {option: "n"} for option in _OFF},
    # Only an expert is asked about these.
    "SYSFS=n": {"EXPERT": "y", "SYSFS": "n"},
    "BLOCK=n": {"EXPERT": "y", "BLOCK": "n"},
    "PREEMPT_RT": {"EXPERT": "y", "PREEMPT_RT": "y"},
}
# The kernel needs LLVM 17 or later, which Debian 12 has only under such a name.
LLVM = "19"
CLANG = {f"clang-{LLVM}": f"clang-{LLVM}", f"ld.lld-{LLVM}": f"lld-{LLVM}"}
CLANG |= {f"llvm-nm-{LLVM}": f"llvm-{LLVM}"}
COMPILERS = {"gcc": (), "clang": (f"LLVM=-{LLVM}", f"CC=ccache clang-{LLVM}")}


def configs(context: Context) -> Iterator[Job]:
    host.require(CLANG)
    for compiler in COMPILERS:
        for variant in VARIANTS:
            name = f"{compiler} {variant}"
            yield Job("configs", name, partial(_compile, context, name, compiler, variant), ALONE)


def _compile(context: Context, name: str, compiler: str, variant: str) -> list[Result]:
    args = context.args
    options = kconfig.ours("x86_64", stock=False, debug=args.debug)
    options |= (kconfig.read(args.config) if args.config else {}) | VARIANTS[variant]
    with context.workspace() as space:
        # Beside the kernel's own output, which stays as it is.
        output = space.output.with_name(f"{space.output.name}-{compiler}")
        make = partial(space.make, f"O={output.name}", *COMPILERS[compiler])
        cache.update(output / "wanted", kconfig.render(options).encode())
        process.run(
            "configure the kernel", make(f"KCONFIG_ALLCONFIG={output}/wanted", "allnoconfig")
        )
        actual = kconfig.read(output / ".config")
        if unmet := kconfig.unmet(VARIANTS[variant], actual):
            raise Error(f"Kconfig does not accept: {' '.join(unmet)}")

        # An object that is up to date would not repeat its warnings.
        for stale in output.glob("[fkm]*/**/*.o"):
            stale.unlink()
        targets = _targets(list(space.changes), actual)
        log = process.run("compile the patchset", make("W=1", "-s", *targets))
        return [verdict(name, log, unresolved(output))]


def _targets(changed: list[str], options: kconfig.Options) -> list[str]:
    """The engine, and each file that we edit and that this configuration builds."""
    optional = {"mm/memcontrol": "MEMCG", "mm/memcontrol-v1": "MEMCG_V1", "mm/migrate": "MIGRATION"}
    stems = [
        name.removesuffix(".c") for name in changed if re.fullmatch(r"(fs|kernel|mm)/.*\.c", name)
    ]
    objects = [
        f"{stem}.o"
        for stem in stems
        if not stem.startswith(ENGINE)
        and stem != "kernel/bounds"
        and options.get(optional.get(stem, "MMU")) == "y"
    ]
    return objects + [f"{ENGINE}/"] * (options.get("LRU_GEN") == "y")


def unresolved(output: Path) -> set[str]:
    """What a link would miss of ours."""
    symbols = process.run("list the symbols", ["nm", *map(str, output.glob("[fkm]*/**/*.o"))])
    found = re.findall(r" (\w) (\w*lru_gen\w*)$", symbols, re.MULTILINE)
    return {name for _, name in found} - {name for kind, name in found if kind != "U"}


def verdict(name: str, log: str, missing: set[str]) -> Result:
    faults = [log] if re.search(r"(?im)^.*(lru_gen.*warning:|warning:.*lru_gen)", log) else []
    faults += [f"{symbol} is used but not defined" for symbol in sorted(missing)]
    return Result(name, "failed" if faults else "passed", "\n".join(faults))
