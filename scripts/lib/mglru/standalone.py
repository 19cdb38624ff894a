# SPDX-License-Identifier: GPL-2.0
"""Running a command in a guest whose root is a disk of its own, and not the host's files.

Another architecture cannot run the host's programs. And 9p does not survive the torture: a
process that is killed, or out of memory, leaves QEMU with a file ID that the guest then reuses.
"""

import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from mglru import cache, guest, host, process
from mglru.arch import NATIVE, Arch
from mglru.guest import GuestResult
from mglru.kernel import Kernel
from mglru.machine import Machine

ROOT_MIB = 1024


def run(
    kernel: Kernel,
    machine: Machine,
    argv: Sequence[str | Path],
    *,
    root: Path,
    copied: Sequence[Path],
    timeout: float,
    env: Mapping[str, str],
    cwd: Path,
) -> GuestResult:
    """As guest.run(), but the guest sees only `root`, and the `copied` folders at their paths."""
    arch = kernel.arch
    host.require({arch.qemu: arch.qemu_package})
    with guest.private_folder() as folder, guest.disks(machine) as disks:
        script = guest.write_script(folder, machine, shlex.join(map(str, argv)), env, cwd)
        image = _make_image(folder, root, copied, script)
        # The root is the last disk.
        arguments = [f"root=/dev/vd{'abc'[disks.count('-drive')]}", "rw", "init=/init"]
        arguments += [f"console={arch.console}", *guest.KERNEL_ARGS, *machine.kernel_args]
        if arch.is_x86:
            arguments += machine.clock_args()
        qemu = [arch.qemu, "-nodefaults", "-display", "none", "-no-reboot"]
        qemu += [*hardware(machine, arch), "-kernel", str(kernel.image)]
        qemu += ["-append", " ".join(arguments), "-serial", f"file:{folder}/console"]
        qemu += [*disks, "-drive", f"file={image},if=virtio,format=raw,cache=unsafe"]
        qemu += ["-chardev", "stdio,id=output", "-device", "virtio-serial-pci"]
        qemu += ["-device", "virtconsole,chardev=output"]
        output, timed_out = guest.supervise([*process.TIED_TO_PARENT, *qemu], timeout)
        return guest.result(folder, machine, output.replace("\r\n", "\n"), timed_out)


def _make_image(folder: Path, root: Path, copied: Sequence[Path], script: Path) -> Path:
    tree, image = folder / "root", folder / "root.img"
    process.run("copy the guest's root", ["cp", "--archive", "--link", root, tree])
    for path in copied:
        shutil.copytree(path, tree / path.relative_to("/"), dirs_exist_ok=True)
    shutil.copy(script, tree / "script")
    cache.update(tree / "init", b"#!/bin/sh\n" + (guest.FILES / "init.sh").read_bytes(), 0o755)
    mkfs = ["mkfs.ext4", "-q", "-b4096", "-O^has_journal", "-d", str(tree), str(image)]
    process.run("make the guest's root", [*mkfs, f"{ROOT_MIB}M"], env={"PATH": host.SYSTEM_PATH})
    return image


def hardware(machine: Machine, arch: Arch = NATIVE) -> list[str]:
    """QEMU's options for the CPUs and the memory, where virtme-ng does not make them."""
    options = ["-m", f"{machine.memory_mib}M", "-smp", machine.topology]
    if not arch.is_x86:
        # Pointer authentication and vectors are slow to emulate, and reclaim uses neither.
        options += ["-machine", "virt", "-cpu", "max,pauth=off,sve=off"]
    elif machine.uses_kvm:
        options += ["-accel", "kvm", "-cpu", "host"]
    else:
        options += machine.qemu_options()
    for node, (mib, cpus) in enumerate(machine.numa_nodes()):
        options += ["-object", f"memory-backend-ram,id=node{node},size={mib}M"]
        options += ["-numa", f"node,memdev=node{node}{cpus}"]
    return options
