// SPDX-License-Identifier: GPL-2.0
/* The cheapest page goes first, whether it is in another cgroup, on another node or in slab. */
#include "test.h"

#define MEMORY	MIB_PAGES(32)

/* Use @kept after each @step of a neighbour's stream. Returns its misses. */
static long misses_beside(struct view *scan, int step, struct view *kept, bool write)
{
	long misses = 0;

	for (int page = 0; page < scan->region->nr_pages; page++) {
		touch(scan, page, write);
		if (page % step == step - 1) {
			sleep_msecs(500);
			misses += touch_all(kept);
		}
	}
	EXPECT_GE(stolen(root_mem_cgroup), MEMORY);
	return misses;
}

static void a_scan_takes_no_hot_cache(enum pressure pressure)
{
	struct mem_cgroup *parent = boot(pressure, MEMORY);
	struct view *hot = used(cgroup_create(parent), MEMORY_READ, MEMORY * 3 / 8, 2);
	struct view *scan = stream(cgroup_create(parent), 8 * MEMORY);

	EXPECT_LE(misses_beside(scan, MEMORY / 6, hot, false), 0);
}

VARIANT(a_scan_takes_no_hot_cache, at_a_limit, AT_LIMIT);
VARIANT(a_scan_takes_no_hot_cache, globally, GLOBAL);

static void a_copy_swaps_no_heap(enum pressure pressure, int swappiness, int step)
{
	struct mem_cgroup *parent = boot(pressure, MEMORY);
	struct view *heap = used(cgroup_create(parent), MEMORY_ANON, MEMORY * 3 / 8, 1);

	vm_swappiness = swappiness;
	misses_beside(stream(cgroup_create(parent), 6 * MEMORY), step, heap, true);
	EXPECT_LE(machine.swap_outs, MEMORY / 100);
}

VARIANT(a_copy_swaps_no_heap, at_a_limit, AT_LIMIT, 60, MEMORY);
VARIANT(a_copy_swaps_no_heap, globally, GLOBAL, 60, MEMORY);
VARIANT(a_copy_swaps_no_heap, at_swappiness_200, GLOBAL, 200, MEMORY / 16);

static void a_sleeper_keeps_its_cache(enum pressure pressure)
{
	struct mem_cgroup *parent = boot(pressure, MEMORY), *neighbour = cgroup_create(parent);
	struct view *job = used(cgroup_create(parent), MEMORY_READ, MEMORY / 4, 1);

	used(neighbour, MEMORY_ANON, MEMORY * 5 / 8, 1);
	/* Until it has been read a second time, nothing tells it from the stream. */
	EXPECT_LE(misses_beside(stream(neighbour, 3 * MEMORY), MEMORY * 3 / 8, job, false),
		  MEMORY / 4);
	EXPECT_GE(percent_resident(job), 100);
}

VARIANT(a_sleeper_keeps_its_cache, at_a_limit, AT_LIMIT);
VARIANT(a_sleeper_keeps_its_cache, globally, GLOBAL);

/* A visit to the heap frees nothing until its writes end, which is no reason to go on. */
TEST(slow_swap_at_a_limit_takes_no_hot_cache)
{
	struct mem_cgroup *parent;
	struct view *hot, *heap;
	long misses = 0;

	machine.write_time = NSEC_PER_MSEC / 4;
	parent = boot(AT_LIMIT, MEMORY);
	heap = job(cgroup_create(parent), MEMORY_ANON, 3 * MEMORY);
	hot = used(cgroup_create(parent), MEMORY_READ, MEMORY / 4, 3);
	for (int page = 0; page < heap->region->nr_pages; page += MEMORY / 32) {
		touch_range(heap, page, MEMORY / 32);
		misses += touch_all(hot);
	}
	EXPECT_GE(machine.swap_outs, 2 * MEMORY);
	EXPECT_LE(misses, MEMORY / 16);
}

/* No page of the loop is idle for long enough to admit a refault, but the neighbour's are. */
static void a_dead_neighbour_gives_way_to_a_loop(enum pressure pressure)
{
	struct mem_cgroup *parent = boot(pressure, MEMORY);
	struct view *dead = used(cgroup_create(parent), MEMORY_READ, MEMORY * 3 / 4, 2);

	used(cgroup_create(parent), MEMORY_READ, 2 * MEMORY, 12);
	EXPECT_LE(percent_resident(dead), 4);
}

VARIANT(a_dead_neighbour_gives_way_to_a_loop, at_a_limit, AT_LIMIT);
VARIANT(a_dead_neighbour_gives_way_to_a_loop, globally, GLOBAL);

static void dead_slab_takes_no_hot_cache(enum pressure pressure, bool next_door, long memory)
{
	struct mem_cgroup *parent = boot(pressure, memory), *home = cgroup_create(parent);
	struct view *hot = used(home, MEMORY_READ, memory / 2, 2);
	struct view *flood = job(next_door ? cgroup_create(parent) : home, MEMORY_SLAB, 4 * memory);
	long misses = 0;

	for (int page = 0; page < 4 * memory; page++) {
		touch(flood, page, false);
		misses += touch_random(hot, 4);
	}
	EXPECT_LE(misses, memory / 16);
}

