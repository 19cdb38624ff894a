# SPDX-License-Identifier: GPL-2.0
"""One run of one case: what it may change on the machine, and what it reports."""

from __future__ import annotations

import os
import subprocess
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from harness import programs
from harness.cgroup import Cgroup
from harness.counters import read_text, write_text
from harness.model import MIB, OOM_KILLS, Case, Failure, Skip, WrongData

THP = "/sys/kernel/mm/transparent_hugepage"
ZSWAP = "/sys/module/zswap/parameters/enabled"
MCL_CURRENT, MCL_FUTURE, MCL_ONFAULT = 1, 2, 4
EXIT_WRONG_DATA = 3

PIPES: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


def comment(text: str) -> None:
    for line in text.splitlines():
        print(f"# {line}", flush=True)


def remove_folder(path: str) -> None:
    """Never through a mount, which a user's script may have made."""
    # With the table's own escapes.
    listed = "".join(f"\\{ord(char):03o}" if char in " \t\n\\" else char for char in path)
    with open("/proc/self/mounts", "rb") as mounts:
        if any((line.split()[1] + b"/").startswith(os.fsencode(listed + "/")) for line in mounts):
            comment(f"{path} is left in place, since something is mounted in it")
            return
    subprocess.run(["rm", "-rf", "--", path], check=True)


