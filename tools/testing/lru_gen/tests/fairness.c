// SPDX-License-Identifier: GPL-2.0
/* How the memcg LRU shares reclaim among equals, and what many members cost. */
#include <math.h>

#include "test.h"

#define REQUEST		MIB_PAGES(2)
#define MAX_JOBS	128

struct jobs {
	int count;
	struct mem_cgroup *parent;
	struct view *views[MAX_JOBS];
	/* Touches in a second, for each thousand of its pages. */
	int rates[MAX_JOBS];
};

static void add_job(struct jobs *jobs, unsigned int nr_pages, int rate)
{
	machine.swap = SWAP_ZRAM;
	jobs->parent = jobs->parent ?: boot(GLOBAL, MIB_PAGES(2048));
	jobs->views[jobs->count] = used(cgroup_create(jobs->parent), MEMORY_ANON, nr_pages, 1);
	jobs->rates[jobs->count++] = rate;
}

static void run_for(struct jobs *jobs, int msecs)
{
	sleep_msecs(msecs);
	for (int i = 0; i < jobs->count; i++) {
		struct view *view = jobs->views[i];

		touch_random(view, (long)view->region->nr_pages * jobs->rates[i] * msecs / 1000000);
	}
}

/* As the fairness scenario does. */
static void request(struct jobs *jobs, struct mem_cgroup *target, int nr_requests)
{
	run_for(jobs, 5000);
	for (int i = 0; i < nr_requests; i++) {
		run_for(jobs, 150);
		reclaim_proactively(target, REQUEST, vm_swappiness);
	}
	EXPECT_RANGE(100 * stolen(jobs->parent) / (nr_requests * REQUEST), 98, 103);
}

static long stolen_from(const struct jobs *jobs, int i)
{
	return stolen(jobs->views[i]->task->mm.memcg);
}

static long spread_permille(const struct jobs *jobs)
{
	double mean = (double)stolen(jobs->parent) / jobs->count, variance = 0;

	for (int i = 0; i < jobs->count; i++)
		variance += pow(stolen_from(jobs, i) - mean, 2) / jobs->count;
	return 1000 * sqrt(variance) / mean;
}

static void equal_jobs_give_equally(enum pressure pressure, int count, int mib, int most_permille)
{
	struct jobs jobs = {};

	for (int i = 0; i < count; i++)
		add_job(&jobs, MIB_PAGES(mib), 32000 * 1000 / count / MIB_PAGES(mib));
	request(&jobs, pressure == GLOBAL ? root_mem_cgroup : jobs.parent, 150 * count * mib / 512);
	EXPECT_LE(spread_permille(&jobs), most_permille);
}

VARIANT(equal_jobs_give_equally, 8, GLOBAL, 8, 16, 50);
VARIANT(equal_jobs_give_equally, 32, GLOBAL, 32, 16, 50);
VARIANT(equal_jobs_give_equally, 32_below_a_parent, AT_LIMIT, 32, 16, 50);
VARIANT(equal_jobs_give_equally, 128, GLOBAL, 128, 8, 80);

TEST(equal_jobs_that_are_small_and_slow_give_equally)
{
	struct jobs jobs = {};

	for (int i = 0; i < 8; i++)
		add_job(&jobs, MIB_PAGES(4), 1000);
	machine.swap = SWAP_DISK;
	for (int i = 0; i < 36; i++) {
		run_for(&jobs, 63);
		reclaim_proactively(root_mem_cgroup, MIB_PAGES(1), vm_swappiness);
	}
	EXPECT_LE(spread_permille(&jobs), 50);
}

TEST(equally_busy_jobs_give_by_their_size)
{
	struct jobs jobs = {};

	for (int i = 0; i < 24; i++)
		add_job(&jobs, MIB_PAGES(8) << i % 3, 250);
	request(&jobs, root_mem_cgroup, 132);

	for (int size = 0; size < 3; size++) {
		long taken = 0;

		for (int i = size; i < jobs.count; i += 3)
			taken += stolen_from(&jobs, i);
		EXPECT_RANGE(100 * 7 * taken / stolen(jobs.parent) >> size, 85, 115);
	}
}

TEST(idle_memory_goes_before_busy_memory)
{
	struct jobs jobs = {};
	long from_busy = 0;

	for (int i = 0; i < 16; i++)
		add_job(&jobs, MIB_PAGES(16), i % 2 ? 0 : 1000);
	request(&jobs, root_mem_cgroup, 48);

	for (int i = 0; i < jobs.count; i += 2)
		from_busy += stolen_from(&jobs, i);
	EXPECT_LE(1000 * from_busy / stolen(jobs.parent), 30);
}

