// SPDX-License-Identifier: GPL-2.0
/* Aging sorts pages by their last access, and each bit of "enabled" has its effect. */

#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define SIZE	MIB(8)

/* Whether @pages is SIZE, give or take the test's own pages and per-CPU batches. */
#define EXPECT_ONE_REGION(pages) do {					\
	long counted = (pages);						\
									\
	EXPECT_GE(counted, PAGES(SIZE) * 9 / 10);			\
	EXPECT_LE(counted, PAGES(SIZE) * 11 / 10);			\
} while (0)

FIXTURE_VARIANT(aging) {
	enum memory_kind kind;
};

FIXTURE(aging) { char *cgroup; };
FIXTURE_SETUP(aging) { SANDBOX_SETUP(NEED_WALKS | memory_needs(variant->kind)); }
FIXTURE_TEARDOWN_PARENT(aging) { sandbox_teardown(); }
FIXTURE_VARIANT_ADD(aging, anon) { MEMORY_ANON };
FIXTURE_VARIANT_ADD(aging, thp) { MEMORY_THP };
FIXTURE_VARIANT_ADD(aging, mapped) { MEMORY_MAPPED };
FIXTURE_VARIANT_ADD(aging, read) { MEMORY_READ };

TEST_F(aging, new_pages_are_young)
{
	cgroup_enter(self->cgroup);
	region_used(variant->kind, SIZE, 1);
	if (variant->kind == MEMORY_THP)
		SKIP_IF(!cgroup_stat(self->cgroup, "anon_thp"), "got no huge page");

	EXPECT_ONE_REGION(pages_at_depth(self->cgroup, 0, 1));
	EXPECT_ONE_REGION(listed_pages(self->cgroup));
}

TEST_F(aging, separates_touched_from_untouched)
{
	struct region *touched, *untouched;

	cgroup_enter(self->cgroup);
	touched = region_used(variant->kind, SIZE, 1);
	untouched = region_used(variant->kind, SIZE, 1);
	age_times(self->cgroup, 2);
	region_touch_all(touched);
	age_times(self->cgroup, 1);

	EXPECT_ONE_REGION(pages_at_depth(self->cgroup, 0, 1));
	EXPECT_ONE_REGION(pages_at_depth(self->cgroup, 2, 3));

	/* The counts alone do not say which region is where. */
	evict(self->cgroup, 2, "");
	EXPECT_GE(region_percent_resident(touched), 95);
	EXPECT_LE(region_percent_resident(untouched), 5);
}

/* Without walks, an access through page tables shows when eviction asks the rmap. */
TEST_F(aging, separates_them_without_walks)
{
	struct region *touched, *untouched;

	cgroup_enter(self->cgroup);
	touched = region_used(variant->kind, SIZE, 1);
	untouched = region_used(variant->kind, SIZE, 1);
	age_times(self->cgroup, 2);
	must_write(ENABLED, "1");
	region_touch_all(touched);
	age_times(self->cgroup, 1);
	evict(self->cgroup, 2, "");

	EXPECT_GE(region_percent_resident(touched), 95);
	EXPECT_LE(region_percent_resident(untouched), 5);
	/* Pages that wait for their write to swap may be listed there too. */
	EXPECT_GE(pages_at_depth(self->cgroup, 0, 1), PAGES(SIZE) * 9 / 10);
}

