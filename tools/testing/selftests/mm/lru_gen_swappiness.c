// SPDX-License-Identifier: GPL-2.0
/* What swappiness rules out at the ends of its range. */
#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define SWAPPINESS	"/proc/sys/vm/swappiness"
#define LIMIT		MIB(16)

FIXTURE(extremes) { char *cgroup; };
FIXTURE_SETUP(extremes) { SANDBOX_SETUP(NEED_SWAP | NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(extremes) { sandbox_teardown(); }

TEST_F_TIMEOUT(extremes, zero_never_swaps_at_a_limit, SLOW_TEST)
{
	struct region *idle, *thrashing = region_create(MEMORY_MAPPED, LIMIT / 2);

	knob_set(SWAPPINESS, "0");
	cgroup_set(self->cgroup, "memory.max", LIMIT);
	cgroup_enter(self->cgroup);
	idle = region_used(MEMORY_ANON, LIMIT * 3 / 4, 1);
	age_times(self->cgroup, NR_GENS);
	region_no_readahead(thrashing);
	region_touch_random(thrashing, 3 * PAGES(LIMIT));

	EXPECT_GT(cgroup_stat(self->cgroup, "pgsteal"), PAGES(LIMIT) / 2);
	EXPECT_EQ(100, region_percent_resident(idle));
	EXPECT_EQ(0, cgroup_stat(self->cgroup, "pswpout"));
}

TEST_F_TIMEOUT(extremes, zero_swaps_before_a_global_kill, SLOW_TEST)
{
	struct worker *anon, *hog;
	bool hog_survived;

	REQUIRE(NEED_MACHINE);
	knob_set(SWAPPINESS, "0");
	anon = worker_start(self->cgroup, MEMORY_ANON, 2 * LIMIT);
	hog = worker_start(cgroup_create(NULL, "hog"), MEMORY_ANON, getpagesize());
	do {
		hog_survived = worker_lock_more(hog, MIB(2));
	} while (hog_survived && worker_percent_resident(anon) > 50);
	EXPECT_TRUE(hog_survived);
}

TEST_F(extremes, zero_takes_no_anon_on_request)
{
	struct region *anon, *file;

	cgroup_enter(self->cgroup);
	anon = region_used(MEMORY_ANON, LIMIT / 4, 1);
	file = region_used(MEMORY_READ, LIMIT / 4, 3);
	cgroup_reclaim(self->cgroup, LIMIT, "swappiness=0");
	EXPECT_EQ(100, region_percent_resident(anon));
	EXPECT_LE(region_percent_resident(file), 5);
}

TEST_F(extremes, max_takes_no_files)
{
	struct region *anon, *file;

	cgroup_enter(self->cgroup);
	file = region_used(MEMORY_READ, LIMIT / 4, 1);
	anon = region_used(MEMORY_ANON, LIMIT / 4, 3);
	cgroup_reclaim(self->cgroup, LIMIT, "swappiness=max");
	EXPECT_LE(region_percent_resident(anon), 5);
	EXPECT_EQ(100, region_percent_resident(file));
}

TEST_F(extremes, max_takes_nothing_without_swap)
{
	struct region *file;

	cgroup_set(self->cgroup, "memory.swap.max", 0);
	cgroup_enter(self->cgroup);
	file = region_used(MEMORY_READ, LIMIT / 4, 1);
	region_used(MEMORY_ANON, LIMIT / 4, 1);
	cgroup_reclaim(self->cgroup, LIMIT, "swappiness=max");
	EXPECT_EQ(100, region_percent_resident(file));
}

SANDBOX_MAIN
