// SPDX-License-Identifier: GPL-2.0
/* What stays in a full cgroup whose memory lies on two nodes. */
#include <linux/mempolicy.h>

#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define LIMIT	MIB(24)

FIXTURE(two_nodes) {
	char *cgroup;
	struct region *reused;
};

/* Leaves reused memory on the first node, and has all that follows go to the second. */
FIXTURE_SETUP(two_nodes)
{
	const int *nodes;

	SANDBOX_SETUP(NEED_NODES | NEED_DISK);
	memory_nodes(&nodes);
	empty_caches();
	cgroup_set(self->cgroup, "memory.max", LIMIT);
	cgroup_enter(self->cgroup);
	place_memory(MPOL_BIND, &nodes[0], 1);
	self->reused = region_used(MEMORY_READ, LIMIT / 3, 3);
	place_memory(MPOL_BIND, &nodes[1], 1);
}

FIXTURE_TEARDOWN_PARENT(two_nodes) { sandbox_teardown(); }

TEST_F_TIMEOUT(two_nodes, a_scan_leaves_reused_memory_on_the_other, SLOW_TEST)
{
	/* Not one file: a disk's readahead may need more room than the cgroup has left. */
	for (long done = 0; done < 3 * LIMIT; done += MIB(1))
		region_used(MEMORY_READ, MIB(1), 1);

	EXPECT_GT(cgroup_stat(self->cgroup, "pgsteal"), PAGES(LIMIT));
	EXPECT_GE(region_percent_resident(self->reused), 95);
}

TEST_F_TIMEOUT(two_nodes, refaults_displace_dead_memory_on_the_other, SLOW_TEST)
{
	struct region *working = region_create(MEMORY_READ, LIMIT * 5 / 4);

	region_no_readahead(working);
	for (int pass = 0; pass < 16 && region_percent_resident(self->reused) >= 5; pass++)
		region_touch_random(working, PAGES(LIMIT));

	EXPECT_LT(region_percent_resident(self->reused), 5);
}

SANDBOX_MAIN
