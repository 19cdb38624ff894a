/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A domain is a set of lruvecs that compete for the same memory: those of one
 * node, or those below one cgroup's limit.
 *
 * Its clock advances by one turnover while reclaim for that domain takes as many
 * pages as it holds. An lruvec's time is the sum of the clocks of all its
 * domains. So memory that comes and goes without reclaim takes no time, nor does
 * pressure elsewhere, and time passes for a cgroup that sleeps through pressure.
 */
#ifndef _MM_LRU_GEN_DOMAIN_H
#define _MM_LRU_GEN_DOMAIN_H

#include "internal.h"

/* A clock has this many bits below the policy's unit, for a batch in many terabytes. */
#define LRU_GEN_CLOCK_SHIFT	16

static inline bool lru_gen_is_node_domain(struct mem_cgroup *memcg)
{
	return !memcg || mem_cgroup_is_root(memcg);
}

/* The domain in which reclaim works for @memcg, or for the node if that is NULL or the root. */
static inline struct lru_gen_domain *lru_gen_domain(struct mem_cgroup *memcg,
						    struct pglist_data *pgdat)
{
#ifdef CONFIG_MEMCG
	if (!lru_gen_is_node_domain(memcg))
		return &memcg->lru_gen.domain;
#endif
	return &pgdat->lru_gen.domain;
}

static inline unsigned long lru_gen_domain_now(const struct lru_gen_domain *domain)
{
	return (u64)atomic64_read(&domain->clock) >> LRU_GEN_CLOCK_SHIFT;
}

static inline unsigned long lru_gen_now(struct lruvec *lruvec)
{
	struct pglist_data *pgdat = lruvec_pgdat(lruvec);
	u64 clock = atomic64_read(&pgdat->lru_gen.domain.clock);

	for (struct mem_cgroup *memcg = lruvec_memcg(lruvec); !lru_gen_is_node_domain(memcg);
	     memcg = parent_mem_cgroup(memcg))
		clock += atomic64_read(&lru_gen_domain(memcg, pgdat)->clock);
	return clock >> LRU_GEN_CLOCK_SHIFT;
}

void lru_gen_advance_clock(struct lru_gen_domain *domain, unsigned long nr_pages);
void lru_gen_publish_capacity(struct lruvec *lruvec, unsigned long capacity);

/*
 * Tell the domains of a large change in size, or of the first or last folio.
 *
 * Context: The lru_lock is held.
 */
static inline void lru_gen_check_capacity(struct lruvec *lruvec)
{
	struct lru_gen *lru_gen = &lruvec->lru_gen;
	unsigned long capacity = lru_gen->gens.nr_pages[LRU_GEN_FILE];

	if (!lru_gen->anon_stuck)
		capacity += lru_gen->gens.nr_pages[LRU_GEN_ANON];
	if (abs_diff(capacity, lru_gen->capacity) > lru_gen->capacity / LRU_GEN_SLACK_SHARE ||
	    capacity > lru_gen->review_at)
		lru_gen_publish_capacity(lruvec, capacity);
}

/* memcg.c */

#ifdef CONFIG_MEMCG
void lru_gen_request_review(struct lruvec *lruvec);
void lru_gen_leave_if_empty(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member);
bool lru_gen_has_slab(struct lruvec *lruvec);
void lru_gen_pin_memcg(struct lru_gen_member *member);
void lru_gen_calculate_protection(struct mem_cgroup *target, struct mem_cgroup *memcg);

static inline bool lru_gen_has_memcg_lru(struct mem_cgroup *memcg)
{
	return memcg->css.cgroup->level < LRU_GEN_NR_LEVELS;
}

static inline struct lruvec *lru_gen_member_lruvec(struct lru_gen_member *member)
{
	return container_of(member - member->level, struct lruvec, lru_gen.members[0]);
}
#else
static inline bool lru_gen_has_memcg_lru(struct mem_cgroup *memcg) { return false; }
static inline void lru_gen_request_review(struct lruvec *lruvec) {}
#endif

#endif /* _MM_LRU_GEN_DOMAIN_H */
