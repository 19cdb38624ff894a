# SPDX-License-Identifier: GPL-2.0
"""The test command: its suites, and the running and reporting of them."""