static long looks_for_1000_pages(struct mem_cgroup *memcg)
{
	return 1000 * (cgroup_events(memcg, LRU_GEN_MEMCG_VISITS) +
		       cgroup_events(memcg, LRU_GEN_MEMCG_REVIEWS)) / stolen(memcg);
}

/* A walk of the tree would look at each of them for every batch. */
static void bystanders_cost_little(enum pressure pressure, int nr_pages_each)
{
	struct mem_cgroup *parent = boot(pressure, MIB_PAGES(256));

	machine.swap = SWAP_NONE;
	for (int i = 0; i < 1000; i++) {
		struct mem_cgroup *memcg = cgroup_create(parent);

		if (nr_pages_each)
			used(memcg, MEMORY_ANON, nr_pages_each, 1);
	}
	touch_all(stream(cgroup_create(parent), MIB_PAGES(1024)));
	EXPECT_LE(looks_for_1000_pages(parent), nr_pages_each ? 250 : 40);
}

VARIANT(bystanders_cost_little, empty, GLOBAL, 0);
VARIANT(bystanders_cost_little, with_nothing_to_give, GLOBAL, 16);
VARIANT(bystanders_cost_little, at_a_limit, AT_LIMIT, 16);

TEST(a_pinned_page_does_not_keep_reclaim_going)
{
	struct mem_cgroup *parent = boot(AT_LIMIT, MIB_PAGES(256));

	for (int i = 0; i < 100; i++) {
		struct mem_cgroup *memcg = cgroup_create(parent);

		memcg->memory.min = MIB_PAGES(4);
		used(memcg, MEMORY_READ, MIB_PAGES(2), 1);
	}
	used(cgroup_create(parent), MEMORY_READ, 1, 1)->region->pinned = true;
	EXPECT_LE(reclaim(parent, 0, SWAP_CLUSTER_MAX), 0);
	EXPECT_RANGE(cgroup_events(parent, LRU_GEN_MEMCG_VISITS), 100, 2000);
}

/* They come back active, to a list that dead pages have just shown to be cheap. */
TEST(a_few_pinned_pages_do_not_pass_for_pages_in_use)
{
	struct mem_cgroup *holder;
	struct jobs jobs = {};

	add_job(&jobs, MIB_PAGES(256), 1000);
	holder = cgroup_create(jobs.parent);
	used(holder, MEMORY_READ, MIB_PAGES(4), 2);
	used(holder, MEMORY_READ, 10, 2)->region->pinned = true;
	jobs.views[jobs.count] = used(holder, MEMORY_ANON, MIB_PAGES(2), 1);
	jobs.rates[jobs.count++] = 20000;
	request(&jobs, root_mem_cgroup, 128);
	EXPECT_LE(cgroup_events(holder, LRU_GEN_MEMCG_VISITS),
		  stolen(jobs.parent) / SWAP_CLUSTER_MAX);
}

TEST(many_readers_below_a_limit_cost_little)
{
	struct mem_cgroup *parent = boot(AT_LIMIT, MIB_PAGES(64));
	static struct view *readers[1000];

	for (int i = 0; i < ARRAY_SIZE(readers); i++)
		readers[i] = job(cgroup_create(parent), MEMORY_READ, 4 * 32);
	for (int round = 0; round < 4; round++)
		for (int i = 0; i < ARRAY_SIZE(readers); i++)
			stream_on(readers[i], 32);
	EXPECT_LE(looks_for_1000_pages(parent), 1000);
}

/* The figures are those that test_memcontrol of the cgroup selftests expects. */
TEST(overcommitted_protection_is_shared_by_claim)
{
	struct mem_cgroup *parent = boot(AT_LIMIT, MIB_PAGES(200)), *group = cgroup_create(parent);
	static const int claims[] = { 75, 25, 0 };
	struct mem_cgroup *children[ARRAY_SIZE(claims)];

	machine.swap = SWAP_NONE;
	group->memory.min = MIB_PAGES(50);
	for (int i = 0; i < ARRAY_SIZE(claims); i++) {
		children[i] = cgroup_create(group);
		children[i]->memory.min = MIB_PAGES(claims[i]);
		touch_all(stream(children[i], MIB_PAGES(50)));
	}
	used(cgroup_create(parent), MEMORY_ANON, MIB_PAGES(148), 1);
	EXPECT_RANGE(children[0]->memory.usage, MIB_PAGES(26), MIB_PAGES(32));
	EXPECT_RANGE(children[1]->memory.usage, MIB_PAGES(18), MIB_PAGES(24));
	EXPECT_LE(children[2]->memory.usage, MIB_PAGES(2));
}
