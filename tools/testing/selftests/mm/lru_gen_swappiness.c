// SPDX-License-Identifier: GPL-2.0
/* Swappiness decides between anonymous and file memory, over its whole range. */
#include <math.h>

#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define SWAPPINESS	"/proc/sys/vm/swappiness"
#define LIMIT		MIB(16)

FIXTURE_VARIANT(twins) {
	const char *swappiness;
	int least_percent_anon;
	int most_percent_anon;
};

FIXTURE(twins) { char *cgroup; };
FIXTURE_SETUP(twins) { SANDBOX_SETUP(NEED_SWAP | NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(twins) { sandbox_teardown(); }
FIXTURE_VARIANT_ADD(twins, at_1) { "1", 0, 10 };
FIXTURE_VARIANT_ADD(twins, at_100) { "100", 40, 60 };
FIXTURE_VARIANT_ADD(twins, at_199) { "199", 90, 100 };

/* Zipf-like with a skew of 0.8. The prime scatters the ranks over the region. */
static void touch_skewed(struct region *region)
{
	long pages = PAGES(region->bytes), rank = pages * pow(drand48(), 5);

	region_touch(region, rank * 7919 % pages);
}

static void run_twins(struct region *anon, struct region *file, long touches)
{
	for (long i = 0; i < touches; i++) {
		if (i % 256 == 0)
			flush_tlb();
		touch_skewed(anon);
		touch_skewed(file);
	}
}

/* Only the machine as a whole counts reclaim by type. */
static long stolen(const char *type)
{
	must_write("/proc/sys/vm/stat_refresh", "1");
	return read_key("/proc/vmstat", format("pgsteal_%s", type));
}

TEST_F_TIMEOUT(twins, share_reclaim, SLOW_TEST)
{
	struct region *anon, *file = region_create(MEMORY_MAPPED, LIMIT * 7 / 8);
	long from_anon, from_file, percent_anon;

	stay_on_this_node();
	knob_set(SWAPPINESS, variant->swappiness);
	cgroup_set(self->cgroup, "memory.max", LIMIT);
	cgroup_enter(self->cgroup);
	anon = region_used(MEMORY_ANON, file->bytes, 1);
	region_no_readahead(file);
	run_twins(anon, file, 5 * PAGES(LIMIT));

	from_anon = -stolen("anon");
	from_file = -stolen("file");
	run_twins(anon, file, 3 * PAGES(LIMIT));
	from_anon += stolen("anon");
	from_file += stolen("file");

	ASSERT_GT(from_anon + from_file, PAGES(LIMIT) / 4);
	percent_anon = 100 * from_anon / (from_anon + from_file);
	EXPECT_GE(percent_anon, variant->least_percent_anon);
	EXPECT_LE(percent_anon, variant->most_percent_anon);
}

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
