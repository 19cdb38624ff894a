# SPDX-License-Identifier: GPL-2.0
"""Verified downloads: the kernel's tarball, from Debian or kernel.org, and guests' packages."""

import http.client
import lzma
import platform
import re
import shutil
import urllib.request
from collections.abc import Sequence
from pathlib import Path

from mglru import cache, process
from mglru.errors import Error

SERIES = "7.3"
DEBIAN_PACKAGE = f"linux-source-{SERIES}"
DEBIAN_CONFIGS = f"linux-config-{SERIES}"
DEBIAN_RELEASE = "trixie"
DEBIAN_SUITE = f"{DEBIAN_RELEASE}-backports"
DEBIAN_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
KERNEL_ORG = "https://cdn.kernel.org/pub/linux/kernel/v7.x"
TIMEOUT_S = 60


def tarball(folder: Path) -> Path:
    """Download the newest release of the series into an empty folder."""
    if platform.freedesktop_os_release()["ID"] == "debian":
        try:
            return from_debian(folder / "debian", debian_mirror(folder / "system"))
        except Error as error:
            # Backports keep only the newest series.
            process.say(f"warning: {str(error).rstrip()}\ntrying kernel.org instead")
    try:
        return from_kernel_org(folder, KERNEL_ORG)
    except Error as error:
        raise Error(f"{error}\nGive a Linux {SERIES}.y tarball or tree with --source") from error


def debian_mirror(scratch: Path) -> str:
    """The source whose release file is Debian's. Any vendor may call its suite `stable`."""
    if mirror := _listed_mirror(["apt-get"]):
        return mirror
    # A new machine or container has no release files yet.
    apt = _private_apt(scratch)
    process.capture([*apt, "update"])
    if mirror := _listed_mirror(apt):
        return mirror
    raise Error("apt's sources name no Debian mirror that answers")


def _listed_mirror(apt: list[str]) -> str | None:
    command = [*apt, "indextargets", "--format", "$(REPO_URI)"]
    # The security and debug archives have the same origin, and labels of their own.
    uris = process.run("read apt's sources", [*command, "Origin: Debian", "Label: Debian"])
    return next((uri for uri in uris.splitlines() if re.match(r"(?!cdrom:)[\w+]+:/", uri)), None)


def _private_apt(folder: Path, *settings: str) -> list[str]:
    """The command for an apt-get that keeps its state in `folder`."""
    (folder / "lists/partial").mkdir(parents=True)
    lines = [
        *settings,
        f'Dir::State::lists "{folder}/lists";',
        f'Dir::Cache "{folder}";',
        # The system's hooks would act on the system's own state.
        "#clear APT::Update::Pre-Invoke;",
        "#clear APT::Update::Post-Invoke;",
        "#clear APT::Update::Post-Invoke-Success;\n",
    ]
    (folder / "apt.conf").write_text("\n".join(lines))
    return ["apt-get", "-qq", "-c", str(folder / "apt.conf")]


def with_dependencies(folder: Path, architecture: str, packages: Sequence[str]) -> list[Path]:
    """Fetch packages from the system's own sources, as if for an empty system."""
    apt = _private_apt(
        folder,
        f'APT::Architecture "{architecture}";',
        "#clear APT::Architectures;",
        f'Dir::State::status "{folder}/status";',
        'Debug::NoLocking "true";',
    )
    (folder / "status").touch()
    (folder / "archives/partial").mkdir(parents=True)
    # A third party's source may lack the architecture, and is not needed.
    process.capture([*apt, "update"])
    install = ["install", "--download-only", "--no-install-recommends", *packages]
    process.run(f"download the packages for {architecture}", [*apt, *install])
    return sorted(folder.glob("archives/*.deb"))


def from_debian(folder: Path, mirror: str) -> Path:
    _unpack_backport(folder, mirror, DEBIAN_PACKAGE)
    return folder / f"usr/src/{DEBIAN_PACKAGE}.tar.xz"


def cloud_configuration(folder: Path, mirror: str) -> bytes:
    """The .config of Debian's kernel of this series for x86-64 virtual machines."""
    _unpack_backport(folder, mirror, DEBIAN_CONFIGS)
    path = folder / f"usr/src/{DEBIAN_CONFIGS}/config.amd64_none_cloud-amd64.xz"
    if not path.exists():
        raise Error(f"Debian's {DEBIAN_CONFIGS} has no {path.name}")
    return lzma.decompress(path.read_bytes())


def _unpack_backport(folder: Path, mirror: str, name: str) -> None:
    """Have apt fetch and verify the package, with a state folder of its own."""
    (folder / "parts").mkdir(parents=True)
    (folder / "sources.list").write_text(
        f"deb [signed-by={DEBIAN_KEYRING}] {mirror} {DEBIAN_SUITE} main\n"
    )
    apt = _private_apt(
        folder,
        f'Dir::Etc::sourcelist "{folder}/sources.list";',
        f'Dir::Etc::sourceparts "{folder}/parts";',
    )
    action = f"download {name} from {DEBIAN_SUITE}"
    with process.step(f"downloading {name}", lambda: _downloaded(folder)):
        process.run(action, [*apt, "--error-on=any", "update"])
        process.run(action, [*apt, "download", name], cwd=folder)
    (package,) = folder.glob("*.deb")
    process.run(f"unpack {package.name}", ["dpkg-deb", "--extract", package, folder])


def from_kernel_org(folder: Path, url: str) -> Path:
    """Fetch the newest tarball that the published checksums list, and check it."""
    checksums = _fetch(f"{url}/sha256sums.asc", folder).read_text(errors="replace")
    pattern = rf"^([0-9a-f]{{64}})  (linux-{re.escape(SERIES)}(?:\.(\d+))?\.tar\.xz)$"
    releases = re.findall(pattern, checksums, re.MULTILINE)
    if not releases:
        raise Error(f"{url}/sha256sums.asc lists no Linux {SERIES} tarball")
    checksum, name, _ = max(releases, key=lambda release: int(release[2] or 0))
    with process.step(f"downloading {name}", lambda: _downloaded(folder)):
        path = _fetch(f"{url}/{name}", folder)
    if cache.sha256(path) != checksum:
        raise Error(f"the download of {name} does not match its published checksum; try again")
    return path


def _fetch(url: str, folder: Path) -> Path:
    path = folder / url.rpartition("/")[2]
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_S) as response, path.open("wb") as file:
            shutil.copyfileobj(response, file)
    except (OSError, http.client.HTTPException) as error:
        raise Error(f"cannot download {url}: {error}") from error
    return path


def _downloaded(folder: Path) -> str:
    return f"{sum(path.stat().st_size for path in folder.glob('linux-*')) >> 20} MiB"