VARIANT(dead_slab_takes_no_hot_cache, at_a_limit, AT_LIMIT, false, MEMORY);
VARIANT(dead_slab_takes_no_hot_cache, globally, GLOBAL, false, MEMORY);
VARIANT(dead_slab_takes_no_hot_cache, next_door, GLOBAL, true, MEMORY);
VARIANT(dead_slab_takes_no_hot_cache, of_a_few_batches, AT_LIMIT, false, MIB_PAGES(3));

TEST(slab_is_awaited_in_bulk)
{
	struct mem_cgroup *parent = boot(AT_LIMIT, 8 * MEMORY);
	struct view *slab = used(cgroup_create(parent), MEMORY_SLAB, 5 * MEMORY, 1);

	used(cgroup_create(parent), MEMORY_ANON, 6 * MEMORY, 1);
	EXPECT_LE(percent_resident(slab), 80);
	EXPECT_RANGE(grace_periods, 1, 3 * MEMORY / 512);
}

TEST(a_little_slab_does_not_pass_for_a_large_request)
{
	struct mem_cgroup *parent = boot(AT_LIMIT, 8 * MEMORY);
	long before, reported;

	used(cgroup_create(parent), MEMORY_SLAB, MEMORY, 1);
	used(cgroup_create(parent), MEMORY_ANON, 6 * MEMORY, 2);
	before = parent->memory.usage;
	reported = reclaim(parent, 0, 4 * MEMORY);
	EXPECT_RANGE(reported, MEMORY, before - parent->memory.usage + MEMORY / 8);
}

static void slab_in_use_outlasts_a_stream(enum pressure pressure)
{
	struct mem_cgroup *parent = boot(pressure, MEMORY);
	struct view *slab = used(cgroup_create(parent), MEMORY_SLAB, MEMORY / 4, 2);

	EXPECT_LE(misses_beside(stream(cgroup_create(parent), 8 * MEMORY), MEMORY, slab, false), 0);
}

VARIANT(slab_in_use_outlasts_a_stream, at_a_limit, AT_LIMIT);
VARIANT(slab_in_use_outlasts_a_stream, globally, GLOBAL);

TEST(a_page_that_a_neighbour_uses_is_in_use)
{
	struct mem_cgroup *parent = boot(GLOBAL, MEMORY);
	struct view *owners = used(cgroup_create(parent), MEMORY_READ, MEMORY / 2, 1);
	struct view *users = view_of(task_create(cgroup_create(parent)), owners->region);
	struct view *scan = stream(cgroup_create(parent), 8 * MEMORY);

	EXPECT_LE(misses_beside(scan, MEMORY / 4, users, false), 0);
}

/* Leaves reused memory on the first node, and returns a file that will be on the second. */
static struct view *on_two_nodes(struct view **reused, int nr_pages)
{
	struct mem_cgroup *memcg;
	struct view *other;

	machine.nodes = 2;
	memcg = boot(AT_LIMIT, MEMORY);
	*reused = used(memcg, MEMORY_READ, MEMORY / 3, 3);
	other = job(memcg, MEMORY_READ, nr_pages);
	other->task->nid = 1;
	return other;
}

TEST(a_scan_leaves_reused_memory_on_another_node)
{
	struct view *reused;

	touch_all(on_two_nodes(&reused, 4 * MEMORY));
	EXPECT_GE(percent_resident(reused), 100);
}

TEST(refaults_displace_dead_memory_on_another_node)
{
	struct view *dead;

	touch_random(on_two_nodes(&dead, MEMORY * 5 / 4), 16 * MEMORY);
	EXPECT_LE(percent_resident(dead), 0);
}

/* The deepest limit has no memcg LRU of its own. */
TEST(a_limit_works_at_any_depth)
{
	struct mem_cgroup *memcg = boot(GLOBAL, 4 * MEMORY);
	struct view *kept;

	for (int level = 0; level < 2 * LRU_GEN_NR_LEVELS; level++)
		memcg = cgroup_create(memcg);
	memcg->memory.max = MEMORY;
	kept = used(memcg, MEMORY_READ, MEMORY / 3, 2);
	touch_all(stream(memcg, 4 * MEMORY));
	EXPECT_RANGE(stolen(memcg), 3 * MEMORY, 4 * MEMORY);
	EXPECT_GE(percent_resident(kept), 100);
}

static void memory_low_holds(enum pressure pressure)
{
	struct mem_cgroup *parent = boot(pressure, MEMORY), *shielded = cgroup_create(parent);
	struct view *dead = used(shielded, MEMORY_READ, MEMORY / 2, 1);

	parent->memory.low = MEMORY;
	shielded->memory.low = MEMORY / 4;
	touch_random(job(cgroup_create(parent), MEMORY_READ, MEMORY), 16 * MEMORY);
	EXPECT_RANGE(percent_resident(dead), 49, 52);
	EXPECT_LE(shielded->low_events, 0);
}

VARIANT(memory_low_holds, at_a_limit, AT_LIMIT);
VARIANT(memory_low_holds, globally, GLOBAL);
