# SPDX-License-Identifier: GPL-2.0
"""Turns traces as people have them into the list of pages that lru_gen_replay reads.

layout    what the user says about a file
store     converts a file once, and finds the result again
convert   drives a format's reader and lru_gen_replay
detect    tells the formats apart
table, blkparse, iolog, oracle    a reader for each
header, columns, fields, units    the parts of table's work
"""
