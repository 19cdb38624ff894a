# SPDX-License-Identifier: GPL-2.0
"""What the scenarios share.

An emulated guest pays for every import, so this package stays away from the
heavy parts of the standard library, dataclasses and logging among them.
"""
