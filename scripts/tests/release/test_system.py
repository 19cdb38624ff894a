# SPDX-License-Identifier: GPL-2.0
"""The system suite, as far as it goes without a build: its configuration and its verdicts."""

import argparse
import copy

import pytest

from mglru import kconfig
from mglru.errors import Error
from mglru.package import configuration
from mglru.testing import command
from mglru.testing.system import release, suite, verdicts
from mglru.testing.tap import Parser

OURS = "7.3.8-mglru"
DEBIANS = "6.12.1-cloud-amd64"
PURGED = {
    "systemd": "running",
    "failed_units": [],
    "release": DEBIANS,
    "arguments": [f"BOOT_IMAGE=/boot/vmlinuz-{DEBIANS}", "ro"],
    "initramfs": True,
    "enabled": "0x0007",
    "policy": None,
    "package": "",
    "files": [],
    "grub": [],
}
INSTALLED = PURGED | {
    "package": "installed",
    "files": [f"/boot/vmlinuz-{OURS}", f"/boot/initrd.img-{OURS}"],
    "grub": [f"linux /boot/vmlinuz-{OURS} ro", f"initrd /boot/initrd.img-{OURS}"],
}
RUNNING = INSTALLED | {
    "release": OURS,
    "arguments": [f"BOOT_IMAGE=/boot/vmlinuz-{OURS}"],
    "policy": "respite",
}
COUNTS = {"status": 0, "oom_kill": 0, "pgsteal": 1000, "zswpout": 300, "zswpin": 200}
COUNTS |= {"evicted_anon": 300, "evicted_file": 690}
ON = {"written": "y", "enabled": "0x0007", "evicted": 990, "pgsteal": 1000, "loaded": True}
OFF = ON | {"written": "n", "enabled": "0x0000", "evicted": 0}
THRASH = "/machine.slice/machine-thrash.slice/thrash.service"
KILL = f"Killed {THRASH}/payload due to memory pressure"
CONTAINERS = {
    **{name: COUNTS | {"file_system": name} for name in verdicts.FILE_SYSTEMS},
    "switch": COUNTS | {"phases": [{**phase} for phase in (ON, OFF, ON, OFF, ON)]},
    "thrash": COUNTS | {"status": 1, "cgroup": THRASH, "bystander": "active"},
    "oomd": {"state": "active", "watched": ["/machine.slice"], "log": ["Started.", KILL]},
}


def failures(results):
    results = list(results)
    assert results
    return [result.name for result in results if result.status != "passed"]


def test_a_sound_system_passes():
    assert not failures(verdicts.installed(INSTALLED, OURS))
    assert not failures(verdicts.runs_ours(RUNNING, OURS))
    assert not failures(verdicts.containers(CONTAINERS))
    assert not failures(verdicts.purged(PURGED, OURS))


@pytest.mark.parametrize(
    ("verdict", "state", "failure"),
    [
        (verdicts.installed, INSTALLED | {"package": "half-configured"}, "dpkg has installed"),
        (verdicts.installed, INSTALLED | {"grub": INSTALLED["grub"][:1]}, "initrd.img is in"),
        (verdicts.installed, INSTALLED | {"files": INSTALLED["files"][1:]}, "vmlinuz is in"),
        (verdicts.runs_ours, INSTALLED, "the engine is ours"),
        (verdicts.runs_ours, RUNNING | {"policy": None}, "the engine is ours"),
        (verdicts.runs_ours, RUNNING | {"enabled": "0x0006"}, "the engine is ours"),
        (verdicts.runs_ours, RUNNING | {"arguments": ["ro"]}, "GRUB booted"),
        (verdicts.runs_ours, RUNNING | {"initramfs": False}, "GRUB booted"),
        (verdicts.runs_ours, RUNNING | {"systemd": "degraded"}, "no unit failed"),
        (verdicts.purged, PURGED | {"policy": "respite"}, "Debian's kernel runs"),
        (verdicts.purged, PURGED | {"package": "config-files"}, "dpkg has forgotten"),
        (verdicts.purged, PURGED | {"files": [f"/usr/lib/modules/{OURS}"]}, "no file"),
        (verdicts.purged, PURGED | {"grub": INSTALLED["grub"]}, "no GRUB entry"),
    ],
)
def test_a_flaw_in_the_system_fails_its_own_test(verdict, state, failure):
    (name,) = failures(verdict(state, OURS))
    assert name.startswith(failure)


