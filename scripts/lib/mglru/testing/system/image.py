# SPDX-License-Identifier: GPL-2.0
"""A disk with Debian on it: GRUB, Debian's own kernel and its initramfs, and systemd."""

from pathlib import Path

from mglru import cache, download, guest, host, process
from mglru.errors import Error
from mglru.machine import Machine
from mglru.testing.system import boot

TOOLS = {"mmdebstrap": "mmdebstrap", "fakeroot": "fakeroot", "sfdisk": "fdisk"}
PACKAGES = (
    *("btrfs-progs", "busybox", "dbus", "e2fsprogs", "grub-pc", "initramfs-tools"),
    *("linux-image-cloud-amd64", "procps", "python3", "systemd-container", "systemd-oomd"),
    *("systemd-sysv", "udev", "xfsprogs", "zstd"),
)
KERNEL_ARGS = (
    *("console=ttyS0", *guest.KERNEL_ARGS, "zswap.enabled=1"),
    # Slow to emulate, and they leave reclaim as it is.
    "mitigations=off",
    # Only the kernel may write to the console, whose lines are read as a log.
    *("systemd.show_status=no", "systemd.getty_auto=no", "systemd.mask=getty.target"),
    # A busy host must not make a unit fail.
    *("systemd.default_device_timeout_sec=900", "systemd.default_timeout_start_sec=900"),
    "systemd.service_watchdogs=no",
)
ROOT_MIB = 2048
OTHER_MIB = 512
# The root, and then swap, XFS and btrfs, which set_up.sh formats.
PARTITIONS = f"1MiB,{ROOT_MIB}MiB,L,*\n,{OTHER_MIB}MiB,S\n,{OTHER_MIB}MiB,L\n,{OTHER_MIB}MiB,L\n"
SERVICE = "payload.service"


def debian(machine: Machine) -> Path:
    """The disk, which must not be written to."""
    arguments = " ".join([*KERNEL_ARGS, *machine.clock_args()])
    archive = _root_archive()
    scripts = [(boot.FILES / name).read_bytes() for name in (SERVICE, "set_up.sh")]
    name = cache.key(archive.parent.name, arguments, PARTITIONS, *scripts)
    folder = cache.directory("systems") / f"disk-{name}"
    with cache.locked(folder):
        if not folder.exists():
            with cache.creating(folder) as partial, process.step("making Debian's disk"):
                _make(partial / "disk.img", archive, machine, arguments)
    return folder / "disk.img"


def _root_archive() -> Path:
    folder = cache.directory("systems") / f"{download.DEBIAN_RELEASE}-{cache.key(*PACKAGES)}"
    with cache.locked(folder):
        if not folder.exists():
            host.require(TOOLS)
            with cache.creating(folder) as partial, process.step("installing Debian"):
                with cache.scratch(partial / "apt") as scratch:
                    mirror = download.debian_mirror(scratch)
                command = ["mmdebstrap", "--variant=apt", f"--keyring={download.DEBIAN_KEYRING}"]
                command += [f"--include={','.join(PACKAGES)}", download.DEBIAN_RELEASE]
                process.run("install Debian", [*command, partial / "root.tar", mirror])
    return folder / "root.tar"


def _make(disk: Path, archive: Path, machine: Machine, arguments: str) -> None:
    host.require(TOOLS, host.BOOT)
    with cache.scratch(disk) as scratch:
        root, owners = scratch / "root", scratch / "owners"
        root.mkdir()
        owners.touch()
        as_root = ["fakeroot", "-i", str(owners), "-s", str(owners), "--"]
        process.run("unpack Debian", [*as_root, "tar", "-xf", archive, "-C", root])
        _add_payload_service(root)

        with disk.open("wb") as file:
            file.truncate((1 + ROOT_MIB + 3 * OTHER_MIB) << 20)
        (scratch / "partitions").write_text(PARTITIONS)
        sfdisk = ["sh", "-c", 'sfdisk --quiet "$0" <"$1"', str(disk), str(scratch / "partitions")]
        mkfs = ["mkfs.ext4", "-q", "-b4096", "-Lroot", f"-Eoffset={1 << 20}", f"-d{root}"]
        env = {"PATH": host.SYSTEM_PATH}
        process.run("partition the disk", sfdisk, env=env)
        process.run("fill the disk", [*as_root, *mkfs, disk, f"{ROOT_MIB}M"], env=env)

        # grub-install needs the disk as a device, which on the host would take root.
        direct = ["-kernel", str(root / "vmlinuz"), "-initrd", str(root / "initrd.img")]
        direct += ["-append", f"root=LABEL=root {arguments}"]
        outcome = boot.run(disk, machine, ["sh", "set_up.sh", arguments], {}, direct)
    outcome.check()
    if outcome.status:
        raise Error(f"cannot set up Debian's disk:\n{process.tail(outcome.output)}")


def _add_payload_service(root: Path) -> None:
    units = root / "etc/systemd/system"
    cache.update(units / SERVICE, (boot.FILES / SERVICE).read_bytes())
    (units / "multi-user.target.wants" / SERVICE).symlink_to(f"../{SERVICE}")
    (root / "etc/fstab").write_text(
        "LABEL=root / ext4 defaults 0 1\nLABEL=payload /payload ext4 ro 0 0\n"
    )
