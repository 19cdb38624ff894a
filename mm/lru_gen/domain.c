// SPDX-License-Identifier: GPL-2.0
/*
 * The clocks and capacities of domains.
 */
#include <linux/math64.h>

#include "domain.h"
#include "memcg_lru.h"

void lru_gen_init_pgdat(struct pglist_data *pgdat)
{
#ifdef CONFIG_MEMCG
	struct lru_gen_node *node = &pgdat->lru_gen;

	lru_gen_init_memcg_lru(&node->domain.memcg_lru, node->shards, ARRAY_SIZE(node->shards));
#endif
}

/* Reclaim for @domain has freed @nr_pages. */
void lru_gen_advance_clock(struct lru_gen_domain *domain, unsigned long nr_pages)
{
	long capacity = max3(atomic_long_read(&domain->capacity), (long)nr_pages,
			     (long)SWAP_CLUSTER_MAX);
	u64 turnover = (u64)LRU_GEN_TURNOVER << LRU_GEN_CLOCK_SHIFT;

	atomic64_add(div64_ul(turnover * nr_pages, capacity), &domain->clock);
}

/* Context: The lru_lock is held. */
void lru_gen_publish_capacity(struct lruvec *lruvec, unsigned long capacity)
{
	struct pglist_data *pgdat = lruvec_pgdat(lruvec);
	struct mem_cgroup *memcg = lruvec_memcg(lruvec);
	long change = capacity - lruvec->lru_gen.capacity;

	lockdep_assert_held(&lruvec->lru_lock);
	lruvec->lru_gen.capacity = capacity;
	lruvec->lru_gen.review_at = ULONG_MAX;
	for (; !lru_gen_is_node_domain(memcg); memcg = parent_mem_cgroup(memcg))
		atomic_long_add(change, &lru_gen_domain(memcg, pgdat)->capacity);
	atomic_long_add(change, &pgdat->lru_gen.domain.capacity);

	lru_gen_request_review(lruvec);
}
