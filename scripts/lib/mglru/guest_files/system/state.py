# SPDX-License-Identifier: GPL-2.0
"""state.py RELEASE: print what is running, and what the disk holds of that kernel."""

import json
import os
import subprocess
import sys
from pathlib import Path


def output(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout.strip()


def knob(name: str) -> str | None:
    path = Path("/sys/kernel/mm/lru_gen") / name
    return path.read_text().strip() if path.exists() else None


def main(release: str) -> None:
    named = ("-name", f"*{release}*", "-o", "-lname", f"*{release}*")
    menu = Path("/boot/grub/grub.cfg").read_text().splitlines()
    state = {
        "systemd": output("systemctl", "is-system-running", "--wait"),
        "failed_units": output("systemctl", "--failed", "--no-legend", "--plain").splitlines(),
        "release": os.uname().release,
        "arguments": Path("/proc/cmdline").read_text().split(),
        "initramfs": Path("/run/initramfs").is_dir(),
        "enabled": knob("enabled"),
        "policy": knob("policy"),
        "package": output("dpkg-query", "-Wf${db:Status-Status}", f"linux-image-{release}"),
        "files": output("find", "/", "-xdev", *named).splitlines(),
        "grub": [" ".join(line.split()) for line in menu if release in line],
    }
    print("state:", json.dumps(state))


if __name__ == "__main__":
    main(sys.argv[1])
