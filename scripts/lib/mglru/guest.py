# SPDX-License-Identifier: GPL-2.0
"""Running a command, or a shell, in a guest under virtme-ng."""

import os
import shlex
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from mglru import cache, console, emulator, host, process
from mglru.devices import DEVICES
from mglru.errors import Error
from mglru.kernel import Kernel
from mglru.machine import Machine

__all__ = ["GuestResult", "Machine", "run", "shell", "stop_all"]

FILES = Path(__file__).with_name("guest_files")
DEFAULT_TIMEOUT_S = 900
KERNEL_ARGS = ("loglevel=7", "oops=panic", "panic=-1")
# Without a cache, each path lookup and read is a round trip to the host.
CACHED_ROOT = "rootflags=version=9p2000.L,trans=virtio,access=any,msize=524288,cache=loose"
MKFS = ["mkfs.ext4", "-q", "-b4096", "-m0", "-Elazy_itable_init=1,lazy_journal_init=1,nodiscard"]

# virtme-ng's init mounts a tmpfs on each of these.
COVERED = ("/dev/shm/", "/run/", "/var/cache/", "/var/log/", "/var/tmp/")
_running: set[subprocess.Popen[bytes]] = set()


@dataclass(frozen=True)
class GuestResult:
    # None if the guest ended, or was stopped, before the command did.
    status: int | None
    # The command's standard output and error, in the order written.
    output: str
    console: str
    warnings: tuple[str, ...]
    timed_out: bool
    emulated: bool = True

    @property
    def failure(self) -> str | None:
        """What went wrong with the guest itself. The command's exit status is not judged."""
        if self.emulated and console.stale_breakpoint(self.console):
            return (
                "the emulator is at fault, not the kernel: QEMU ran a breakpoint that was already "
                "gone (Oops: int3). Try again, or use one CPU or KVM"
            )
        if self.warnings:
            return f"the kernel reported: {self.warnings[0]}"
        if self.timed_out:
            return "the guest did not finish in time"
        if self.status is None:
            return "the guest ended without a verdict"
        return None

    def check(self) -> None:
        """Raise the failure, if any, with the console's account of it and the whole log saved."""
        if self.failure:
            log = cache.directory("logs") / f"console-{cache.key(self.console)}.log"
            log.write_text(self.console)
            details = console.excerpt(self.console) or process.tail(self.output)
            raise Error(f"{self.failure}\n{details}\nThe whole console log is in {log}")


def run(
    kernel: Kernel,
    machine: Machine,
    argv: Sequence[str | Path],
    *,
    timeout: float | None = DEFAULT_TIMEOUT_S,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    writable: Sequence[Path] = (),
    attach: bool = False,
) -> GuestResult:
    """Run a command as the guest's root. Threads may call this at once.

    The guest sees the host's files at their own paths, read-only except under `writable`, and
    dies with the calling thread. With `attach`, the command has our standard streams and its
    output is not collected.
    """
    piped_input = attach and not sys.stdin.isatty()
    command = shlex.join(["env", "--", *map(str, argv)])
    command += "" if piped_input else " </dev/null"
    command += "" if attach else " 2>&1"
    with private_folder() as folder, disks(machine) as drives:
        script = write_script(folder, machine, command, env or {}, cwd)
        options = [f"--script-sh=exec {shlex.quote(str(script))}", f"--kopt={CACHED_ROOT}"]
        qemu = [*drives, "-set", f"chardev.console.path={folder}/console"]
        virtme = _virtme(kernel, machine, folder, writable, options, qemu)
        output, timed_out = supervise(virtme, timeout, attach, piped_input)
        return result(folder, machine, output, timed_out)


def shell(kernel: Kernel, machine: Machine, *, writable: Sequence[Path] = ()) -> GuestResult:
    """Give the terminal to a root shell. The root is uncached, so edits on the host show."""
    with private_folder() as folder, disks(machine) as drives:
        script = write_script(folder, machine, "bash --norc -i", {"PS1": r"\h:\w\$ "}, None)
        qemu = [*drives, "-set", f"chardev.dmesg.path={folder}/console"]
        subprocess.run(_virtme(kernel, machine, folder, writable, [f"--shell={script}"], qemu))
        return result(folder, machine, "", timed_out=False)


def stop_all() -> None:
    """Stop the guests of every thread, so that an interrupted command need not wait for them."""
    for virtme in list(_running):
        virtme.terminate()


@contextmanager
def private_folder() -> Iterator[Path]:
    host.require(host.BOOT)
    with tempfile.TemporaryDirectory(dir=cache.directory("guests")) as folder:
        yield Path(folder)


@contextmanager
def disks(machine: Machine) -> Iterator[list[str]]:
    """Yield QEMU's options for the disks. They have no names, so none outlives this process."""
    formats = []
    if machine.disk_mib and not machine.device:
        formats.append((machine.disk_mib, MKFS))
    if machine.swap == "disk" and not machine.device:
        formats.append((machine.swap_mib, ["mkswap"]))
    with ExitStack() as stack:
        options = []
        for mib, command in formats:
            file = stack.enter_context(tempfile.TemporaryFile(dir=cache.directory("guests")))
            file.truncate(mib << 20)
            path = f"/proc/{os.getpid()}/fd/{file.fileno()}"
            process.run("format a guest's disk", [*command, path], env={"PATH": host.SYSTEM_PATH})
            # By default QEMU would pause the guest for good when the host's disk is full.
            drive = f"if=virtio,format=raw,cache=unsafe,werror=report,aio={emulator.disk_aio()}"
            options += ["-drive", f"file={path},{drive}"]
        yield options


