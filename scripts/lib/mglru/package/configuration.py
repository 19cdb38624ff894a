# SPDX-License-Identifier: GPL-2.0
"""The configuration of the packaged kernel: ours, ours with changes, or the user's own."""

import re
from dataclasses import dataclass
from pathlib import Path

from mglru import kconfig, process

SUFFIX = "-mglru"
# A distribution's configuration names files of its own source package in these.
_KEY_FILES = ("MODULE_SIG_KEY", "SYSTEM_TRUSTED_KEYS", "SYSTEM_REVOCATION_KEYS")


@dataclass(frozen=True)
class Configuration:
    options: kconfig.Options
    # Whether it takes the place of ours, or goes on top.
    whole: bool = False


def read(path: Path | None) -> Configuration:
    if not path:
        return Configuration({})
    options = kconfig.read(path)
    whole = bool(re.search(rb"(?m)^# Linux/\S+ .*Kernel Configuration\s*$", path.read_bytes()))
    # Without the suffix, the package would replace an unpatched kernel of the same release.
    if whole or "LOCALVERSION" in options:
        own = options.get("LOCALVERSION", "").strip('"').removesuffix(SUFFIX)
        options["LOCALVERSION"] = f'"{own}{SUFFIX}"'
    if whole:
        options |= {"LRU_GEN": "y", "LRU_GEN_ENABLED": "y"}
        for name in _KEY_FILES:
            if options.get(name, "").startswith('"debian/'):
                process.say(f"warning: leaving out CONFIG_{name}={options.pop(name)}")
    return Configuration(options, whole)
