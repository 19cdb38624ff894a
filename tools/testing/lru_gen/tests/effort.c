// SPDX-License-Identifier: GPL-2.0
/* What one reclaimer does for its pages must not grow with the machine, or overshoot. */
#include "test.h"

/* The most pages that were scanned for one access, in a pass over @view. */
static long worst_scan(struct view *view)
{
	struct mem_cgroup *memcg = view->task->mm.memcg;
	long worst = 0, before = 0;

	for (unsigned int page = 0; page < view->region->nr_pages; page++) {
		long scanned;

		touch(view, page, false);
		scanned = cgroup_stat(memcg, PGSCAN_ANON) + cgroup_stat(memcg, PGSCAN_FILE);
		worst = max(worst, scanned - before);
		before = scanned;
	}
	return worst;
}

static void the_first_stall_is_short(enum memory_kind kind, int limit)
{
	struct mem_cgroup *memcg = boot(AT_LIMIT, limit);

	EXPECT_RANGE(worst_scan(job(memcg, kind, limit * 9 / 8)), 1, MIB_PAGES(5));
	EXPECT_GE(stolen(memcg), limit / 8);
}

VARIANT(the_first_stall_is_short, mapped, MEMORY_MMAP, MIB_PAGES(32));
VARIANT(the_first_stall_is_short, mapped_tenfold, MEMORY_MMAP, MIB_PAGES(320));
VARIANT(the_first_stall_is_short, anon_tenfold, MEMORY_ANON, MIB_PAGES(320));

/* Two processes use all of a file, which is far too large for a step of a walk. */
static void pages_that_are_reused_end_the_stall_too(int size)
{
	struct mem_cgroup *memcg = boot(AT_LIMIT, size + MIB_PAGES(4));
	struct view *one = used(memcg, MEMORY_MMAP, size, 1);
	struct view *other = view_of(task_create(memcg), one->region);

	touch_all(other);
	EXPECT_RANGE(worst_scan(job(memcg, MEMORY_READ, MIB_PAGES(32))), 1, MIB_PAGES(5));
	EXPECT_GE(percent_resident(one), 98);
}

VARIANT(pages_that_are_reused_end_the_stall_too, small, MIB_PAGES(32));
VARIANT(pages_that_are_reused_end_the_stall_too, tenfold, MIB_PAGES(320));

/* The price of the bound. The heap comes first in line, and has never been looked at. */
TEST(the_first_stalls_take_little_that_is_in_use)
{
	const int limit = MIB_PAGES(128);
	struct mem_cgroup *memcg = boot(AT_LIMIT, limit);
	struct view *heap = used(memcg, MEMORY_ANON, limit / 2, 1);
	struct view *scan = job(memcg, MEMORY_ANON, limit);
	long misses = 0;

	touch_range(scan, 0, limit / 2 - MIB_PAGES(2));
	while (stolen(memcg) < limit / 16) {
		touch_range(scan, scan->next_page + limit / 2 - MIB_PAGES(2), 64);
		scan->next_page += 64;
		misses += touch_all(heap);
	}
	EXPECT_LE(misses, limit / 2 / 20);
}

/* As a database's backends share its text. */
static void walks_do_not_grow_with_the_mappers(int nr_mappers)
{
	const int limit = MIB_PAGES(16), rounds = 128;
	struct mem_cgroup *memcg = boot(AT_LIMIT, limit);
	struct region *text = region_create(MEMORY_TEXT, limit / 2);
	struct view *scan = stream(memcg, rounds * limit / 4), *mappers[64];
	long misses = 0, tables;

	for (int i = 0; i < nr_mappers; i++)
		mappers[i] = view_of(task_create(memcg), text);
	for (int round = 0; round < rounds; round++) {
		for (int i = 0; i < nr_mappers; i++)
			misses += touch_all(mappers[i]);
		stream_on(scan, limit / 4);
	}
	EXPECT_LE(misses, text->nr_pages);
	tables = cgroup_events(memcg, LRU_GEN_TABLES_WALKED);
	EXPECT_RANGE(tables * PTRS_PER_PTE / stolen(memcg), 1, 24);
}

VARIANT(walks_do_not_grow_with_the_mappers, 6, 6);
VARIANT(walks_do_not_grow_with_the_mappers, 60, 60);

