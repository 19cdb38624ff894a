// SPDX-License-Identifier: GPL-2.0
/* The clock, the nodes and the page allocator. kswapd does its work in no task's time. */
#include <control.h>

#include "model.h"

#define ALLOCATOR_RETRIES	16

struct machine machine = { .nodes = 1, .memory = 1 << 28, .seed = 1 };
struct pglist_data node_data[MAX_NUMNODES];
int nr_node_ids, preempt_count, rcu_depth;
unsigned long grace_periods;
int vm_swappiness = 60;
unsigned long jiffies;

/* What switch.c would hold: the engine is on, with every feature. */
bool lru_gen_enabled_key = true, lru_gen_switching_key;

unsigned int lru_gen_features(void)
{
	return UINT_MAX;
}

static u64 random_state;

u32 get_random_u32(void)
{
	return random_next(&random_state) >> 32;
}

unsigned long totalram_pages(void)
{
	return machine.memory;
}

unsigned long total_free_pages(void)
{
	long nr_pages = 0;
	int nid;

	for_each_node(nid)
		nr_pages += NODE_DATA(nid)->node_zones->free;
	return nr_pages;
}

unsigned long global_node_page_state(enum node_stat_item item)
{
	unsigned long sum = 0;
	int nid;

	for_each_node(nid)
		sum += node_page_state(NODE_DATA(nid), item);
	return sum;
}

void pass_time(u64 nsecs)
{
	machine.now += nsecs;
	/* As in the kernel, it wraps soon. */
	jiffies = machine.now / (NSEC_PER_SEC / HZ) - 3 * HZ;
}

void cond_resched(void)
{
	might_sleep();
	end_due_writes();
}

void schedule_timeout_killable(long timeout)
{
	pass_time(timeout * (NSEC_PER_SEC / HZ));
	cond_resched();
}

void machine_boot(void)
{
	/* By the kernel's rule for min_free_kbytes. */
	unsigned long reserve = int_sqrt(machine.memory * 4) / machine.nodes;
	int nid;

	nr_node_ids = machine.nodes;
	random_state = scramble(machine.seed);
	pass_time(0);
	for_each_node(nid) {
		struct pglist_data *pgdat = NODE_DATA(nid);
		struct zone *zone = pgdat->node_zones;

		pgdat->node_id = nid;
		pgdat->nr_zones = MAX_NR_ZONES;
		zone->min = reserve;
		zone->low = reserve * 5 / 4;
		zone->high = reserve * 3 / 2;
		zone->free = machine.memory / machine.nodes + zone->high;
		lru_gen_init_pgdat(pgdat);
	}
	cgroup_create(NULL);
	initcall_lru_gen_filter_init();
}

static struct pglist_data *find_room(int first, long nr_pages, bool use_reserve)
{
	for (int i = 0; i < nr_node_ids; i++) {
		struct pglist_data *pgdat = NODE_DATA((first + i) % nr_node_ids);
		struct zone *zone = pgdat->node_zones;

		if (zone->free - nr_pages >= (long)(use_reserve ? zone->min : zone->low))
			return pgdat;
	}
	return NULL;
}

/* Take and charge pages, from @nid if it has room. NULL is the OOM killer's cue. */
struct lruvec *allocate(struct mem_cgroup *memcg, int nid, long nr_pages)
{
	struct pglist_data *pgdat = find_room(nid, nr_pages, false);
	struct lruvec *lruvec;

	for (int retries = 0; !pgdat;) {
		for (int i = 0; i < nr_node_ids; i++)
			run_kswapd(NODE_DATA(i));
		pgdat = find_room(nid, nr_pages, true);
		if (!pgdat && !reclaim(NULL, nid, nr_pages) && ++retries > ALLOCATOR_RETRIES)
			return NULL;
	}

	lruvec = mem_cgroup_lruvec(memcg, pgdat);
	if (!cgroup_charge(memcg, nr_pages))
		return NULL;
	pgdat->node_zones->free -= nr_pages;
	return lruvec;
}

void release(struct lruvec *lruvec, long nr_pages)
{
	cgroup_uncharge(lruvec->memcg, nr_pages);
	lruvec->pgdat->node_zones->free += nr_pages;
}
