// SPDX-License-Identifier: GPL-2.0
/* What monitoring reads: the refaults that PSI counts, and the active and inactive cache. */
#include "test.h"

#define LIMIT	MIB_PAGES(32)

static void rereading_is_no_stall(int percent_of_limit, int passes)
{
	struct view *file = stream(boot(AT_LIMIT, LIMIT), LIMIT * percent_of_limit / 100);

	while (passes--)
		touch_all(file);
	EXPECT_GE(file->task->refaults, LIMIT / 8);
	EXPECT_LE(100 * file->task->stalls / file->task->refaults, 5);
}

VARIANT(rereading_is_no_stall, just_over, 115, 2);
VARIANT(rereading_is_no_stall, large, 230, 2);
VARIANT(rereading_is_no_stall, often, 230, 6);

TEST(losing_reused_pages_is_a_stall)
{
	struct mem_cgroup *memcg = boot(AT_LIMIT, LIMIT);
	struct view *file = used(memcg, MEMORY_READ, LIMIT / 2, 3);

	reclaim_proactively(memcg, LIMIT / 8, 0);
	touch_all(file);
	EXPECT_RANGE(file->task->stalls, LIMIT / 8, LIMIT / 7);
}

static long permille_inactive(struct mem_cgroup *memcg)
{
	long inactive = cgroup_stat(memcg, NR_INACTIVE_FILE);

	return 1000 * inactive / (inactive + cgroup_stat(memcg, NR_ACTIVE_FILE));
}

static long loop_on(struct view *view, long count)
{
	view->next_page %= view->region->nr_pages;
	return stream_on(view, count);
}

/* At every sample, and the share changes by no more than the pages that were touched. */
static void a_third_is_inactive(enum pressure pressure, enum memory_kind kind,
				long (*work)(struct view *view, long count), int nr_pages)
{
	struct mem_cgroup *memcg = boot(pressure, LIMIT);
	struct view *file = used(memcg, kind, nr_pages, 1);
	long least = 1000, last = permille_inactive(memcg), jump = 0;

	for (int sample = 0; sample < 2000; sample++) {
		long share;

		work(file, LIMIT / 128);
		share = permille_inactive(memcg);
		if (stolen(memcg) > 3 * LIMIT / 2)
			least = min(least, share);
		jump = max(jump, labs(share - last));
		last = share;
	}
	EXPECT_RANGE(least, 333, 700);
	/* A walk finds the uses of mapped pages all at once. */
	if (kind == MEMORY_READ)
		EXPECT_LE(jump, 50);
}

VARIANT(a_third_is_inactive, skewed, AT_LIMIT, MEMORY_READ, touch_skewed, 2 * LIMIT);
VARIANT(a_third_is_inactive, skewed_globally, GLOBAL, MEMORY_READ, touch_skewed, 2 * LIMIT);
VARIANT(a_third_is_inactive, mapped, AT_LIMIT, MEMORY_MMAP, touch_skewed, 2 * LIMIT);
VARIANT(a_third_is_inactive, uniform, AT_LIMIT, MEMORY_READ, touch_random, LIMIT * 5 / 4);
VARIANT(a_third_is_inactive, loop, AT_LIMIT, MEMORY_READ, loop_on, LIMIT * 5 / 4);

TEST(a_hot_file_is_active_once_pressure_has_ended)
{
	struct mem_cgroup *memcg = boot(AT_LIMIT, LIMIT);
	struct view *file = job(memcg, MEMORY_READ, 2 * LIMIT);

	touch_skewed(file, 20 * LIMIT);
	EXPECT_GE(permille_inactive(memcg), 333);

	memcg->memory.max = NO_LIMIT;
	sleep_msecs(5000);
	EXPECT_GE(permille_inactive(memcg), 333);
	touch_all(file);
	touch_all(file);
	EXPECT_LE(permille_inactive(memcg), 10);
}