def write_script(
    folder: Path, machine: Machine, command: str, env: Mapping[str, str], cwd: Path | None
) -> Path:
    variables = {"PATH": f"{host.guest_path()}:{FILES}/bin", **env}
    if machine.device:
        variables["LRU_GEN_CLOCK"] = "counted"
    lines = [
        "#!/bin/sh",
        (FILES / "prologue.sh").read_text(),
        *(f"export {shlex.quote(f'{name}={value}')}" for name, value in variables.items()),
        *(f"{{ {step}; }} >/dev/kmsg 2>&1 || exit" for step in _storage_steps(machine)),
        f"cd {shlex.quote(str(cwd or Path.cwd()))} && {command}",
        "report $?\n",
    ]
    cache.update(folder / "script", os.fsencode("\n".join(lines)), 0o755)
    return folder / "script"


def _storage_steps(machine: Machine) -> Iterator[str]:
    """Calls of the prologue's functions, which mount the disk and turn swap on."""
    disk, swap = "/dev/vda", "/dev/vdb" if machine.disk_mib else "/dev/vda"
    if machine.device:
        disk, swap = "/dev/files", "/dev/swap"
        speed = DEVICES[machine.device].null_blk_settings
        if machine.disk_mib:
            yield f"model_device files {machine.disk_mib} {speed} && {shlex.join(MKFS)} {disk}"
        if machine.swap == "disk":
            yield f"model_device swap {machine.swap_mib} {speed} && mkswap --quiet {swap}"
    swap = {"none": "none", "zram": "/dev/zram0", "disk": swap}[machine.swap]
    yield f"set_up {disk if machine.disk_mib else 'none'} {swap} {machine.swap_mib}"


def _virtme(
    kernel: Kernel,
    machine: Machine,
    folder: Path,
    writable: Sequence[Path],
    options: list[str],
    qemu: list[str],
) -> list[str]:
    """The command line. It names virtme-run, since vng would pass our paths through a shell."""
    # virtme-run forks QEMU and leaves it running when it is itself stopped.
    launcher = shlex.join([*process.TIED_TO_PARENT, emulator.PROGRAM])
    cache.update(folder / "qemu", f'#!/bin/sh\nexec {launcher} "$@"\n'.encode(), 0o755)
    for name in ("systemd-tmpfiles", "udevadm"):
        cache.update(folder / name, (FILES / name).read_bytes(), 0o755)
    shared = [path.resolve() for path in writable]
    needed = sorted({Path.cwd(), cache.REPOSITORY, folder.parents[1]} - {*shared})
    kernel_args = [f"PATH={folder}", *KERNEL_ARGS, *machine.clock_args(), *machine.kernel_args]
    return [
        *process.TIED_TO_PARENT,
        str(Path(sys.executable).with_name("virtme-run")),
        "--arch=x86_64",
        f"--kimg={kernel.image}",
        "--mods=none",
        "--name=mglru",
        "--force-9p",
        f"--qemu-bin={folder}/qemu",
        *(f"--overlay-rwdir={path}" for path in ("/etc", "/tmp")),
        *(f"--rodir={path}" for path in needed if str(path).startswith(COVERED)),
        *(f"--rwdir={path}" for path in shared),
        *machine.virtme_options(),
        *options,
        *(f"--kopt={argument}" for argument in kernel_args),
        "--qemu-opts",
        "-no-reboot",
        *machine.qemu_options(),
        *qemu,
    ]


def supervise(
    command: list[str], timeout: float | None, attach: bool = False, piped_input: bool = False
) -> tuple[str, bool]:
    """Return the output, and whether time ran out.

    QEMU reopens its standard streams through /proc, which would truncate a file and fails for
    a socket, so it gets pipes even when the output is only passed on.
    """
    output = bytearray()
    pipe = subprocess.PIPE
    with subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe) as virtme:
        assert virtme.stdin and virtme.stdout and virtme.stderr
        if piped_input:
            threading.Thread(target=_feed, args=(virtme.stdin,), daemon=True).start()
        pumps = [
            threading.Thread(
                target=_pump, args=(source, _writer(ours) if attach else output.extend)
            )
            for source, ours in ((virtme.stdout, 1), (virtme.stderr, 2))
        ]
        for pump in pumps:
            pump.start()
        try:
            _running.add(virtme)
            with suppress(subprocess.TimeoutExpired):
                virtme.wait(timeout)
        finally:
            _running.discard(virtme)
            timed_out = virtme.poll() is None
            virtme.terminate()
            for pump in pumps:
                pump.join()
    return output.decode(errors="replace"), timed_out


def _writer(descriptor: int) -> Callable[[bytes], None]:
    def write(data: bytes) -> None:
        # With the reader gone, keep draining so that the guest can finish.
        with suppress(BrokenPipeError):
            while data:
                data = data[os.write(descriptor, data) :]

    return write


def _pump(source: IO[bytes], sink: Callable[[bytes], None]) -> None:
    while data := source.read(1 << 16):
        sink(data)


def _feed(sink: IO[bytes]) -> None:
    with suppress(OSError, ValueError), sink:
        while data := os.read(0, 4096):
            sink.write(data)


def result(folder: Path, machine: Machine, output: str, timed_out: bool) -> GuestResult:
    path = folder / "console"
    log = path.read_text(errors="replace") if path.exists() else ""
    status, warnings = console.status(log), console.warnings(log)
    return GuestResult(status, output, log, warnings, timed_out, emulated=not machine.uses_kvm)