class Run:
    """Whatever is made or changed through a Run is undone when the case ends."""

    def __init__(self, case: Case, options: Namespace, cleanup: ExitStack) -> None:
        self.case = case
        self.options = options
        self.cleanup = cleanup
        self.reported: set[str] = set()
        self.problems: list[str] = []
        self._name = f"lru_gen_{os.getpid()}"
        self._dir: str | None = None

    def measure(self, name: str, value: float) -> None:
        if all(metric.name != name for metric in (*self.case.metrics, OOM_KILLS)):
            raise KeyError(f"{self.case.name} does not declare the metric {name}")
        self.reported.add(name)
        comment(f"measured: {name} {round(value, 6)}")

    def omit(self, name: str, reason: str) -> None:
        """Say why a metric that the case declares cannot be had on this machine."""
        self.reported.add(name)
        comment(f"not measured: {name}: {reason}")

    def version(self, tool: str, text: str) -> None:
        """Record the first line of text as the tool's version."""
        first_line = text.strip().partition("\n")[0]
        comment(f"version: {tool} {first_line}")

    def invalid(self, reason: str) -> None:
        """Fail the case, so that its figures are not used, but carry on."""
        self.problems.append(reason)
        comment(f"invalid: {reason}")

    @property
    def dir(self) -> str:
        """An empty folder on the test disk."""
        if self._dir is None:
            parent = self.options.dir or os.environ.get("LRU_GEN_TEST_DIR")
            if not parent:
                raise Skip("needs a folder on a disk: pass --dir or set LRU_GEN_TEST_DIR")
            path = os.path.join(os.path.realpath(parent), self._name)
            os.mkdir(path)
            self.cleanup.callback(remove_folder, path)
            self._dir = path
        return self._dir

    def set_knob(self, path: str, value: object) -> None:
        """Set a file in /proc/sys or /sys, which may read as "a [b] c"."""
        old = read_text(path).strip()
        if "[" in old:
            old = old[old.index("[") + 1 : old.index("]")]
        # Some knobs act on every write: zswap's sets up a pool.
        if old != str(value):
            write_text(path, value)
            self.cleanup.callback(write_text, path, old)

    def set_sysctl(self, name: str, value: object) -> None:
        self.set_knob("/proc/sys/" + name.replace(".", "/"), value)

    def set_thp(self, mode: str) -> None:
        if os.path.exists(THP):
            self.set_knob(f"{THP}/enabled", mode)
        elif mode != "never":
            raise Skip("the kernel has no transparent huge pages")

    def set_readahead(self, kib: int) -> None:
        """Set the test disk's readahead, for files that are opened from now on."""
        device = os.stat(self.dir).st_dev
        block = f"/sys/dev/block/{os.major(device)}:{os.minor(device)}"
        if not os.path.exists(block):
            raise Skip(f"{os.path.dirname(self.dir)} is not on a block device")
        if os.path.exists(f"{block}/partition"):
            block += "/.."
        self.set_knob(f"{block}/queue/read_ahead_kb", kib)

    def swap_page_by_page(self) -> None:
        """Make every swap-in one read of one page from the swap device."""
        self.set_sysctl("vm.page-cluster", 0)
        if os.path.exists(ZSWAP):
            self.set_knob(ZSWAP, "N")

    def drop_caches(self) -> None:
        os.sync()
        write_text("/proc/sys/vm/drop_caches", 3)

    def cgroup(
        self, name: str, limit_mib: int | None = None, *, parent: Cgroup | None = None
    ) -> Cgroup:
        """Make a child of the root cgroup or of parent, with limit_mib as its memory.max."""
        group = Cgroup(f"{(parent or self.root).path}/{self._name}_{name}")
        os.mkdir(group.path)
        self.cleanup.callback(group.destroy)
        if limit_mib is not None:
            group.write("memory.max", limit_mib * MIB)
        return group

    @property
    def root(self) -> Cgroup:
        if not hasattr(self, "_root"):
            self._root = Cgroup.root()
            self.enable_controller("memory")
        return self._root

    def enable_controller(self, name: str) -> None:
        if name not in self.root.read("cgroup.controllers").split():
            raise Skip(f"cgroup2 has no {name} controller")
        if name not in self.root.read("cgroup.subtree_control").split():
            self.root.write("cgroup.subtree_control", f"+{name}")
            self.cleanup.callback(self.root.write, "cgroup.subtree_control", f"-{name}")

    def spawn(
        self, argv: Sequence[object], cgroup: Cgroup | None = None, **popen: Any
    ) -> subprocess.Popen[str]:
        """Start a program, with any of Popen's keywords."""
        popen.setdefault("stdin", subprocess.DEVNULL)
        popen.setdefault("preexec_fn", cgroup.enter if cgroup else None)
        words = [str(word) for word in argv]
        process = subprocess.Popen(words, encoding="utf-8", errors="replace", **popen)
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)
        return process

    def call(self, argv: Sequence[object], cgroup: Cgroup | None = None, **popen: Any) -> str:
        """Run a program to its end and return its standard output."""
        return finish(self.spawn(argv, cgroup, **PIPES, **popen))

    def start(
        self, program: str, *arguments: object, cgroup: Cgroup | None = None, **popen: Any
    ) -> subprocess.Popen[str]:
        """Start one of our programs, to be driven by await_line() and resume()."""
        return self.spawn([programs.built(program), *arguments], cgroup, **PIPES, **popen)

    def inside(self, cgroup: Cgroup, work: Callable[[], object]) -> None:
        """Do work in a child of this process, which is cheaper than starting a program."""
        child = os.fork()
        if not child:
            status = 1
            try:
                cgroup.enter()
                work()
                status = 0
            except (Failure, OSError) as error:
                comment(f"error: {error}")
            finally:
                os._exit(status)
        if os.waitpid(child, 0)[1]:
            raise Failure(f"the work in {cgroup.path} did not finish")

    def pin_harness(self, *, future: bool = False, whole: bool = False) -> None:
        """Keep this process out of machine-wide reclaim and its counters.

        With whole, also read in now the code that it has not run yet.
        """
        import ctypes

        libc = ctypes.CDLL(None, use_errno=True)
        flags = MCL_CURRENT | (0 if whole else MCL_ONFAULT) | (MCL_FUTURE if future else 0)
        if libc.mlockall(flags):
            raise Failure(f"mlockall: {os.strerror(ctypes.get_errno())}")
        self.cleanup.callback(libc.munlockall)

    def squeeze(self, leave_mib: int) -> None:
        """Lock away all memory but leave_mib, for machine-wide pressure.

        Sizing the guest would not do: kernels differ in what they take for
        themselves, and a real machine has the size that it has.
        """
        self.pin_harness()
        self.drop_caches()
        await_line(self.start("lru_gen_balloon", leave_mib))


def finish(process: subprocess.Popen[str]) -> str:
    """Wait for a program to succeed, and return its standard output."""
    output, errors = process.communicate()
    status = process.returncode
    if status:
        assert isinstance(process.args, list)
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        details = (errors or output or "").strip()[-2000:]
        name = os.path.basename(process.args[0])
        if name.startswith("lru_gen_") and status == EXIT_WRONG_DATA:
            raise WrongData(details)
        raise Failure(f"{name} {how}\n{details}".strip())
    return output or ""


def await_line(process: subprocess.Popen[str]) -> str:
    """The next line from a program that is meant to keep running."""
    assert process.stdout
    line: str = process.stdout.readline()
    if not line:
        finish(process)
        raise Failure(f"{process.args!r} ended early")
    return line.strip()


def resume(process: subprocess.Popen[str]) -> str:
    """Let one of our programs go on from its pause, and wait for the next one."""
    assert process.stdin
    process.stdin.write("\n")
    process.stdin.flush()
    return await_line(process)
