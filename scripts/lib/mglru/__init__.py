# SPDX-License-Identifier: GPL-2.0
"""The host side of scripts/mglru. It may import the scenarios' modules, but they never this."""

import sys
from pathlib import Path

SCENARIOS = Path(__file__).resolve().parents[3] / "tools/testing/selftests/mm/lru_gen"
sys.path.append(str(SCENARIOS))
