# SPDX-License-Identifier: GPL-2.0
"""Judging what state.py and containers.py saw in the guest."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from mglru import process
from mglru.errors import Error
from mglru.testing.results import Result

Facts = Mapping[str, Any]

FILE_SYSTEMS = ("overlay", "xfs", "btrfs")
# The two counters are batched, and are not read at the same instant.
TOLERANCE = 0.1


def facts(output: str, title: str) -> Facts:
    match = re.search(rf"^{title}: (\{{.*\}})$", output, re.MULTILINE)
    if not match:
        raise Error(f"the guest did not report its {title}:\n{process.tail(output)}")
    return dict(json.loads(match[1]))


def _check(name: str, holds: object, evidence: object) -> Result:
    return Result(name, "passed" if holds else "failed", json.dumps(evidence))


def _pick(seen: Facts, *names: str) -> Facts:
    return {name: seen[name] for name in names}


def installed(state: Facts, release: str) -> Iterator[Result]:
    yield _check("dpkg has installed the package", state["package"] == "installed", state)
    for command, file in (("linux", "vmlinuz"), ("initrd", "initrd.img")):
        path = f"/boot/{file}-{release}"
        listed = any(line.split()[:2] == [command, path] for line in state["grub"])
        evidence = _pick(state, "files", "grub")
        yield _check(f"{file} is in GRUB's menu", listed and path in state["files"], evidence)


def _booted(state: Facts, kernel: str) -> Iterator[Result]:
    by_grub = f"BOOT_IMAGE=/boot/vmlinuz-{state['release']}" in state["arguments"]
    yield _check(
        f"GRUB booted {kernel} with an initramfs",
        by_grub and state["initramfs"],
        _pick(state, "release", "arguments", "initramfs"),
    )
    yield _check(
        f"no unit failed on {kernel}",
        state["systemd"] == "running",
        _pick(state, "systemd", "failed_units"),
    )


def runs_ours(state: Facts, release: str) -> Iterator[Result]:
    yield from _booted(state, "our kernel")
    yield _check(
        "the engine is ours, and on",
        state["release"] == release and state["policy"] == "respite" and _is_on(state["enabled"]),
        _pick(state, "release", "policy", "enabled"),
    )


def purged(state: Facts, release: str) -> Iterator[Result]:
    yield from _booted(state, "Debian's kernel")
    yield _check(
        "Debian's kernel runs",
        state["release"] != release and state["policy"] is None,
        _pick(state, "release", "policy"),
    )
    forgotten = state["package"] in ("", "not-installed")
    yield _check("dpkg has forgotten the package", forgotten, state["package"])
    yield _check("no file of ours is left", not state["files"], state["files"])
    yield _check("no GRUB entry of ours is left", not state["grub"], state["grub"])


def containers(seen: Facts) -> Iterator[Result]:
    for name in FILE_SYSTEMS:
        yield from _container(name, seen[name])
    yield from _switch(seen["switch"])
    yield from _oomd(seen["oomd"], seen["thrash"])


def _container(name: str, seen: Facts) -> Iterator[Result]:
    anon, file = seen["evicted_anon"], seen["evicted_file"]
    ours = anon and file and anon + file >= (1 - TOLERANCE) * seen["pgsteal"]
    yield _check(f"{name}: the container's root is on it", seen["file_system"] == name, seen)
    yield _check(f"{name}: the data checks out", _survived(seen), seen)
    yield _check(f"{name}: our engine evicted anon and file pages", ours, seen)
    yield _check(f"{name}: zswap stored and loaded pages", seen["zswpout"] and seen["zswpin"], seen)


def _switch(seen: Facts) -> Iterator[Result]:
    yield _check("switch: the data checks out", _survived(seen), seen)
    for value, name in (("n", "the classic LRU"), ("y", "ours")):
        # The first phase follows no switch.
        phases = [phase for phase in seen["phases"][1:] if phase["written"] == value]
        took_over = phases and all(map(_took_effect, phases))
        yield _check(f"switch: {name} took over under load", took_over, seen["phases"])


def _took_effect(phase: Facts) -> bool:
    on = phase["written"] == "y"
    if not (phase["loaded"] and phase["pgsteal"] and _is_on(phase["enabled"]) == on):
        return False
    share: float = phase["evicted"] / phase["pgsteal"]
    return share >= 1 - TOLERANCE if on else share <= TOLERANCE


def _oomd(oomd: Facts, thrash: Facts) -> Iterator[Result]:
    watching = oomd["state"] == "active" and "/machine.slice" in oomd["watched"]
    yield _check("oomd: it is active, and watches the containers", watching, oomd)
    killed = [match[1] for line in oomd["log"] if (match := re.match(r"Killed (/\S+)", line))]
    # It kills leaves, and nspawn makes some below its unit.
    victims = [path for path in killed if f"{path}/".startswith(f"{thrash['cgroup']}/")]
    evidence = {"log": oomd["log"], **thrash}
    by_oomd = victims and thrash["status"] and not thrash["oom_kill"]
    reclaimed = thrash["evicted_anon"] + thrash["evicted_file"]
    yield _check("oomd: it killed the container that thrashed", by_oomd and reclaimed, evidence)
    spared = killed == victims and thrash["bystander"] == "active"
    yield _check("oomd: it killed nothing else", spared, evidence)


def _survived(seen: Facts) -> bool:
    # A churner does not notice if a child that checks data is killed.
    return not (seen["status"] or seen["oom_kill"])


def _is_on(enabled: str | None) -> bool:
    return bool(int(enabled or "0", 0) & 1)
