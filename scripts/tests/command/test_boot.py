# SPDX-License-Identifier: GPL-2.0
"""boot, with real guests."""

import argparse
import os
import pty
import select
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from mglru import cache, guest
from mglru.boot import add_arguments
from mglru.machine import Machine


@pytest.fixture
def boot(mglru, real_kernel):
    def run(script, *arguments, **kwargs):
        small = ("--kernel", real_kernel.image, "--memory=256M", "--cpus=1", "--disk-size=64M")
        return mglru("boot", *small, *arguments, "--", "sh", "-c", *script, **kwargs)

    return run


def test_a_command_keeps_its_arguments_streams_and_status(boot, tmp_path):
    awkward = 'it\'s `a` $(b) "c"\n' + "x" * 5000
    script = 'printf %s "$0"; cat; cat /proc/swaps >swaps; echo to stderr >&2; exit 255'
    result = boot([script, awkward], "--rwdir", tmp_path, input="from stdin")
    assert (result.returncode, result.stdout) == (255, awkward + "from stdin")
    assert "to stderr" in result.stderr
    assert "mglru: error" not in result.stderr
    assert "/dev/zram0" in (tmp_path / "swaps").read_text()


def test_the_guest_is_the_machine_that_was_asked_for(real_kernel):
    machine = Machine(memory_mib=257, cpus=2, nodes=3, swap="disk", swap_mib=32, disk_mib=64)
    script = """
        cd /sys/devices/system/node; cat has_memory has_cpu /sys/fs/cgroup/cgroup.subtree_control
        ls -A "$LRU_GEN_TEST_DIR"; findmnt -no FSTYPE "$LRU_GEN_TEST_DIR"
        findmnt -no FSTYPE /sys/kernel/debug; swapon --show=NAME,SIZE --noheadings; echo "$GIVEN"
        stat -c %a /tmp /var/tmp /dev/shm
    """
    result = guest.run(real_kernel, machine, ["sh", "-c", script], env={"GIVEN": "a 'b'"})
    assert (result.failure, result.status) == (None, 0)
    expected = "0-2 0-1 cpuset io memory ext4 debugfs /dev/vdb 32M a 'b' 1777 1777 1777"
    assert result.output.split() == expected.split()


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo c >/proc/sysrq-trigger", "Kernel panic - not syncing: sysrq"),
        ("echo '<4>WARNING: planted' >/dev/kmsg", "the kernel reported: WARNING: planted"),
        ("echo o >/proc/sysrq-trigger; sleep 600", "ended without a verdict"),
    ],
    ids=["panic", "warning", "no-verdict"],
)
def test_trouble_fails_the_run_and_shows_the_console(boot, private_cache, script, message):
    result = boot([script])
    assert result.returncode == 1
    assert message in result.stderr
    assert "\n[  " in result.stderr
    assert "Linux version" in Path(result.stderr.split()[-1]).read_text()


def qemus(marker):
    listing = subprocess.run(["ps", "-eww", "-o", "args"], capture_output=True, text=True).stdout
    return [line for line in listing.splitlines() if line.startswith("qemu") and marker in line]


def test_a_hang_fails_the_run_and_leaves_no_guest(boot, private_cache):
    result = boot(["sleep 600"], "--timeout=3")
    assert result.returncode == 1
    assert "did not finish in time" in result.stderr
    assert not qemus(str(private_cache))
    assert not os.listdir(private_cache / "guests")


def test_the_shell_takes_commands_and_dies_with_the_command(real_kernel, private_cache):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "mglru", "boot", "--cpus=1", f"--kernel={real_kernel.image}"]
    env = {**os.environ, "PYTHONPATH": str(cache.REPOSITORY / "scripts/lib")}

    def expect(text, seen=b""):
        while text not in seen:
            assert select.select([ours], [], [], 300)[0], seen
            seen += os.read(ours, 4096)

    with subprocess.Popen(command, env=env, stdin=theirs, stdout=theirs, stderr=theirs) as shell:
        try:
            expect(b"# ")
            os.write(ours, b"echo $((6 * 7))$LRU_GEN_TEST_DIR\n")
            expect(b"42/run/mglru/disk")
            assert qemus(str(private_cache))
        finally:
            shell.kill()
    for _ in range(300):
        if qemus(str(private_cache)):
            time.sleep(0.1)
    assert not qemus(str(private_cache))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--memory=lots"], "'lots' is not a size"),
        (["--memory=1M"], "at least 96 MiB"),
        (["--memory=536870912"], "a plain number counts MiB"),
        (["--cpus=256"], "CPUs on this host"),
        (["--icount", "--accel=kvm"], "TCG to count instructions"),
        (["--append=a='b"], "--append: No closing quotation"),
        (["--rwdir=absent"], "absent is not a folder"),
        (["--kernel=/dev/null"], "not an x86 kernel image"),
        (["--kernel=/dev/null", "--stock"], "does not go with --stock"),
    ],
)
def test_bad_options_are_refused_before_any_build(mglru, private_cache, arguments, message):
    result = mglru("boot", *arguments, "--", "true", timeout=60)
    assert result.returncode in (1, 2)
    assert message in result.stderr
    assert not (private_cache / "builds").exists()


def test_sizes_are_read_as_people_write_them():
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    sizes = {"512": 512, "512m": 512, "512MB": 512, "2G": 2048, " 2GiB": 2048, "0": 0}
    assert {size: parser.parse_args(["--disk-size", size]).disk_size for size in sizes} == sizes


def test_a_folder_that_the_guest_would_cover_stays_visible(real_kernel, monkeypatch):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        monkeypatch.chdir(folder)
        Path("file").write_text("from the host")
        machine = Machine(disk_mib=0, kernel_args=("cgroup_disable=io",))
        result = guest.run(real_kernel, machine, ["cat", "file"])
    assert (result.status, result.output) == (0, "from the host")


def test_the_counted_clock_has_its_own_storage_in_memory_of_its_own(real_kernel):
    machine = Machine(128, swap="disk", swap_mib=32, disk_mib=96, icount=True, device="cloud")
    script = """
        findmnt -no SOURCE "$LRU_GEN_TEST_DIR"; swapon --show=NAME --noheadings
        cd /sys/kernel/config/nullb/files; cat completion_nsec mbps irqmode; echo $LRU_GEN_CLOCK
        awk '/^MemAvailable/ { print int($2 / 1024) }' /proc/meminfo
    """
    result = guest.run(real_kernel, machine, ["sh", "-c", script])
    *words, available_mib = result.output.split()
    assert words == ["/dev/files", "/dev/swap", "1000000", "238", "2", "counted"]
    assert 64 < int(available_mib) < 128