FIXTURE(pace) { char *cgroup; };
FIXTURE_SETUP(pace) { SANDBOX_SETUP(NEED_SWAP | NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(pace) { sandbox_teardown(); }

/* The cache turns over eight times, which comes to an eighth of the cgroup. */
TEST_F(pace, reclaim_of_cache_alone_does_not_make_anon_old)
{
	int node = stay_on_this_node();
	unsigned long seq;

	knob_set("/proc/sys/vm/swappiness", "60");
	cgroup_enter(self->cgroup);
	region_used(MEMORY_ANON, 4 * SIZE, 1);
	seq = youngest_seq(self->cgroup, node);
	for (int i = 0; i < 8; i++) {
		region_used(MEMORY_READ, SIZE / 16, 1);
		cgroup_reclaim(self->cgroup, SIZE / 16, "swappiness=0");
	}

	EXPECT_GE(full_counter(self->cgroup, "evicted"), PAGES(SIZE) / 4);
	EXPECT_LE(youngest_seq(self->cgroup, node), seq + 1);
}

FIXTURE(features) { char *cgroup; };
FIXTURE_SETUP(features) { SANDBOX_SETUP(0); }
FIXTURE_TEARDOWN_PARENT(features) { sandbox_teardown(); }

/* How much the row @name of lru_gen_full grows over an unforced aging. */
static long counted_by_aging(const char *cgroup, const char *name)
{
	long before = full_counter(cgroup, name);

	age(cgroup, "1 0");
	return full_counter(cgroup, name) - before;
}

TEST_F(features, bit_0_switches_the_engine)
{
	struct region *region;
	long evicted;

	REQUIRE(NEED_DISK);
	cgroup_enter(self->cgroup);
	region = region_used(MEMORY_READ, SIZE, 1);
	EXPECT_ONE_REGION(listed_pages(self->cgroup));
	cgroup_reclaim(self->cgroup, SIZE, "swappiness=0");
	evicted = full_counter(self->cgroup, "evicted");
	EXPECT_ONE_REGION(evicted);

	must_write(ENABLED, format("%d", ENABLED_WALKS | ENABLED_NONLEAF));
	region_touch_all(region);
	EXPECT_EQ(0, listed_pages(self->cgroup));
	cgroup_reclaim(self->cgroup, SIZE, "swappiness=0");
	EXPECT_LE(region_percent_resident(region), 10);
	EXPECT_EQ(evicted, full_counter(self->cgroup, "evicted"));
}

TEST_F(features, bit_1_switches_walks)
{
	struct worker *worker;

	REQUIRE(NEED_WALKS | NEED_STATS);
	worker = worker_start(self->cgroup, MEMORY_ANON, SIZE);

	must_write(ENABLED, format("%d", ENABLED_CORE | ENABLED_NONLEAF));
	age_times(self->cgroup, 2);
	EXPECT_EQ(0, full_counter(self->cgroup, "tables_walked"));
	EXPECT_EQ(0, full_counter(self->cgroup, "ptes_young"));

	must_write(ENABLED, format("%d", ENABLED_CORE | ENABLED_WALKS));
	worker_touch_all(worker);
	age_times(self->cgroup, 1);
	EXPECT_GT(full_counter(self->cgroup, "walks"), 0);
	EXPECT_GE(full_counter(self->cgroup, "ptes_young"), PAGES(SIZE) * 9 / 10);
}

/* The process runs, and leaves most of its page tables alone. */
static long skipped_by_agings(const char *cgroup, struct worker *worker, const char *name)
{
	long skipped = 0;

	for (int i = 0; i < 4; i++) {
		worker_touch_random(worker, 1);
		skipped += counted_by_aging(cgroup, name);
	}
	return skipped;
}

TEST_F(features, bit_2_switches_the_nonleaf_bit)
{
	struct worker *worker;

	REQUIRE(NEED_WALKS | NEED_STATS);
	SKIP_IF(!(supported_features() & ENABLED_NONLEAF), "needs accessed bits in non-leaf PMDs");
	worker = worker_start(self->cgroup, MEMORY_ANON, 2 * SIZE);

	must_write(ENABLED, format("%d", ENABLED_CORE | ENABLED_WALKS));
	EXPECT_EQ(0, skipped_by_agings(self->cgroup, worker, "tables_unaccessed"));
	must_write(ENABLED, "y");
	EXPECT_GT(skipped_by_agings(self->cgroup, worker, "tables_unaccessed"), 0);
}

TEST_F(features, walks_skip_cold_page_tables)
{
	struct worker *worker;

	REQUIRE(NEED_WALKS | NEED_STATS);
	must_write(ENABLED, format("%d", ENABLED_CORE | ENABLED_WALKS));
	worker = worker_start(self->cgroup, MEMORY_ANON, 2 * SIZE);
	EXPECT_GT(skipped_by_agings(self->cgroup, worker, "tables_cold"), 0);
}

TEST_F(features, walks_skip_sleeping_processes)
{
	struct worker *worker;

	REQUIRE(NEED_WALKS | NEED_STATS);
	worker = worker_start(self->cgroup, MEMORY_ANON, SIZE);
	/* Its reply may overtake the worker on its way to sleep. */
	while (!strstr(read_file_text(format("/proc/%d/status", worker->pid)), "S (sleeping)"))
		usleep(1000);
	/* The kernel knows when it last ran only to within two ticks. */
	usleep(50 * 1000);
	age(self->cgroup, "1 0");

	EXPECT_GT(counted_by_aging(self->cgroup, "mms_idle"), 0);
	EXPECT_EQ(0, counted_by_aging(self->cgroup, "mms_walked"));
	worker_touch_all(worker);
	EXPECT_GT(counted_by_aging(self->cgroup, "mms_walked"), 0);
}

TEST_F(features, rmap_looks_around)
{
	struct worker *worker;
	long looks;

	REQUIRE(NEED_SWAP | NEED_STATS);
	must_write(ENABLED, "1");
	worker = worker_start(self->cgroup, MEMORY_ANON, SIZE);
	age_times(self->cgroup, 2);
	worker_touch_all(worker);
	evict(self->cgroup, 2, "");

	/* One look serves many neighbours, which then need none of their own. */
	looks = full_counter(self->cgroup, "look_arounds");
	EXPECT_GT(looks, 0);
	EXPECT_LT(looks, PAGES(SIZE) / 4);
}

SANDBOX_MAIN