/* Each maps one page with each table, so the tables are far larger than the memory in them. */
static void walks_do_not_grow_with_sparse_tables(int nr_mappers)
{
	const int limit = MIB_PAGES(16), rounds = 128, nr_tables = 256;
	struct mem_cgroup *memcg = boot(AT_LIMIT, limit + nr_mappers * nr_tables);
	struct region *file = region_create(MEMORY_MMAP, nr_tables * PTRS_PER_PTE);
	struct view *scan = stream(memcg, rounds * limit / 4), *mappers[64];
	long tables;

	for (int i = 0; i < nr_mappers; i++)
		mappers[i] = view_of(task_create(memcg), file);
	for (int round = 0; round < rounds; round++) {
		for (int i = 0; i < nr_mappers * nr_tables; i++)
			touch(mappers[i / nr_tables], i % nr_tables * PTRS_PER_PTE, false);
		stream_on(scan, limit / 4);
	}
	tables = cgroup_events(memcg, LRU_GEN_TABLES_WALKED);
	EXPECT_RANGE(tables * PTRS_PER_PTE / stolen(memcg), 1, 24);
}

VARIANT(walks_do_not_grow_with_sparse_tables, 3, 3);
VARIANT(walks_do_not_grow_with_sparse_tables, 30, 30);

static void pinned_pages_are_left_alone(enum memory_kind kind, int nr_pinned)
{
	const int room = MIB_PAGES(16);
	struct mem_cgroup *memcg = boot(AT_LIMIT, nr_pinned + room);
	struct view *reader = job(memcg, MEMORY_READ, room * 5 / 4);

	used(memcg, kind, nr_pinned, 1)->region->pinned = true;
	touch_random(reader, 8 * nr_pinned + 64 * room);
	EXPECT_GE(stolen(memcg), 4 * room);
	EXPECT_LE(cgroup_stat(memcg, PGSCAN_ANON) + cgroup_stat(memcg, PGSCAN_FILE),
		  2 * stolen(memcg));
}

VARIANT(pinned_pages_are_left_alone, in_a_heap, MEMORY_ANON, MIB_PAGES(16));
VARIANT(pinned_pages_are_left_alone, in_a_heap_tenfold, MEMORY_ANON, MIB_PAGES(160));

/* A batch of 32 is all dirty once in four billion, and the rest of a run far more often. */
TEST(scattered_dirty_pages_wake_no_flusher)
{
	const int limit = MIB_PAGES(16);
	struct mem_cgroup *memcg = boot(AT_LIMIT, limit);
	struct view *file = job(memcg, MEMORY_READ, 64 * limit);
	u64 state = machine.seed;

	machine.flusher_is_lazy = true;
	for (int page = 0; page < limit; page++)
		touch(file, page, random_below(&state, 2));
	touch_range(file, limit, limit / 4);
	EXPECT_GE(stolen(memcg), limit / 4);
	EXPECT_LE(machine.flusher_wakeups, 0);
}

TEST(writes_to_slow_swap_do_not_run_ahead)
{
	const int limit = MIB_PAGES(32), excess = MIB_PAGES(8);

	machine.write_time = NSEC_PER_MSEC;
	used(boot(AT_LIMIT, limit), MEMORY_ANON, limit + excess, 1);
	EXPECT_RANGE(machine.swap_outs, excess, excess + MIB_PAGES(1));
}

static void a_limit_takes_what_it_needs(int nodes)
{
	const int size = MIB_PAGES(64), wanted = size / 2;
	struct mem_cgroup *memcg;

	machine.nodes = nodes;
	machine.memory = 4 * size;
	memcg = boot(AT_LIMIT, NO_LIMIT);
	for (int nid = 0; nid < nodes; nid++) {
		struct view *cache = job(memcg, MEMORY_READ, size / nodes);

		cache->task->nid = nid;
		touch_all(cache);
	}
	reclaim(memcg, 0, wanted);
	EXPECT_RANGE(stolen(memcg), wanted, wanted * 21 / 20);
}

VARIANT(a_limit_takes_what_it_needs, on_two_nodes, 2);
VARIANT(a_limit_takes_what_it_needs, on_eight_nodes, 8);
