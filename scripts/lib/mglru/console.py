# SPDX-License-Identifier: GPL-2.0
"""Reading a guest's console log."""

import re

# An OOM kill and an injected fault also print a call trace, but neither is a kernel bug.
# KCSAN may find races in the base too, so the tests judge its reports by themselves.
_TROUBLE = re.compile(
    r"^\[[ \d.]+\] (?:\[[^]]*\] )?("
    r"(?:WARNING:|BUG:(?! KCSAN:)|kmemleak: \d+ new suspected|Oops|kernel BUG|Kernel panic"
    r"|UBSAN:|watchdog: BUG:|Internal error:|kmemleak: .* detector disabled"
    r"|INFO: task .* blocked|rcu: INFO: .* stall|list_(?:add|del) (?:corruption|double add)"
    r").*)",
    re.MULTILINE,
)

# Taints that show a bug even if a test has silenced the console: see tainted-kernels.rst.
_TAINTS = {5: "a bad page", 7: "an oops", 9: "a warning", 14: "a soft lockup"}

# Printed by prologue.sh once the command has ended.
_VERDICT = re.compile(r"^\[[ \d.]+\] mglru: exit status (\d+), taint (\d+)$", re.MULTILINE)


def status(log: str) -> int | None:
    """The command's exit status, if the guest lived to report it."""
    match = _VERDICT.search(log)
    return int(match[1]) if match else None


def warnings(log: str) -> tuple[str, ...]:
    """The first line of each panic, oops, warning and stall."""
    lines = _TROUBLE.findall(log)
    if not lines and (match := _VERDICT.search(log)):
        lines = taints(int(match[2]))
    return tuple(lines)


def taints(mask: int) -> list[str]:
    return [f"tainted by {why}" for bit, why in _TAINTS.items() if mask >> bit & 1]


def stale_breakpoint(log: str) -> bool:
    """Whether the first trouble is QEMU running a breakpoint that is no longer in memory."""
    trouble = _TROUBLE.search(log)
    if not trouble or not trouble[1].startswith("Oops: int3"):
        return False
    trapped = re.search(r"Code: .* (\w\w) <\w\w>", log[trouble.end() :])
    return bool(trapped and trapped[1] != "cc")


def excerpt(log: str, lines: int = 80) -> str:
    """The part that explains a failure: from just before the first trouble, or else the end."""
    match = _TROUBLE.search(log)
    start = max(log.count("\n", 0, match.start()) - 10, 0) if match else -lines
    return "\n".join(log.splitlines()[start:][:lines])
