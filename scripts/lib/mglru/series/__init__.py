# SPDX-License-Identifier: GPL-2.0
"""The patchset as a series of patches, made from the repository's files and scripts/series/."""
