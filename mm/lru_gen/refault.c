// SPDX-License-Identifier: GPL-2.0
/*
 * Shadow entries. The token holds the lruvec's clock at the eviction, and
 * whether the folio had been used or was only read ahead:
 *
 *	| clock >> granularity | used |
 *
 * Shadows outlive a switch of LRUs and carry no tag. The classic LRU's read as
 * a random distance, which at worst admits a folio that did not deserve it.
 */
#include <trace/events/lru_gen.h>

#include "internal.h"

/* On 32 bits the token is short: give up precision to span four times the RAM. */
static unsigned int clock_granularity(unsigned long mask)
{
	return max(0, (int)fls_long(totalram_pages()) + 2 - (int)fls_long(mask >> 1));
}

unsigned long lru_gen_pack_token(unsigned long clock, bool used, unsigned long mask)
{
	return ((clock >> clock_granularity(mask)) << 1 | used) & mask;
}

struct lru_gen_ghost lru_gen_read_token(const struct lru_gen_shadow *shadow, unsigned long clock)
{
	unsigned int granularity = clock_granularity(shadow->token_mask);
	unsigned long ticks = (clock >> granularity) - (shadow->token >> 1);

	return (struct lru_gen_ghost){
		.distance = (ticks & (shadow->token_mask >> 1)) << granularity,
		.used = shadow->token & 1,
		.protected = shadow->workingset,
	};
}

/* The folio is locked and frozen. */
void lru_gen_eviction(struct folio *folio, struct lru_gen_shadow *shadow)
{
	struct mem_cgroup *memcg;
	struct lru_gen *lru_gen;

	guard(rcu)();
	memcg = folio_memcg(folio);
	shadow->pgdat = folio_pgdat(folio);
	lru_gen = &mem_cgroup_lruvec(memcg, shadow->pgdat)->lru_gen;

	/* A memcg that has just gone offline may be losing its ID; the refault is then ignored. */
	shadow->memcg_id = memcg ? data_race(mem_cgroup_private_id(memcg)) : 0;
	shadow->workingset = folio_test_workingset(folio);
	shadow->token = lru_gen_pack_token(READ_ONCE(lru_gen->gens.clock),
					   folio_test_referenced(folio), shadow->token_mask);
	lru_gen_note_eviction(&lru_gen->feedback, folio_is_file_lru(folio), shadow->workingset,
			      folio_nr_pages(folio));
}

/* Under RCU. A recycled ID gives a random distance, as a foreign token does. */
static struct lru_gen *evicted_from(const struct lru_gen_shadow *shadow)
{
	struct mem_cgroup *memcg = mem_cgroup_from_private_id(shadow->memcg_id);

	if (!memcg && !mem_cgroup_disabled())
		return NULL;
	return &mem_cgroup_lruvec(memcg, shadow->pgdat)->lru_gen;
}

/* Recent: twice the memory would have kept the folio. */
static bool is_recent(const struct lru_gen *lru_gen, const struct lru_gen_ghost *ghost)
{
	return ghost->distance <= READ_ONCE(lru_gen->gens.nr_pages);
}

bool lru_gen_test_recent(const struct lru_gen_shadow *shadow)
{
	struct lru_gen_ghost ghost;
	struct lru_gen *origin;

	guard(rcu)();
	origin = evicted_from(shadow);
	if (!origin)
		return false;

	ghost = lru_gen_read_token(shadow, READ_ONCE(origin->gens.clock));
	return is_recent(origin, &ghost);
}

/*
 * The lruvec that evicted the folio judges the refault and learns from it. The
 * one that the folio now belongs to counts it. The folio is locked, and not yet
 * on a list.
 */
void lru_gen_refault(struct folio *folio, const struct lru_gen_shadow *shadow)
{
	int type = folio_is_file_lru(folio);
	long nr_pages = folio_nr_pages(folio);
	struct lru_gen_ghost ghost;
	struct lru_gen *origin;
	struct lruvec *lruvec;
	bool admit, restore;

	guard(rcu)();
	lruvec = folio_lruvec(folio);
	mod_lruvec_state(lruvec, WORKINGSET_REFAULT_BASE + type, nr_pages);
	lru_gen_count_pages(lruvec, LRU_GEN_REFAULTED, type, nr_pages);

	origin = evicted_from(shadow);
	if (!origin)
		return;

	ghost = lru_gen_read_token(shadow, READ_ONCE(origin->gens.clock));
	admit = lru_gen_judge_refault(&origin->feedback, type, nr_pages, &ghost);
	restore = ghost.protected && is_recent(origin, &ghost);
	trace_lru_gen_refault(lruvec, type, ghost.distance, READ_ONCE(origin->feedback.horizon),
			      admit);

	/* Its earlier use counts. It still needs another, as this may be readahead. */
	if (admit) {
		folio_set_referenced(folio);
		lru_gen_count_pages(lruvec, LRU_GEN_ADMITTED, type, nr_pages);
	}
	if (admit || restore) {
		folio_set_workingset(folio);
		mod_lruvec_state(lruvec, WORKINGSET_ACTIVATE_BASE + type, nr_pages);
	}
	if (restore)
		mod_lruvec_state(lruvec, WORKINGSET_RESTORE_BASE + type, nr_pages);
}
