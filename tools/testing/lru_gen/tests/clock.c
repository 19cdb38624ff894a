// SPDX-License-Identifier: GPL-2.0
/* Time passes with reclaim in an lruvec's own domains, and with nothing else. */
#include "test.h"

#define LIMIT	MIB_PAGES(36)
#define STEP	64

enum passer_by { NOTHING, FREED, STREAMED, FREED_NEXT_DOOR, STREAMED_NEXT_DOOR };

/* Sixteen times as much memory comes and goes as the new working set reads. */
static void a_new_set_settles(enum passer_by how, enum memory_kind kind)
{
	struct mem_cgroup *memcg = boot(AT_LIMIT, LIMIT), *home = memcg;
	bool streamed = how == STREAMED || how == STREAMED_NEXT_DOOR;
	struct view *set = job(memcg, MEMORY_READ, MIB_PAGES(16)), *passing;
	long misses = 0;

	if (how == FREED_NEXT_DOOR || how == STREAMED_NEXT_DOOR) {
		home = cgroup_create(root_mem_cgroup);
		home->memory.max = MIB_PAGES(2);
	}
	passing = streamed ? stream(home, 4 * 16 * MIB_PAGES(16)) : job(home, kind, MIB_PAGES(1));
	used(memcg, MEMORY_READ, MIB_PAGES(22), 2);

	for (int lap = 0; lap < 4; lap++) {
		misses = 0;
		for (int page = 0; page < MIB_PAGES(16); page += STEP) {
			misses += touch_range(set, page, STEP);
			for (int i = 0; how != NOTHING && i < 4; i++) {
				if (streamed) {
					stream_on(passing, MIB_PAGES(1));
				} else {
					touch_all(passing);
					region_free_pages(passing->region);
				}
			}
		}
	}
	EXPECT_LE(misses, MIB_PAGES(16) / 50);
}

VARIANT(a_new_set_settles, alone, NOTHING, MEMORY_ANON);
VARIANT(a_new_set_settles, beside_heap_churn, FREED, MEMORY_ANON);
VARIANT(a_new_set_settles, beside_temporary_files, FREED, MEMORY_READ);
VARIANT(a_new_set_settles, beside_slab_churn, FREED, MEMORY_SLAB);
VARIANT(a_new_set_settles, beside_a_stream, STREAMED, MEMORY_READ);
VARIANT(a_new_set_settles, beside_churn_next_door, FREED_NEXT_DOOR, MEMORY_ANON);
VARIANT(a_new_set_settles, beside_another_limit, STREAMED_NEXT_DOOR, MEMORY_READ);

static void a_sleepers_pages_grow_old(enum pressure pressure)
{
	struct mem_cgroup *parent = boot(pressure, LIMIT), *sleeper = cgroup_create(parent);
	struct view *file = used(sleeper, MEMORY_READ, LIMIT / 4, 3);
	struct lru_gen_shadow *shadow = &file->region->slots[0].shadow;

	reclaim_proactively(sleeper, LIMIT / 16, 0);
	EXPECT_GE(lru_gen_test_recent(shadow), true);
	touch_all(stream(cgroup_create(parent), 4 * LIMIT));
	EXPECT_LE(lru_gen_test_recent(shadow), false);
}

VARIANT(a_sleepers_pages_grow_old, at_a_limit, AT_LIMIT);
VARIANT(a_sleepers_pages_grow_old, globally, GLOBAL);

/* A loop that moves on leaves dead pages behind, which only their idle time gives away. */
static long misses_of_a_moving_loop(struct mem_cgroup *memcg, bool watched)
{
	const int window = LIMIT * 3 / 4, laps = 24;
	struct view *file = job(memcg, MEMORY_READ, window + laps * window / 8);
	long misses = 0;

	memcg->memory.max = LIMIT;
	for (int lap = 0; lap < laps; lap++) {
		for (int part = 0; part < 8; part++) {
			misses += touch_range(file, (lap + part) * window / 8, window / 8);
			if (watched)
				cgroup_age(memcg);
		}
	}
	return misses;
}

/* Their readahead takes up half of the memory. */
static long misses_of_readers(struct mem_cgroup *memcg, bool watched)
{
	struct view *readers[4];
	long misses = 0;

	memcg->memory.max = LIMIT;
	used(memcg, MEMORY_READ, LIMIT / 3, 2);
	for (int i = 0; i < ARRAY_SIZE(readers); i++) {
		readers[i] = stream(memcg, 2 * LIMIT);
		readers[i]->region->readahead = LIMIT / 16;
	}
	for (int page = 0; page < 2 * LIMIT; page++) {
		for (int i = 0; i < ARRAY_SIZE(readers); i++)
			misses += stream_on(readers[i], 1);
		if (watched && page % STEP == 0)
			cgroup_age(memcg);
	}
	return misses;
}

static void measuring_costs_no_miss(long (*misses_of)(struct mem_cgroup *memcg, bool watched))
{
	long unwatched = misses_of(boot(AT_LIMIT, LIMIT), false);
	long watched = misses_of(cgroup_create(root_mem_cgroup), true);

	/* More generations do put the pages into a finer order. */
	EXPECT_RANGE(100 * watched / unwatched, 90, 100);
}

VARIANT(measuring_costs_no_miss, for_a_moving_loop, misses_of_a_moving_loop);
VARIANT(measuring_costs_no_miss, for_readers, misses_of_readers);
