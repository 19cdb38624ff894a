# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Global reclaim with the memory controller on cgroup v1 ("v1"), or disabled ("none").
set -eu

# evicted COLUMN: the pages that the engine has evicted; anon is column 2, and file 3.
evicted()
{
	awk -v column="$1" '$1 == "evicted" { sum += $column } END { print sum + 0 }' \
		/sys/kernel/debug/lru_gen_full
}

# check NUMBER NAME COLUMN
check()
{
	[ "$(evicted "$3")" -gt 4096 ] || printf 'not '
	echo "ok $1 $2"
}

[ "$1" != v1 ] || echo 16M >/tmp/memory/job/memory.soft_limit_in_bytes

printf 'KTAP version 1\n1..2\n'
read -r _ total_kib _ </proc/meminfo
truncate -s "$((2 * total_kib))K" "$LRU_GEN_TEST_DIR/hole"
cmp -n "$((2 * total_kib))K" "$LRU_GEN_TEST_DIR/hole" /dev/zero
check 1 "$1: a stream is evicted" 3
dd if=/dev/zero of=/dev/null bs="$((total_kib + 8192))K" count=1 status=none
check 2 "$1: a heap is swapped" 2
