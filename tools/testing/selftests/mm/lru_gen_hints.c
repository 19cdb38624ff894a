// SPDX-License-Identifier: GPL-2.0
/* madvise(), fadvise() and DAMON's actions do what their documents say. */
#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>

#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define SIZE	MIB(8)

FIXTURE_VARIANT(advice) {
	enum memory_kind kind;
};

FIXTURE(advice) { char *cgroup; };
FIXTURE_SETUP(advice) { SANDBOX_SETUP_ON_ONE_NODE(memory_needs(variant->kind)); }
FIXTURE_TEARDOWN_PARENT(advice) { sandbox_teardown(); }
FIXTURE_VARIANT_ADD(advice, anon) { MEMORY_ANON };
FIXTURE_VARIANT_ADD(advice, thp) { MEMORY_THP };
FIXTURE_VARIANT_ADD(advice, mapped) { MEMORY_MAPPED };

/* The advice goes to the younger region, which age alone would spare. */
static void expect_cold_goes_first(struct __test_metadata *_metadata, const char *cgroup,
				   enum memory_kind kind, int agings)
{
	struct region *older, *advised;
	int from_older, from_advised;

	cgroup_enter(cgroup);
	older = region_used(kind, SIZE, 1);
	advised = region_used(kind, SIZE, 1);
	age_times(cgroup, agings);
	region_advise(advised, MADV_COLD);
	cgroup_reclaim(cgroup, SIZE / 2,
		       kind == MEMORY_MAPPED ? "swappiness=0" : "swappiness=max");

	from_older = 100 - region_percent_resident(older);
	from_advised = 100 - region_percent_resident(advised);
	ASSERT_GT(from_older + from_advised, 0);
	EXPECT_GE(100 * from_advised / (from_older + from_advised), 95);
}

TEST_F(advice, madv_cold_on_new_memory)
{
	expect_cold_goes_first(_metadata, self->cgroup, variant->kind, 0);
}

TEST_F(advice, madv_cold_on_aged_memory)
{
	expect_cold_goes_first(_metadata, self->cgroup, variant->kind, 2);
}

TEST_F(advice, madv_pageout)
{
	struct region *advised, *other;

	cgroup_enter(self->cgroup);
	other = region_used(variant->kind, SIZE, 1);
	advised = region_used(variant->kind, SIZE, 3);
	age_times(self->cgroup, 1);
	region_touch_all(advised);
	region_advise(advised, MADV_PAGEOUT);

	EXPECT_LE(region_percent_resident(advised), 5);
	EXPECT_EQ(100, region_percent_resident(other));
	region_touch_all(advised);
}