@pytest.mark.parametrize(
    ("path", "change", "failure"),
    [
        (["xfs"], {"file_system": "ext4"}, "xfs: the container's root"),
        (["xfs"], {"status": 1}, "xfs: the data"),
        (["btrfs"], {"oom_kill": 1}, "btrfs: the data"),
        (["btrfs"], {"pgsteal": 0, "evicted_anon": 0, "evicted_file": 0}, "btrfs: our engine"),
        (["overlay"], {"pgsteal": 300, "evicted_file": 0}, "overlay: our engine"),
        (["overlay"], {"pgsteal": 2000}, "overlay: our engine"),
        (["overlay"], {"zswpout": 0}, "overlay: zswap"),
        (["switch"], {"status": 1}, "switch: the data"),
        (["switch", "phases", 1], {"evicted": 900}, "switch: the classic"),
        (["switch", "phases", 1], {"pgsteal": 0}, "switch: the classic"),
        (["switch", "phases", 3], {"enabled": "0x0007"}, "switch: the classic"),
        (["switch", "phases", 2], {"evicted": 0}, "switch: ours"),
        (["switch", "phases", 4], {"loaded": False}, "switch: ours"),
        (["oomd"], {"state": "inactive"}, "oomd: it is active"),
        (["oomd"], {"watched": []}, "oomd: it is active"),
        (["oomd"], {"log": []}, "oomd: it killed the container"),
        (["thrash"], {"oom_kill": 1}, "oomd: it killed the container"),
        (["thrash"], {"evicted_anon": 0, "evicted_file": 0}, "oomd: it killed the container"),
        (["thrash"], {"bystander": "failed"}, "oomd: it killed nothing else"),
        (["oomd"], {"log": [KILL, f"Killed {THRASH}2 due to"]}, "oomd: it killed nothing else"),
    ],
)
def test_a_flaw_in_a_container_fails_its_own_test(path, change, failure):
    seen = part = copy.deepcopy(CONTAINERS)
    for step in path:
        part = part[step]
    part |= change
    (name,) = failures(verdicts.containers(seen))
    assert name.startswith(failure)


def test_a_guest_that_reports_nothing_is_an_error():
    assert verdicts.facts('noise\nstate: {"a": 1}\n', "state") == {"a": 1}
    with pytest.raises(Error, match=r"(?s)did not report its state.*Traceback"):
        verdicts.facts("Traceback\n", "state")


def test_each_installed_kselftest_gets_a_result(real_base):
    inner = "running ./lru_gen_a\nTAP version 13\n1..2\nok 1 good\nnot ok 2 bad\n[FAIL]"
    lines = ["TAP version 13", "1..1", "# TAP version 13"]
    lines += [*(f"# # {line}" for line in inner.splitlines()), "# not ok 1 lru_gen_a", "not ok 1"]
    results = Parser(real_base.tree).parse_vmtests(suite.without_prefixes("\n".join(lines)))
    assert [(result.name, result.status) for result in results] == [
        ("lru_gen_a: good", "passed"),
        ("lru_gen_a: bad", "failed"),
    ]


def test_trimming_keeps_debians_choices_and_only_the_modules_that_are_named(tmp_path):
    path = tmp_path / "config"
    path.write_text("CONFIG_KSM=y\nCONFIG_HZ=250\nCONFIG_NFS_FS=m\nCONFIG_XFS_FS=m\nCONFIG_XEN=y\n")
    path.write_text(release.trimmed(path))
    options = kconfig.read(path)
    kept = [options[name] for name in ("KSM", "HZ", "NFS_FS", "XFS_FS", "XEN")]
    assert kept == ["y", "250", "n", "m", "n"]
    assert configuration.read(path).whole


@pytest.mark.parametrize("options", [[], ["--debug"], ["--sanitizer=kasan"], ["--kernel=image"]])
def test_it_runs_only_when_named(options):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    assert "system" in command.SUITES
    assert "system" not in command._default_suites(parser.parse_args(options))


@pytest.mark.parametrize("option", ["--debug", "--sanitizer=kasan", "--kernel=a", "--config=a"])
def test_it_refuses_another_kernel(mglru, capfd, monkeypatch, option):
    monkeypatch.setitem(command.SUITES, "system", lambda _: pytest.fail("the suite was started"))
    assert mglru("test", "system", option) == 1
    assert "builds its kernel from Debian's configuration" in capfd.readouterr().err
