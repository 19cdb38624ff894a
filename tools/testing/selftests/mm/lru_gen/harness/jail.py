# SPDX-License-Identifier: GPL-2.0
"""A root folder on the test disk, for programs that are to use no other storage.

Their text is then reclaimed and read again like their data. In a guest it
would otherwise come from the host, unseen by the counters and at no known cost.
"""

import ctypes
import os
import pwd
import re
import shutil
import stat
import subprocess
from collections.abc import Iterator, Sequence
from typing import Any

from harness.cgroup import Cgroup
from harness.model import Failure
from harness.run import PIPES, Run, finish

ALWAYS = ("/etc/ld.so.cache", "/etc/passwd", "/etc/group", "/etc/hosts", "/etc/localtime")
# The minor numbers of the memory devices.
DEVICES = {"null": 3, "zero": 5, "random": 8, "urandom": 9}
MS_BIND, MNT_DETACH = 0x1000, 2

libc = ctypes.CDLL(None, use_errno=True)


def files_in(path: str, but: str) -> Iterator[str]:
    yield path
    for folder, folders, files in os.walk(path):
        folders[:] = [name for name in folders if os.path.realpath(f"{folder}/{name}") != but]
        yield from (os.path.join(folder, name) for name in (*folders, *files))


def interpreters(program: str) -> list[str]:
    """What a script's first line names, as in "#!/usr/bin/env bash"."""
    with open(shutil.which(program) or program, "rb") as file:
        line = file.readline(256)
    words = os.fsdecode(line[2:]).split() if line.startswith(b"#!") else []
    return [word for word in words if shutil.which(word)]


def libraries_of(paths: list[str]) -> list[str]:
    linked = [p for p in paths if os.path.isfile(p) and (".so" in p or os.access(p, os.X_OK))]
    if not linked:
        return []
    # It fails on scripts and static programs, which need none.
    report = subprocess.run(["ldd", *linked], capture_output=True, text=True).stdout
    return re.findall(r"(/.*) \(0x", report)


def mirror(path: str, root: str) -> str:
    """Copy path to the same place under root, with every link on the way. Returns its real path."""
    parent, name = os.path.split(path.rstrip("/"))
    if not name:
        return "/"
    parent = mirror(parent, root)
    real = os.path.normpath(os.path.join(parent, name))
    copy = root + real
    missing = not os.path.lexists(copy)
    if os.path.islink(real):
        if missing:
            os.symlink(os.readlink(real), copy)
        return mirror(os.path.join(parent, os.readlink(real)), root)
    if missing and os.path.isdir(real):
        os.mkdir(copy)
        os.chmod(copy, 0o755)
    elif missing and os.path.isfile(real):
        shutil.copy(real, copy)
    return real


class Jail:
    """run.dir has the same path inside. A jail is no security boundary."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.root = f"{run.dir}/jail"
        os.mkdir(self.root)
        self._mount(run.dir, run.dir, "none", MS_BIND)
        self._mount("proc", "/proc", "proc")
        self._mount("sysfs", "/sys", "sysfs")
        self._mount("tmpfs", "/dev", "tmpfs")
        for name, minor in DEVICES.items():
            os.mknod(f"{self.root}/dev/{name}", stat.S_IFCHR, os.makedev(1, minor))
            os.chmod(f"{self.root}/dev/{name}", 0o666)
        os.symlink("/proc/self/fd", f"{self.root}/dev/fd")
        for number, name in enumerate(("stdin", "stdout", "stderr")):
            os.symlink(f"fd/{number}", f"{self.root}/dev/{name}")
        for shared in ("/dev/shm", "/tmp"):
            os.makedirs(self.root + shared, exist_ok=True)
            os.chmod(self.root + shared, 0o1777)
        self.bring_data(*ALWAYS)

    def _mount(self, source: str, inside: str, kind: str, flags: int = 0) -> None:
        target = os.fsencode(self.root + inside)
        os.makedirs(target, exist_ok=True)
        if libc.mount(os.fsencode(source), target, kind.encode(), ctypes.c_ulong(flags), None):
            raise Failure(f"cannot mount {inside} in a jail: {os.strerror(ctypes.get_errno())}")
        self._run.cleanup.callback(libc.umount2, target, MNT_DETACH)

    def bring(self, *names: str) -> None:
        """Copy in programs on PATH, files and folders, with the libraries that they link to."""
        paths = [os.path.abspath(shutil.which(name) or name) for name in names]
        files = [file for path in paths for file in files_in(path, but=self._run.dir)]
        self.bring_data(*paths, *libraries_of(files))

    def bring_data(self, *paths: str) -> None:
        """Copy in whichever of these files and folders exist."""
        for path in dict.fromkeys(paths):
            for file in filter(os.path.exists, files_in(path, but=self._run.dir)):
                mirror(file, self.root)

    def spawn(
        self,
        argv: Sequence[object],
        cgroup: Cgroup | None = None,
        *,
        user: str | None = None,
        cwd: str | None = None,
        **popen: Any,
    ) -> subprocess.Popen[str]:
        """As Run.spawn(), but the program starts in run.dir by default."""
        account = pwd.getpwnam(user) if user else None

        def enter() -> None:
            if cgroup:
                cgroup.enter()
            os.chroot(self.root)
            os.chdir(cwd or self._run.dir)
            if account:
                os.setgroups([])
                os.setgid(account.pw_gid)
                os.setuid(account.pw_uid)

        return self._run.spawn(argv, preexec_fn=enter, **popen)

    def call(self, argv: Sequence[object], cgroup: Cgroup | None = None, **options: Any) -> str:
        return finish(self.spawn(argv, cgroup, **PIPES, **options))
