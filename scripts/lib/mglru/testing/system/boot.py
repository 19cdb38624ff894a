# SPDX-License-Identifier: GPL-2.0
"""Booting a disk by its own boot loader, to run one command under its systemd."""

import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from mglru import cache, emulator, guest, host, process, standalone
from mglru.guest import GuestResult
from mglru.machine import Machine

FILES = guest.FILES / "system"
TIMEOUT_S = 3600
# Sparse, so it costs only what it holds.
PAYLOAD_MIB = 512


def run(
    disk: Path,
    machine: Machine,
    argv: Sequence[str],
    payload: Mapping[str, Path],
    qemu_options: Sequence[str] = (),
) -> GuestResult:
    """Run a command in /payload, which has our scripts and `payload`. The disk keeps its changes.

    The guest has no network device.
    """
    with guest.private_folder() as folder:
        qemu = [emulator.PROGRAM, "-nodefaults", "-display", "none", "-no-reboot"]
        qemu += [*standalone.hardware(machine), *qemu_options]
        qemu += ["-serial", f"file:{folder}/console", "-serial", f"file:{folder}/output"]
        for image in (disk, _payload_disk(folder, argv, payload)):
            name = str(image).replace(",", ",,")
            qemu += ["-drive", f"file={name},if=virtio,format=raw,cache=unsafe,werror=report"]
        (folder / "output").touch()
        complaints, timed_out = guest.supervise([*process.TIED_TO_PARENT, *qemu], TIMEOUT_S)
        output = (folder / "output").read_text(errors="replace")
        return guest.result(folder, machine, output or complaints, timed_out)


def copy(disk: Path, destination: Path) -> Path:
    process.run("copy the system's disk", ["cp", "--sparse=always", disk, destination])
    return destination


def _payload_disk(folder: Path, argv: Sequence[str], payload: Mapping[str, Path]) -> Path:
    tree, image = folder / "payload", folder / "payload.img"
    shutil.copytree(FILES, tree)
    for name, path in payload.items():
        process.run(f"copy {path}", ["cp", "--archive", path, tree / name])
    prologue = (guest.FILES / "prologue.sh").read_text()
    # The output is a terminal, but is read as text.
    script = f"{prologue}\nNO_COLOR=1 {shlex.join(argv)}\nreport $?\n"
    cache.update(tree / "script", script.encode())
    mkfs = ["mkfs.ext4", "-q", "-b4096", "-O^has_journal", "-Lpayload", f"-d{tree}", str(image)]
    process.run("make the payload", [*mkfs, f"{PAYLOAD_MIB}M"], env={"PATH": host.SYSTEM_PATH})
    return image
