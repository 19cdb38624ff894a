# SPDX-License-Identifier: GPL-2.0
"""The system suite: our package in a Debian installation, from `dpkg --install` to its purge."""
