// SPDX-License-Identifier: GPL-2.0
/* The loads that the tests are made of. */
#include <math.h>

#include "test.h"

#define DEFAULT_READAHEAD	32

static u64 random_state;

struct mem_cgroup *boot(enum pressure pressure, unsigned long memory)
{
	struct mem_cgroup *memcg;

	random_state = machine.seed;
	machine.swap = machine.swap ?: SWAP_DISK;
	if (pressure == GLOBAL)
		machine.memory = memory;
	machine_boot();

	memcg = cgroup_create(root_mem_cgroup);
	if (pressure == AT_LIMIT)
		memcg->memory.max = memory;
	return memcg;
}

struct view *job(struct mem_cgroup *memcg, enum memory_kind kind, unsigned int nr_pages)
{
	return view_of(task_create(memcg), region_create(kind, nr_pages));
}

struct view *used(struct mem_cgroup *memcg, enum memory_kind kind, unsigned int nr_pages, int times)
{
	struct view *view = job(memcg, kind, nr_pages);

	while (times--)
		touch_all(view);
	return view;
}

struct view *stream(struct mem_cgroup *memcg, unsigned int nr_pages)
{
	struct view *view = job(memcg, MEMORY_READ, nr_pages);

	view->region->readahead = DEFAULT_READAHEAD;
	return view;
}

long touch_range(struct view *view, unsigned int first, unsigned int nr_pages)
{
	long before = task_misses(view->task);

	for (unsigned int page = first; page < first + nr_pages; page++)
		touch(view, page, false);
	return task_misses(view->task) - before;
}

long touch_all(struct view *view)
{
	return touch_range(view, 0, view->region->nr_pages);
}

long touch_random(struct view *view, long count)
{
	long misses = 0;

	while (count--)
		misses += touch_range(view, random_below(&random_state, view->region->nr_pages), 1);
	return misses;
}

/* Zipf's law with a skew of 0.8. The prime scatters the ranks over the region. */
long touch_skewed(struct view *view, long count)
{
	unsigned long nr_pages = view->region->nr_pages;
	long misses = 0;

	while (count--) {
		unsigned long rank = nr_pages * pow(random_next(&random_state) / 0x1p64, 5);

		misses += touch_range(view, rank * 7919 % nr_pages, 1);
	}
	return misses;
}

long stream_on(struct view *view, unsigned int nr_pages)
{
	return touch_range(view, view->next_page, nr_pages);
}

long percent_resident(const struct view *view)
{
	return 100L * region_resident(view->region) / view->region->nr_pages;
}

long stolen(struct mem_cgroup *memcg)
{
	return cgroup_stat(memcg, PGSTEAL_ANON) + cgroup_stat(memcg, PGSTEAL_FILE);
}

void sleep_msecs(unsigned long msecs)
{
	pass_time(msecs * NSEC_PER_MSEC);
}
