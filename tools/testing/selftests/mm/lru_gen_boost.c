// SPDX-License-Identifier: GPL-2.0
/* Fragmentation boosts the watermarks. That is no shortage, and costs no cache that is in use. */
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <sched.h>

#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define REUSED		MIB(8)
#define PIPE_SIZE	MIB(1)
/* Enough for a shrinker to make up a batch. */
#define NR_DENTRIES	8192

FIXTURE(boost) { char *cgroup; };
FIXTURE_SETUP(boost) { SANDBOX_SETUP(NEED_MACHINE | NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(boost) { sandbox_teardown(); }

/* Keeps us and our children to one node. Returns the file that tells its free memory. */
static const char *bind_to_a_node(const char **key)
{
	const int *nodes;
	int count = memory_nodes(&nodes), node = nodes[count - 1];
	cpu_set_t cpu = { };

	if (count == 1) {
		*key = "MemFree:";
		return "/proc/meminfo";
	}

	/* Slab comes from the CPU's node, whatever the policy. */
	CPU_SET(atoi(read_file_text(format("/sys/devices/system/node/node%d/cpulist", node))),
		&cpu);
	if (sched_setaffinity(0, sizeof(cpu), &cpu))
		die("binding to node %d: %m", node);
	place_memory(MPOL_BIND, &node, 1);
	*key = format("Node %d MemFree:", node);
	return format("/sys/devices/system/node/node%d/meminfo", node);
}

static void fragment(long bytes)
{
	struct region *region = region_used(MEMORY_ANON, bytes, 1);

	for (long page = 0; page < PAGES(bytes); page += 2)
		madvise(region->map + page * getpagesize(), getpagesize(), MADV_DONTNEED);
}

/* Early, since a large pipe needs a high order, and reclaim for that is no boost. */
static int *make_pipes(int count)
{
	int *inlets = calloc(count, sizeof(*inlets));

	for (int i = 0; i < count; i++) {
		int ends[2];

		if (pipe(ends) || fcntl(ends[1], F_SETPIPE_SZ, PIPE_SIZE) < 0)
			die("making a pipe: %m");
		inlets[i] = ends[1];
	}
	return inlets;
}

/* A pipe's pages cannot move. Each movable pageblock that they break into is a boost. */
static void fill_pipes(const int *inlets, int count)
{
	static char data[PIPE_SIZE];

	while (count--) {
		if (write(inlets[count], data, PIPE_SIZE) != PIPE_SIZE)
			die("filling a pipe: %m");
		/* For kswapd. */
		usleep(20000);
	}
}

TEST_F_TIMEOUT(boost, leaves_reused_cache_and_slab, SLOW_TEST)
{
	const int *nodes;
	long min_free = atol(read_file_text("/proc/sys/vm/min_free_kbytes")) << 10;
	/* Enough to stay above the node's watermarks, and to leave a DMA zone its reserve. */
	long headroom = MIB(24) + 2 * min_free / memory_nodes(&nodes);
	const char *key, *meminfo = bind_to_a_node(&key);
	int nr_pipes = (headroom + 2 * REUSED) / PIPE_SIZE + 1, *pipes = make_pipes(nr_pipes);
	struct worker *reused;
	long kswapd_runs, slab;

	knob_set("/proc/sys/vm/watermark_boost_factor", "15000");
	/* Free pages on a CPU's list do not count towards the watermarks. */
	knob_set("/proc/sys/vm/percpu_pagelist_high_fraction", "1000");
	knob_set("/proc/sys/vm/compaction_proactiveness", "0");
	empty_caches();
	reused = worker_start(self->cgroup, MEMORY_READ, REUSED);
	worker_touch_all(reused);
	worker_touch_all(reused);
	cgroup_enter(self->cgroup);
	for (int i = 0; i < NR_DENTRIES; i++)
		ASSERT_NE(access(format("%s/absent-%d", test_dir(), i), F_OK), 0);
	slab = cgroup_stat(self->cgroup, "slab_reclaimable");
	fragment((read_key(meminfo, key) << 10) - headroom);

	kswapd_runs = read_key("/proc/vmstat", "pageoutrun");
	fill_pipes(pipes, nr_pipes);
	EXPECT_GT(read_key("/proc/vmstat", "pageoutrun"), kswapd_runs);
	EXPECT_GE(worker_percent_resident(reused), 95);
	EXPECT_GT(cgroup_stat(self->cgroup, "slab_reclaimable"), slab * 3 / 4);
}

SANDBOX_MAIN
