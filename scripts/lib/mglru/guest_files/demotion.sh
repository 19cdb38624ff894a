# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# With no swap, reclaim on node 0 moves memory to node 1, which is slow and has no CPU.
set -eu

# counter PREFIX: the sum of the counters in /proc/vmstat that start so.
counter()
{
	cat /proc/sys/vm/stat_refresh
	awk -v prefix="^$1" '$1 ~ prefix { sum += $2 } END { print sum + 0 }' /proc/vmstat
}

# check NUMBER NAME TEST...
check()
{
	title="$1 $2"
	shift 2
	"$@" || printf 'not '
	echo "ok $title"
}

echo 1 >/sys/kernel/mm/numa/demotion_enabled
mkdir /sys/fs/cgroup/job /tmp/shmem
mount -t tmpfs none /tmp/shmem
head -c 32M /dev/urandom >"$LRU_GEN_TEST_DIR/data"
sync
echo 3 >/proc/sys/vm/drop_caches
echo $$ >/sys/fs/cgroup/job/cgroup.procs
cp "$LRU_GEN_TEST_DIR/data" /tmp/shmem/data
printf 'KTAP version 1\n1..4\n'

echo 48M >/sys/devices/system/node/node0/reclaim || true
check 1 "proactive reclaim demotes" test "$(counter pgdemote_proactive)" -gt 4096

read -r _ _ _ node_kib _ </sys/devices/system/node/node0/meminfo
truncate -s "$((4 * node_kib))K" "$LRU_GEN_TEST_DIR/hole"
cmp -n "$((4 * node_kib))K" "$LRU_GEN_TEST_DIR/hole" /dev/zero
check 2 "kswapd demotes" test "$(counter pgdemote_kswapd)" -gt 4096

check 3 "demoted data is intact" cmp "$LRU_GEN_TEST_DIR/data" /tmp/shmem/data
faults=$(grep -cEv '^(memcg| node|  ok)' /sys/kernel/debug/lru_gen_check) || true
check 4 "the lists are sound" test "$faults" = 0
