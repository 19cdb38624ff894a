# SPDX-License-Identifier: GPL-2.0
"""Taking upstream's multi-gen LRU out of a tree.

The code is found by its #ifdefs, by anchors and by function names rather than by a patch, so a
stable release that changes it does not break the patchset. It does change the removed text,
which is compared with what the patchset was last checked against.
"""

import re
from collections.abc import Callable
from pathlib import Path

from mglru import cache, process
from mglru.errors import Error

SYMBOLS = ("CONFIG_LRU_GEN", "CONFIG_LRU_GEN_ENABLED", "CONFIG_LRU_GEN_WALKS_MMU")

# The files with conditional code, and the functions that each defines for a kernel without the
# feature. These go too, so that a hook which the patches forget fails to compile.
STUBS = {
    "include/linux/memcontrol.h": ("mem_cgroup_calculate_protection_path",),
    "include/linux/mm_inline.h": (
        "folio_migrate_refs",
        "lru_gen_add_folio",
        "lru_gen_del_folio",
        "lru_gen_enabled",
        "lru_gen_in_fault",
        "lru_gen_switching",
    ),
    "include/linux/mm_types.h": (
        "lru_gen_add_mm",
        "lru_gen_del_mm",
        "lru_gen_init_mm",
        "lru_gen_migrate_mm",
        "lru_gen_use_mm",
    ),
    "include/linux/mmzone.h": (
        "lru_gen_exit_memcg",
        "lru_gen_init_lruvec",
        "lru_gen_init_memcg",
        "lru_gen_init_pgdat",
        "lru_gen_look_around",
        "lru_gen_offline_memcg",
        "lru_gen_online_memcg",
        "lru_gen_release_memcg",
        "lru_gen_reparent_memcg",
        "lru_gen_soft_reclaim",
        "max_lru_gen_memcg",
        "recheck_lru_gen_max_memcg",
    ),
    "include/linux/sched.h": (),
    "include/linux/swap.h": (),
    "kernel/bounds.c": (),
    "mm/folio.c": ("lru_gen_clear_refs", "lru_gen_inc_refs"),
    "mm/memcontrol.c": ("mem_cgroup_lru_gen_attach",),
    "mm/memory.c": ("lru_gen_enter_fault", "lru_gen_exit_fault"),
    "mm/vmscan.c": (
        "lru_gen_age_node",
        "lru_gen_set_refs",
        "lru_gen_shrink_lruvec",
        "lru_gen_shrink_node",
    ),
    "mm/workingset.c": ("lru_gen_eviction", "lru_gen_refault", "lru_gen_test_recent"),
}

# What no #ifdef covers. In mmzone.h, the bounds guard and the two masks lie between the ranges.
RANGES = (
    ("mm/Kconfig", r"^# multi-gen LRU \{\n(?:.*\n)*?# \}\n"),
    (
        "include/linux/mmzone.h",
        r"^/\*\n(?: \*(?!/).*\n)+ \*/\n#define MIN_NR_GENS\b(?:.*\n)+?"
        r"(?=#ifndef __GENERATING_BOUNDS_H\n)",
    ),
    ("include/linux/mmzone.h", r"^/\*\n(?: \*(?!/).*\n)+ \*/\n#define LRU_REFS_FLAGS\b.*\n"),
)

DOCUMENTS = (
    "Documentation/admin-guide/mm/multigen_lru.rst",
    "Documentation/mm/multigen_lru.rst",
)

FILES = (*STUBS, "mm/Kconfig", *DOCUMENTS)

# For each file, a digest of the lines removed from the release named here.
CHECKED_VERSION = "7.3.8"
CHECKED_DIGESTS = {
    "include/linux/memcontrol.h": "84c5ff03b00d6a4f",
    "include/linux/mm_inline.h": "a15deee62752d8d8",
    "include/linux/mm_types.h": "2a13cacc185c5080",
    "include/linux/mmzone.h": "5329b65e86da01d4",
    "include/linux/sched.h": "c26afb81d439d35f",
    "include/linux/swap.h": "c1e537c9e0227dbc",
    "kernel/bounds.c": "8fa1ce50ecfc4acb",
    "mm/folio.c": "1d4bfce11b9cccc1",
    "mm/memcontrol.c": "dc1e173ac0e2a71b",
    "mm/memory.c": "643c24c467ec3f81",
    "mm/vmscan.c": "09088e9c2dc31b33",
    "mm/workingset.c": "96adf671bc53f5ac",
    "mm/Kconfig": "fdf1a19dc69f996f",
}


# Is told a file's name and what does not fit in it. If it returns, the removal carries on.
OnMisfit = Callable[[str, str], None]


def _refuse(_name: str, problem: str) -> None:
    raise Error(problem)


def remove_implementation(tree: Path, on_misfit: OnMisfit = _refuse) -> dict[str, str]:
    """Remove the feature, as if it were configured off. Return a digest of each file's loss."""
    # -x2 fails on errors alone, -c prints what would go, and -B leaves no doubled blank line.
    unifdef = ["unifdef", "-x2", *(f"-U{symbol}" for symbol in SYMBOLS)]
    removed = {}
    for name in STUBS:
        removed[name] = process.run(f"read {name}", [*unifdef, "-c", name], cwd=tree)
        process.run(f"strip {name}", [*unifdef, "-B", "-m", name], cwd=tree)
    for name, pattern in RANGES:
        text = _cut(tree, name, pattern, "upstream's definitions", on_misfit)
        removed[name] = removed.get(name, "") + text
    for name in DOCUMENTS:
        (tree / name).unlink()
    return {name: cache.key(text) for name, text in removed.items()}


def remove_stubs(tree: Path, on_misfit: OnMisfit = _refuse) -> None:
    for name, functions in STUBS.items():
        for function in functions:
            head = rf"^static (?:inline\n)?[^(\n]*\b{function}\([^)]*\)"
            body = r"(?: \{\}\n|\n\{\n(?:.*\n)*?\}\n)"
            _cut(tree, name, head + body, f"the stub of {function}()", on_misfit)


def _cut(tree: Path, name: str, pattern: str, what: str, on_misfit: OnMisfit) -> str:
    text = (tree / name).read_text(encoding="utf-8")
    matches = list(re.finditer(pattern, text, re.MULTILINE))
    if len(matches) != 1:
        on_misfit(name, f"{name} does not fit: expected {what} once, found {len(matches)}")
        return ""
    before, after = text[: matches[0].start()], text[matches[0].end() :]
    if before.endswith("\n\n"):
        after = after.lstrip("\n")
    (tree / name).write_text(before + after, encoding="utf-8")
    return matches[0][0]


def drifted(digests: dict[str, str]) -> list[str]:
    """The files in which upstream changed the removed code: the fix may apply to ours too."""
    return [f"{name} (now {new})" for name, new in digests.items() if new != CHECKED_DIGESTS[name]]
