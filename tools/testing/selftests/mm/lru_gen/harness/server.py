# SPDX-License-Identifier: GPL-2.0
"""Reaching a server that has just been started."""

import socket
import subprocess
import time

from harness.model import Failure
from harness.run import Run, finish

START_TIMEOUT_S = 120


def connect(
    run: Run, server: subprocess.Popen[str], address: str | tuple[str, int]
) -> socket.socket:
    """The address is a socket's path, or a host and a port."""
    deadline = time.monotonic() + START_TIMEOUT_S
    while server.poll() is None and time.monotonic() < deadline:
        client = socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET)
        if client.connect_ex(address) == 0:
            return run.cleanup.enter_context(client)
        client.close()
        time.sleep(0.1)
    server.kill()
    finish(server)
    raise Failure(f"{server.args!r} did not start")
