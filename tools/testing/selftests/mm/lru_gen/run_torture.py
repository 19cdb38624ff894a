#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Torture reclaim on this machine and print KTAP. See --help."""

import sys

from torture.cli import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
