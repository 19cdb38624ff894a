# SPDX-License-Identifier: GPL-2.0
"""The release: patches for people who build their own kernel, and packages for the others."""
