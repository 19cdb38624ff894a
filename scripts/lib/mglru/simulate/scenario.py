# SPDX-License-Identifier: GPL-2.0
"""The replay scenario's own modules, which belong to the kernel's tree and not to this package."""

import sys

from mglru.programs import SCENARIOS

sys.path.append(str(SCENARIOS))

from harness import cli, model, options, replayer
from scenarios import replay

__all__ = ["cli", "model", "options", "replay", "replayer"]
