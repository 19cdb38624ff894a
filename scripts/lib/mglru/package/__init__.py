# SPDX-License-Identifier: GPL-2.0
"""The release: patches for people who build their own kernel, and a .deb for those who do not."""