FIXTURE(lazy_free) { char *cgroup; };
FIXTURE_SETUP(lazy_free) { SANDBOX_SETUP_ON_ONE_NODE(NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(lazy_free) { sandbox_teardown(); }

TEST_F(lazy_free, goes_before_reused_memory_and_needs_no_swap)
{
	struct region *anon, *file, *freed;

	cgroup_enter(self->cgroup);
	anon = region_used(MEMORY_ANON, SIZE, 1);
	file = region_used(MEMORY_READ, SIZE, 3);
	freed = region_used(MEMORY_ANON, SIZE, 1);
	age_times(self->cgroup, 1);
	region_touch_all(freed);
	age_times(self->cgroup, 1);
	region_advise(freed, MADV_FREE);
	cgroup_reclaim(self->cgroup, SIZE * 3 / 4, "swappiness=0");

	EXPECT_LE(region_percent_resident(freed), 30);
	EXPECT_GE(region_percent_resident(file), 95);
	EXPECT_EQ(100, region_percent_resident(anon));
}

TEST_F(lazy_free, is_cancelled_by_a_write)
{
	struct region *region;

	cgroup_enter(self->cgroup);
	region = region_used(MEMORY_ANON, SIZE, 1);
	region_advise(region, MADV_FREE);
	for (long offset = 0; offset < SIZE; offset += getpagesize())
		region->map[offset + 64] = 1;
	cgroup_reclaim(self->cgroup, 2 * SIZE, "");
	region_touch_all(region);
}

/* Accesses under these hints are no sign that the data will be used again. */
FIXTURE_VARIANT(use_once) {
	enum memory_kind kind;
	bool noreuse;
};

FIXTURE(use_once) { char *cgroup; };
FIXTURE_SETUP(use_once) { SANDBOX_SETUP_ON_ONE_NODE(NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(use_once) { sandbox_teardown(); }
FIXTURE_VARIANT_ADD(use_once, fadv_noreuse_read) { MEMORY_READ, true };
FIXTURE_VARIANT_ADD(use_once, fadv_noreuse_mapped) { MEMORY_MAPPED, true };
FIXTURE_VARIANT_ADD(use_once, madv_sequential) { MEMORY_MAPPED, false };

TEST_F(use_once, goes_before_reused_memory)
{
	struct region *reused, *hinted = region_create(variant->kind, SIZE);

	cgroup_enter(self->cgroup);
	reused = region_used(MEMORY_READ, SIZE, 3);
	if (!variant->noreuse)
		region_advise(hinted, MADV_SEQUENTIAL);
	else if (posix_fadvise(hinted->fd, 0, 0, POSIX_FADV_NOREUSE))
		die("POSIX_FADV_NOREUSE failed");
	for (int i = 0; i < 3; i++)
		region_touch_all(hinted);
	cgroup_reclaim(self->cgroup, SIZE / 2, "swappiness=0");

	EXPECT_GE(region_percent_resident(reused), 95);
	EXPECT_LE(region_percent_resident(hinted), 55);
}

#define KDAMONDS	"/sys/kernel/mm/damon/admin/kdamonds/"
#define DAMON_STAT	"/sys/module/damon_stat/parameters/enabled"
#define CONTEXT		KDAMONDS "0/contexts/0/"
#define SCHEME		CONTEXT "schemes/0/"

FIXTURE(damon) { char *cgroup; };
FIXTURE_SETUP(damon) { SANDBOX_SETUP(NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(damon) { sandbox_teardown(); }

/* Has DAMON apply @action to the pages of @cgroup that lie among those of @file. */
static void apply(struct __test_metadata *_metadata, const char *action, const char *cgroup,
		  struct region *file)
{
	unsigned long start = ULONG_MAX, end = 0;

	SKIP_IF(access(KDAMONDS, F_OK), "needs CONFIG_DAMON_SYSFS");
	SKIP_IF(atoi(read_file_text(KDAMONDS "nr_kdamonds")), "DAMON is in use");
	/* Distributions run it from boot, and it lets nobody else monitor. */
	if (!access(DAMON_STAT, F_OK))
		knob_set(DAMON_STAT, "N");
	knob_set(KDAMONDS "nr_kdamonds", "1");
	must_write(KDAMONDS "0/contexts/nr_contexts", "1");
	SKIP_IF(!strstr(read_file_text(CONTEXT "avail_operations"), "paddr"),
		"needs CONFIG_DAMON_PADDR");

	/* Mapping the pages to find them must not count as using them. */
	region_advise(file, MADV_SEQUENTIAL);
	for (long page = 0; page < PAGES(file->bytes); page++) {
		unsigned long address = region_pfn(file, page) * getpagesize();

		start = MIN(start, address);
		end = MAX(end, address + getpagesize());
	}
	region_advise(file, MADV_DONTNEED);

	must_write(CONTEXT "operations", "paddr");
	must_write(CONTEXT "targets/nr_targets", "1");
	must_write(CONTEXT "targets/0/regions/nr_regions", "1");
	must_write(CONTEXT "targets/0/regions/0/start", format("%lu", start));
	must_write(CONTEXT "targets/0/regions/0/end", format("%lu", end));
	must_write(CONTEXT "schemes/nr_schemes", "1");
	must_write(SCHEME "action", action);
	must_write(SCHEME "access_pattern/sz/max", format("%lu", ULONG_MAX));
	must_write(SCHEME "access_pattern/nr_accesses/max", format("%u", UINT_MAX));
	must_write(SCHEME "access_pattern/age/max", format("%u", UINT_MAX));
	must_write(SCHEME "ops_filters/nr_filters", "1");
	must_write(SCHEME "ops_filters/0/type", "memcg");
	must_write(SCHEME "ops_filters/0/memcg_path", cgroup_path(cgroup));
	must_write(SCHEME "ops_filters/0/matching", "N");

	knob_set(KDAMONDS "0/state", "on");
	do {
		must_write(KDAMONDS "0/state", "update_schemes_stats");
	} while (strtoul(read_file_text(SCHEME "stats/sz_tried"), NULL, 10) < 2 * (end - start));
}

TEST_F(damon, pageout)
{
	struct region *file;

	cgroup_enter(self->cgroup);
	file = region_used(MEMORY_READ, SIZE, 3);
	apply(_metadata, "pageout", self->cgroup, file);
	EXPECT_LE(region_percent_resident(file), 10);
}

TEST_F(damon, lru_prio)
{
	cgroup_enter(self->cgroup);
	apply(_metadata, "lru_prio", self->cgroup, region_used(MEMORY_READ, SIZE, 1));
	EXPECT_GE(cgroup_stat(self->cgroup, "active_file"), SIZE * 9 / 10);
}

TEST_F(damon, lru_deprio)
{
	struct region *file;

	cgroup_enter(self->cgroup);
	file = region_used(MEMORY_READ, SIZE, 3);
	ASSERT_GE(cgroup_stat(self->cgroup, "active_file"), SIZE * 9 / 10);
	apply(_metadata, "lru_deprio", self->cgroup, file);
	EXPECT_GE(cgroup_stat(self->cgroup, "inactive_file"), SIZE * 9 / 10);
}

SANDBOX_MAIN
