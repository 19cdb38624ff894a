# SPDX-License-Identifier: GPL-2.0
"""The distribution's packages: finding what is missing, and installing it."""

import glob
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping

from mglru.errors import Error
from mglru.process import say

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

# Each table maps a program, or a pattern of absolute paths, to the Debian package that has it.
UNPACK = {"tar": "tar", "xz": "xz-utils", "rsync": "rsync"}
PATCH = {"patch": "patch", "unifdef": "unifdef"}
COMPILE = {"gcc": "gcc", "make": "make", "/usr/include/stdio.h": "libc6-dev"}
BUILD = COMPILE | {
    "bc": "bc",
    "bison": "bison",
    "ccache": "ccache",
    "flex": "flex",
    "lz4": "lz4",
    "perl": "perl",
    "/usr/include/gelf.h": "libelf-dev",
    "/usr/include/openssl/opensslv.h": "libssl-dev",
}
BOOT = {
    "file": "file",
    "ip": "iproute2",
    "mkfs.ext4": "e2fsprogs",
    "qemu-system-x86_64": "qemu-system-x86",
    "udevadm": "udev",
}
LINT = {"perl": "perl", "shellcheck": "shellcheck", "sparse": "sparse"}
WORKLOADS = {"fio": "fio", "memcached": "memcached", "memcaslap": "libmemcached-tools"}
# Another of our commands, or a new machine's first upgrade, may be installing.
DPKG_LOCK_WAIT_S = 600


def cpus() -> int:
    return len(os.sched_getaffinity(0))


def guest_path() -> str:
    """The system's programs come first: a version manager's shims take seconds under emulation."""
    return f"{SYSTEM_PATH}:{os.environ.get('PATH', '')}"


def which(program: str) -> str | None:
    """Find a program, also in the sbin folders that a user's PATH lacks."""
    return shutil.which(program, path=guest_path())


def require(*tables: Mapping[str, str]) -> None:
    """Install the packages of whatever is missing."""
    missing = {
        package
        for table in tables
        for name, package in table.items()
        if not (glob.glob(name) if name.startswith("/") else which(name))
    }
    if missing:
        install(sorted(missing))


def install(packages: list[str]) -> None:
    names = " ".join(packages)
    sudo = ["sudo"] if os.geteuid() else []
    if not all(which(program) for program in (*sudo, "apt-get")):
        raise Error(f"install these Debian packages, or their equivalents, as root: {names}")
    say(f"installing{' with sudo' if sudo else ''}: {names}")
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q"]
    apt += ["-o", f"DPkg::Lock::Timeout={DPKG_LOCK_WAIT_S}"]
    # One unreachable third-party source fails the update, yet need not stop the install.
    subprocess.run([*apt, "update"], stdout=sys.stderr)
    command = [*apt, "install", "-y", "--no-install-recommends", *packages]
    if subprocess.run(command, stdout=sys.stderr).returncode:
        raise Error(f"apt-get could not install: {names}")
