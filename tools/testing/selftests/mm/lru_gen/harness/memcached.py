# SPDX-License-Identifier: GPL-2.0
"""A memcached server on this machine."""

import random
import socket
import subprocess
from collections.abc import Iterator

from harness import server
from harness.cgroup import Cgroup
from harness.jail import Jail
from harness.memtier import Memtier
from harness.model import Failure
from harness.run import Run

OBJECT_BYTES = 2000


def memtier(run: Run, jail: Jail, cgroup: Cgroup | None, objects: int) -> Memtier:
    return Memtier(run, jail, cgroup, "memcache_binary", objects, OBJECT_BYTES)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Server:
    """A fresh server that never evicts: the kernel alone decides what stays in memory.

    The program must be in the jail already.
    """

    def __init__(
        self,
        run: Run,
        jail: Jail,
        cgroup: Cgroup,
        *,
        threads: int,
        cache_mib: int,
        name: str = "memcached",
        tcp: bool = False,
        large_pages: bool = False,
    ) -> None:
        self.run = run
        self.name = name
        self.port = free_port() if tcp else None
        # Relative to the test folder, where the server and its clients run.
        self.socket_name = f"{name}.sock"
        listen = ["-l", "127.0.0.1", "-p", self.port] if tcp else ["-s", self.socket_name]
        # The crawler and the maintainer would touch cold objects on a timer.
        quiet = "no_lru_crawler,no_lru_maintainer"
        argv = ["memcached", "-u", "root", "-t", threads, "-m", cache_mib, "-M", "-o", quiet]
        if large_pages:
            argv.append("-L")
        self.process = jail.spawn([*argv, *listen], cgroup, stderr=subprocess.PIPE)
        address = ("127.0.0.1", self.port) if self.port else f"{run.dir}/{self.socket_name}"
        connection = server.connect(run, self.process, address)
        self._stream = run.cleanup.enter_context(connection.makefile("rwb"))

    def _ask(self, request: bytes) -> bytes:
        self._stream.write(request + b"\r\n")
        self._stream.flush()
        return self._line()

    def _line(self) -> bytes:
        line = self._stream.readline()
        if not line:
            raise Failure("memcached closed the connection")
        return line.rstrip()

    def stats(self) -> dict[str, str]:
        stats = {}
        line = self._ask(b"stats")
        while line != b"END":
            _, name, value = line.decode().split(maxsplit=2)
            stats[name] = value
            line = self._line()
        return stats

    def _seeded(self, count: int) -> Iterator[tuple[bytes, bytes]]:
        generator = random.Random(f"{self.name} {self.run.options.seed}")
        for number in range(count):
            yield b"seeded-%d" % number, generator.randbytes(OBJECT_BYTES)

    def store_seeded(self, count: int) -> None:
        """Store values that all differ, as a load generator's do not."""
        for key, value in self._seeded(count):
            reply = self._ask(b"set %s 0 0 %d\r\n%s" % (key, len(value), value))
            if reply != b"STORED":
                raise Failure(f"memcached refused a value: {reply!r}")

    def check_seeded(self, count: int) -> None:
        wrong = 0
        for key, value in self._seeded(count):
            header = self._ask(b"get " + key)
            if header == b"END":
                wrong += 1
                continue
            body = self._stream.read(int(header.split()[3]) + len(b"\r\nEND\r\n"))
            wrong += body != value + b"\r\nEND\r\n"
        if wrong:
            self.run.invalid(f"wrong data: {wrong} of {count} seeded values were lost or changed")

    def check_no_misses(self) -> None:
        misses = int(self.stats()["get_misses"])
        if misses:
            self.run.invalid(f"key misses: {misses}")
