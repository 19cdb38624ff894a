# SPDX-License-Identifier: GPL-2.0
"""Loads that check their own data, and everything that could disturb them, all at once."""
