// SPDX-License-Identifier: GPL-2.0
/*
 * What one reclaimer may take from one lruvec. Part of mm/vmscan.c.
 */

/* From this priority on, reclaim has had three rounds and stops being choosy. */
#define LRU_GEN_STRUGGLING	(DEF_PRIORITY - 3)
/* From this one on, a kill is near. */
#define LRU_GEN_DESPERATE	2

/**
 * struct lru_gen_run - One reclaimer's work on one lruvec.
 * @lruvec: The lruvec.
 * @sc: The reclaimer.
 * @types: The types that it may evict.
 * @aged_types: Those, and the types that other reclaimers may evict.
 * @restricted: Others may evict from a type or a zone that it may not.
 * @terms: Its other limits and preferences.
 * @census: The sizes before the current batch, of what it may evict.
 * @whole: If @restricted, the same for what the others may.
 * @scanned: Pages that it has looked at.
 * @reclaimed: Pages that it has freed.
 * @writing: Pages that it has sent to swap, and not yet freed.
 * @in_use: Pages that it has found used, and so has aged.
 */
struct lru_gen_run {
	struct lruvec *lruvec;
	struct scan_control *sc;
	unsigned int types;
	unsigned int aged_types;
	bool restricted;
	struct lru_gen_terms terms;
	struct lru_gen_census census;
	struct lru_gen_census whole;
	unsigned long scanned;
	unsigned long reclaimed;
	unsigned long writing;
	unsigned long in_use;
};

/* So little cache is left that evicting all of it would not reach the watermarks. */
static bool lru_gen_cache_exhausted(struct pglist_data *pgdat)
{
	long spare = node_page_state(pgdat, NR_INACTIVE_FILE) +
		     node_page_state(pgdat, NR_ACTIVE_FILE);
	struct zone *zone;
	int i;

	for_each_managed_zone_pgdat(zone, pgdat, i, MAX_NR_ZONES - 1)
		/* The watermark's boost changes under the zone's lock. */
		spare += zone_page_state(zone, NR_FREE_PAGES) - data_race(high_wmark_pages(zone));
	return spare <= 0;
}

/* The types that @sc may take from @memcg, and the swappiness to weigh them with. */
static unsigned int lru_gen_reclaimable_types(struct pglist_data *pgdat, struct mem_cgroup *memcg,
					      struct scan_control *sc, int *swappiness)
{
	bool anon = sc->may_swap && can_reclaim_anon_pages(memcg, pgdat->node_id, sc) &&
		    ((sc->gfp_mask & __GFP_IO) || can_demote(pgdat->node_id, sc, memcg));

	*swappiness = sc_swappiness(sc, memcg);
	if (*swappiness == SWAPPINESS_ANON_ONLY) {
		*swappiness = MAX_SWAPPINESS;
		return anon ? BIT(LRU_GEN_ANON) : 0;
	}

	/* At zero, only the page allocator may swap: with no cache left, or in its last rounds. */
	if (anon && !*swappiness && !cgroup_reclaim(sc) && !sc->proactive &&
	    (sc->priority <= 1 || lru_gen_cache_exhausted(pgdat)))
		*swappiness = MAX_SWAPPINESS / 2;

	if (!anon)
		*swappiness = 0;
	return *swappiness ? LRU_GEN_ALL_TYPES : BIT(LRU_GEN_FILE);
}

/* Recent evictions count too, since a swap device that is nearly full comes and goes. */
static bool lru_gen_anon_in_play(struct lruvec *lruvec)
{
	struct mem_cgroup *memcg = lruvec_memcg(lruvec);

	return lru_gen_evicted_lately(&lruvec->lru_gen.feedback, LRU_GEN_ANON) ||
	       (mem_cgroup_swappiness(memcg) &&
		can_reclaim_anon_pages(memcg, lruvec_pgdat(lruvec)->node_id, NULL));
}

static void lru_gen_recount(struct lru_gen_run *run)
{
	struct lru_gen_gens *gens = &run->lruvec->lru_gen.gens;

	lru_gen_take_census(gens, run->types, run->sc->reclaim_idx, &run->census);
	if (run->restricted)
		lru_gen_take_census(gens, run->aged_types, MAX_NR_ZONES - 1, &run->whole);
}

/*
 * The generations and the feedback serve every reclaimer. One that sees few pages,
 * as boosted kswapd does, would hurry both if it went by its own view.
 */
static const struct lru_gen_census *lru_gen_whole_census(const struct lru_gen_run *run)
{
	return run->restricted ? &run->whole : &run->census;
}

/* Boosted kswapd works against fragmentation, on a node that is not short of memory. */
static bool lru_gen_is_boosted(const struct scan_control *sc)
{
	return current_is_kswapd() && !sc->may_swap;
}

static bool lru_gen_kswapd_done(struct pglist_data *pgdat, struct scan_control *sc)
{
	int order;

	/* To free buffer heads, kswapd sets reclaim_idx above the zones that it balances. */
	if (!current_is_kswapd() || lru_gen_is_boosted(sc) || data_race(buffer_heads_over_limit))
		return false;

	/* Once compaction has room to work in, more free pages will not help the order. */
	order = sc->nr_reclaimed < compact_gap(sc->order) ? sc->order : 0;
	return pgdat_balanced(pgdat, order, sc->reclaim_idx);
}

/* A boost may not swap, and would take in its place all the cache that is in use. */
static int lru_gen_min_protected_age(const struct scan_control *sc)
{
	return lru_gen_is_boosted(sc) ? LRU_GEN_OLDEST_AGE : 0;
}

static void lru_gen_begin_run(struct lru_gen_run *run, struct lruvec *lruvec,
			      struct scan_control *sc)
{
	run->lruvec = lruvec;
	run->sc = sc;
	run->terms = (struct lru_gen_terms){ .keep_horizon = lru_gen_is_boosted(sc) };
	run->terms.min_age[LRU_GEN_PROTECTED] = lru_gen_min_protected_age(sc);
	run->types = lru_gen_reclaimable_types(lruvec_pgdat(lruvec), lruvec_memcg(lruvec), sc,
					       &run->terms.swappiness);
	run->aged_types = (run->types & BIT(LRU_GEN_ANON)) || lru_gen_anon_in_play(lruvec) ?
			  LRU_GEN_ALL_TYPES : BIT(LRU_GEN_FILE);
	run->restricted = run->types != run->aged_types ||
			  sc->reclaim_idx < READ_ONCE(lruvec_pgdat(lruvec)->nr_zones) - 1;
	run->scanned = 0;
	run->reclaimed = 0;
	run->writing = 0;
	run->in_use = 0;
	lru_gen_recount(run);
}
