# SPDX-License-Identifier: GPL-2.0
"""Run containers under a memory limit, and print what the kernel and systemd-oomd counted."""

import hashlib
import json
import random
import re
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

from harness import listing
from harness.cgroup import Cgroup

ENABLED = Path("/sys/kernel/mm/lru_gen/enabled")
LIMIT_MIB = 32
BLOB_MIB = 40
# Reclaimed under each LRU before the next switch: four times the limit.
PHASE_PAGES = 4 * LIMIT_MIB << 8
# Only so that a run ends if systemd-oomd never acts.
OOMD_PATIENCE_S = 600
IMAGE = Path("/srv/image")


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def make_image() -> None:
    for folder in ("usr/bin", "data"):
        (IMAGE / folder).mkdir(parents=True)
    for program in ("/usr/bin/busybox", "churner"):
        shutil.copy(program, IMAGE / "usr/bin")
        run("cp", "--parents", "--dereference", *re.findall(r"/\S+", run("ldd", program)), IMAGE)
    for applet in ("md5sum", "sh", "touch"):
        (IMAGE / "usr/bin" / applet).symlink_to("busybox")
    shutil.copy("load.sh", IMAGE)
    blob = random.Random(1).randbytes(BLOB_MIB << 20)
    (IMAGE / "data/blob").write_bytes(blob)
    (IMAGE / "data/blob.md5").write_text(f"{hashlib.md5(blob).hexdigest()}  blob\n")


def overlay(name: str) -> Path:
    root, upper, work = (Path("/srv", name, part) for part in ("root", "upper", "work"))
    for folder in (root, upper, work):
        folder.mkdir(parents=True)
    run("mount", "-toverlay", f"-olowerdir={IMAGE},upperdir={upper},workdir={work}", name, root)
    return root


def copy_on(mount: str) -> Path:
    run("cp", "--archive", IMAGE, f"/srv/{mount}/root")
    return Path("/srv", mount, "root")


class Container:
    """It has a slice to itself, which keeps its counts when it has ended."""

    def __init__(self, name: str, root: Path) -> None:
        self.root = root
        self.slice = f"machine-{name}.slice"
        self.cgroup = f"/machine.slice/{self.slice}"
        self.unit = f"{name}.service"
        run("systemctl", "start", self.slice)

    def start(self) -> None:
        # Its files must be charged to it, and not to whoever wrote them.
        run("sync")
        Path("/proc/sys/vm/drop_caches").write_text("1")
        command = ["systemd-run", "--quiet", "--wait", "--pipe", f"--unit={self.unit}"]
        command += [f"--slice={self.slice}", "-pDelegate=yes", f"-pMemoryMax={LIMIT_MIB}M"]
        command += ["systemd-nspawn", "--quiet", "--keep-unit", "--register=no", "--console=pipe"]
        command += [f"--directory={self.root}", f"--machine={self.unit}", "sh", "/load.sh"]
        self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL)

    def end_after_this_round(self) -> None:
        (self.root / "data/stop").touch()

    def counters(self) -> Counter[str]:
        cgroup = Cgroup(f"/sys/fs/cgroup{self.cgroup}")
        rows = cgroup.stat() | cgroup.stat("memory.events")
        return Counter({name: rows[name] for name in ("pgsteal", "zswpout", "zswpin", "oom_kill")})

    def evictions(self) -> Counter[str]:
        """The engine's own count, which only it advances."""
        counts = Counter(evicted_anon=0, evicted_file=0)
        for lruvec, (name, *values) in listing.rows(listing.LRU_GEN_FULL):
            if name == "evicted" and lruvec.path.startswith(self.cgroup):
                counts.update(evicted_anon=int(values[0]), evicted_file=int(values[1]))
        return counts

    def outcome(self) -> dict[str, object]:
        return {
            "status": self.process.wait(),
            "file_system": run("findmnt", "-no", "FSTYPE", "--target", self.root),
            **self.counters(),
            **self.evictions(),
        }


def one_round(name: str, root: Path) -> dict[str, object]:
    container = Container(name, root)
    container.end_after_this_round()
    container.start()
    return container.outcome()


def switch_under_load() -> dict[str, object]:
    container = Container("switch", overlay("switch"))
    container.start()
    phases = []
    for value in "ynyny":
        ENABLED.write_text(value)
        before, evicted = container.counters()["pgsteal"], container.evictions().total()
        stolen = 0
        while stolen < PHASE_PAGES and container.process.poll() is None:
            time.sleep(0.5)
            stolen = container.counters()["pgsteal"] - before
        phases.append(
            {
                "written": value,
                "enabled": ENABLED.read_text().strip(),
                "evicted": container.evictions().total() - evicted,
                "pgsteal": stolen,
                "loaded": container.process.poll() is None,
            }
        )
    container.end_after_this_round()
    return {"phases": phases, **container.outcome()}


def thrash_until_killed() -> dict[str, object]:
    container = Container("thrash", overlay("thrash"))
    policy = ["=kill", "Limit=2%", "DurationSec=2s"]
    settings = [f"ManagedOOMMemoryPressure{setting}" for setting in policy]
    run("systemctl", "set-property", "--runtime", container.slice, *settings)
    run("systemd-run", "--quiet", "--unit=bystander", f"--slice={container.slice}", "sleep", "inf")
    container.start()
    try:
        container.process.wait(OOMD_PATIENCE_S)
    except subprocess.TimeoutExpired:
        container.end_after_this_round()
    outcome = container.outcome()
    run("journalctl", "--sync")
    return {
        "cgroup": f"{container.cgroup}/{container.unit}",
        "bystander": active_state("bystander"),
        **outcome,
    }


def active_state(unit: str) -> str:
    return run("systemctl", "show", "--value", "--property=ActiveState", unit)


def main() -> None:
    make_image()
    # A limit on pressure would make the outcome depend on the host's speed, so only the container
    # that is meant to be killed has one.
    run("systemctl", "start", "machine.slice")
    run("systemctl", "set-property", "--runtime", "machine.slice", "ManagedOOMSwap=kill")
    seen = {
        "overlay": one_round("overlay", overlay("overlay")),
        "xfs": one_round("xfs", copy_on("xfs")),
        "btrfs": one_round("btrfs", copy_on("btrfs")),
        "switch": switch_under_load(),
        "thrash": thrash_until_killed(),
        "oomd": {
            "state": active_state("systemd-oomd"),
            "watched": re.findall(r"Path: (\S+)", run("oomctl")),
            "log": run("journalctl", "--boot", "--unit=systemd-oomd", "--output=cat").splitlines(),
        },
    }
    print("containers:", json.dumps(seen))


if __name__ == "__main__":
    main()
