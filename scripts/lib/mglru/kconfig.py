# SPDX-License-Identifier: GPL-2.0
"""The kernel's configuration: merging fragments, and checking that Kconfig honoured them."""

import re
from collections.abc import Sequence
from pathlib import Path

from mglru import cache
from mglru.errors import Error

FRAGMENTS = cache.REPOSITORY / "scripts/config"
SANITIZERS = ("kasan", "kcsan", "kmemleak")

# By name, without CONFIG_. An option that is off has the value "n".
Options = dict[str, str]


def read(path: Path) -> Options:
    options = {}
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if match := re.fullmatch(r"CONFIG_(\w+)=(.*)", line):
            options[match[1]] = match[2]
        elif match := re.fullmatch(r"# CONFIG_(\w+) is not set", line):
            options[match[1]] = "n"
        elif line and not line.startswith("#"):
            raise Error(f"{path}:{number}: expected CONFIG_NAME=VALUE or a comment")
    return options


def render(options: Options) -> str:
    return "".join(f"CONFIG_{name}={value}\n" for name, value in options.items())


def has_room_for(options: Options, cpus: int) -> bool:
    return cpus <= int(options.get("NR_CPUS", 1))


def many(cpus: int) -> bool:
    """Whether a guest with these CPUs needs a flavour of its own."""
    return not has_room_for(read(FRAGMENTS / "base.config"), cpus)


def ours(
    arch: str, *, stock: bool, debug: bool, sanitizers: Sequence[str] = (), cpus: int = 1
) -> Options:
    """The options of the guest kernel. A sanitizer builds on the debug flavour."""
    if {"kasan", "kcsan"} <= {*sanitizers}:
        raise Error("a kernel cannot have both kasan and kcsan")
    debug |= bool(sanitizers)
    wanted = {
        "base": True,
        arch: True,
        "many-cpus": many(cpus),
        "debug": debug,
        "x86_64-debug": debug and arch == "x86_64",
        "patched": not stock,
        "patched-debug": debug and not stock,
        "sanitizer": bool(sanitizers),
        **{name: name in sanitizers for name in SANITIZERS},
    }
    options: Options = {}
    for name in filter(wanted.get, wanted):
        options |= read(FRAGMENTS / f"{name}.config")
    return options


def unmet(wanted: Options, actual: Options) -> list[str]:
    """The wanted settings that Kconfig dropped, as it does silently for an unmet dependency."""
    return [
        f"CONFIG_{name}={value}" for name, value in wanted.items() if actual.get(name, "n") != value
    ]
