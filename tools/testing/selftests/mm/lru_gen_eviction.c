// SPDX-License-Identifier: GPL-2.0
/* What is evicted: what the debugfs command "-" names, and within that the earliest. */
#include <signal.h>
#include <sys/time.h>

#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define SIZE	MIB(4)

FIXTURE_VARIANT(generations) {
	enum memory_kind kind;
};

FIXTURE(generations) { char *cgroup; };
FIXTURE_SETUP(generations) { SANDBOX_SETUP(NEED_WALKS | memory_needs(variant->kind)); }
FIXTURE_TEARDOWN_PARENT(generations) { sandbox_teardown(); }
FIXTURE_VARIANT_ADD(generations, anon) { MEMORY_ANON };
FIXTURE_VARIANT_ADD(generations, thp) { MEMORY_THP };
FIXTURE_VARIANT_ADD(generations, mapped) { MEMORY_MAPPED };
FIXTURE_VARIANT_ADD(generations, read) { MEMORY_READ };

TEST_F(generations, go_one_by_one)
{
	struct region *at_depth[NR_GENS];

	cgroup_enter(self->cgroup);
	for (int depth = NR_GENS - 1; depth > 0; depth--) {
		at_depth[depth] = region_used(variant->kind, SIZE, 1);
		age_times(self->cgroup, 1);
	}

	evict(self->cgroup, 3, "");
	EXPECT_LE(region_percent_resident(at_depth[3]), 5);
	EXPECT_GE(region_percent_resident(at_depth[2]), 95);
	evict(self->cgroup, 2, "");
	EXPECT_LE(region_percent_resident(at_depth[2]), 5);
	EXPECT_GE(region_percent_resident(at_depth[1]), 95);

	for (int depth = 1; depth < NR_GENS; depth++)
		region_touch_all(at_depth[depth]);
}

/* An anonymous region and a file, both in the oldest generation. */
FIXTURE(options) {
	char *cgroup;
	struct region *anon;
	struct region *file;
};

FIXTURE_SETUP(options)
{
	SANDBOX_SETUP(NEED_WALKS | NEED_SWAP | NEED_DISK);
	cgroup_enter(self->cgroup);
	self->anon = region_used(MEMORY_ANON, SIZE, 1);
	self->file = region_used(MEMORY_READ, SIZE, 1);
	age_times(self->cgroup, NR_GENS - 1);
}

FIXTURE_TEARDOWN_PARENT(options) { sandbox_teardown(); }

TEST_F(options, swappiness_0_takes_only_files)
{
	evict(self->cgroup, 2, "0");
	EXPECT_EQ(100, region_percent_resident(self->anon));
	EXPECT_LE(region_percent_resident(self->file), 5);
}

TEST_F(options, swappiness_max_takes_only_anon)
{
	evict(self->cgroup, 2, "max");
	EXPECT_LE(region_percent_resident(self->anon), 5);
	EXPECT_EQ(100, region_percent_resident(self->file));
}

TEST_F(options, page_limit)
{
	const int *nodes;
	long per_node = PAGES(SIZE) / 4 / memory_nodes(&nodes);

	/* Folios of one page leave no excuse for taking much more than was asked. */
	evict(self->cgroup, 2, format("max %ld", per_node));
	EXPECT_LT(region_percent_resident(self->anon), 100);
	EXPECT_GE(region_percent_resident(self->anon), 60);
}

TEST_F(options, ignores_memory_min)
{
	cgroup_set(self->cgroup, "memory.min", 8 * SIZE);
	evict(self->cgroup, 2, "");
	EXPECT_LE(region_percent_resident(self->anon), 5);
	EXPECT_LE(region_percent_resident(self->file), 5);
}

TEST_F(options, leaves_locked_pages)
{
	ASSERT_EQ(0, mlock(self->anon->map, SIZE));
	age_times(self->cgroup, NR_GENS - 1);
	evict(self->cgroup, 2, "");
	EXPECT_EQ(100, region_percent_resident(self->anon));
	EXPECT_LE(listed_pages(self->cgroup), PAGES(SIZE) / 4);
}

static void interrupt(int signal)
{
}

TEST_F(options, signal_interrupts)
{
	struct itimerval ticks = { .it_interval.tv_usec = 2000, .it_value.tv_usec = 2000 };
	struct sigaction action = { .sa_handler = interrupt };
	char *commands = "";
	const int *nodes;
	int err;

	/* More than any machine evicts within one tick. */
	region_used(MEMORY_ANON, 16 * SIZE, 1);
	age_times(self->cgroup, NR_GENS - 1);
	for (int i = 0; i < memory_nodes(&nodes); i++)
		commands = format("%s- %llu %d %lu\n", commands, cgroup_id(self->cgroup), nodes[i],
				  youngest_seq(self->cgroup, nodes[i]) - 2);

	ASSERT_EQ(0, sigaction(SIGALRM, &action, NULL));
	ASSERT_EQ(0, setitimer(ITIMER_REAL, &ticks, NULL));
	err = try_write(LRU_GEN, commands);
	signal(SIGALRM, SIG_IGN);
	EXPECT_EQ(-EINTR, err);
}

FIXTURE(order) { char *cgroup; };
FIXTURE_SETUP(order) { SANDBOX_SETUP_ON_ONE_NODE(NEED_SWAP | NEED_WALKS); }
FIXTURE_TEARDOWN_PARENT(order) { sandbox_teardown(); }

/* A walk goes by rising address, so fill the higher region first. */
TEST_F(order, of_arrival_outlasts_a_walk)
{
	struct region *a = region_create(MEMORY_ANON, MIB(4));
	struct region *b = region_create(MEMORY_ANON, MIB(4));
	struct region *early = a->map > b->map ? a : b, *late = early == a ? b : a;

	cgroup_enter(self->cgroup);
	region_touch_all(early);
	region_touch_all(late);

	age_times(self->cgroup, 1);
	cgroup_reclaim(self->cgroup, MIB(2), "swappiness=max");
	EXPECT_LE(region_percent_resident(early), 60);
	EXPECT_GE(region_percent_resident(late), 90);
}

SANDBOX_MAIN
