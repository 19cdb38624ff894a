// SPDX-License-Identifier: GPL-2.0
/*
 * Global reclaim through a node's memcg LRU. Part of mm/vmscan.c.
 */

/* One visit in this many goes to the young: too few to hurt, but empty ones get to leave. */
#define LRU_GEN_YOUNG_ODDS	256
/* From this priority on, the old generation's promise is no longer believed. */
#define LRU_GEN_YOUNG_FIRST	(DEF_PRIORITY / 2)
/* Nor after as many old members in a row as there are shards were for other reclaimers. */
#define LRU_GEN_MAX_BARRED	LRU_GEN_NR_SHARDS
/* A turn scans at most a sixteenth of a memcg's slab, unless reclaim struggles. */
#define LRU_GEN_SLAB_PRIORITY	4

/**
 * struct lru_gen_pass - One call into a node's memcg LRU.
 * @pgdat: The node.
 * @sc: The reclaimer.
 * @node_size: The weighted size of all members.
 * @nr_members: Their number.
 * @wanted: Pages that are still to be freed.
 * @scanned: Pages looked at.
 * @turns: Turns that it has ended.
 * @fruitless: Visits since one last got anywhere.
 * @barred: Visits in a row to old members whose memory is for other reclaimers.
 */
struct lru_gen_pass {
	struct pglist_data *pgdat;
	struct scan_control *sc;
	unsigned long node_size;
	unsigned int nr_members;
	long wanted;
	unsigned long scanned;
	unsigned long turns;
	unsigned long fruitless;
	unsigned int barred;
};

/* Swappiness weighs a memcg of anon pages against one of file pages, too. */
static unsigned long lru_gen_weigh(unsigned long anon, unsigned long file, int swappiness)
{
	int file_weight = MAX_SWAPPINESS - swappiness;

	return div_u64((u64)anon * swappiness + (u64)file * file_weight,
		       max(swappiness, file_weight));
}

static unsigned long lru_gen_node_size(struct pglist_data *pgdat, struct scan_control *sc)
{
	unsigned long pages[LRU_GEN_NR_TYPES] = {};
	int swappiness;
	unsigned int types = lru_gen_reclaimable_types(pgdat, root_mem_cgroup, sc, &swappiness);

	for_each_lru_gen_type(type)
		for (int class = 0; class < LRU_GEN_NR_CLASSES; class++)
			if (types & BIT(type))
				pages[type] += node_page_state(pgdat, NR_LRU_BASE +
							       lru_gen_counter(type, class));

	return lru_gen_weigh(pages[LRU_GEN_ANON], pages[LRU_GEN_FILE], swappiness);
}

static unsigned long lru_gen_member_size(const struct lru_gen_run *run)
{
	const struct lru_gen_census *census = &run->census;
	unsigned long anon = census->totals[LRU_GEN_ANON][LRU_GEN_PROBATION] +
			     census->totals[LRU_GEN_ANON][LRU_GEN_PROTECTED] +
			     census->doomed[LRU_GEN_ANON];

	return lru_gen_weigh(anon, census->capacity - anon, run->terms.swappiness);
}

static unsigned long lru_gen_watermark_boost(struct pglist_data *pgdat, int max_zone)
{
	unsigned long boost = 0;
	struct zone *zone;
	int i;

	for_each_managed_zone_pgdat(zone, pgdat, i, max_zone)
		/* It changes under the zone's lock, and the next pass reads it again. */
		boost += data_race(zone->watermark_boost);
	return boost;
}

static unsigned long lru_gen_node_goal(struct lru_gen_pass *pass)
{
	struct scan_control *sc = pass->sc;
	unsigned long left, total = 0;
	int nid;

	/* It starts out balanced, and only owes the boost. */
	if (lru_gen_is_boosted(sc)) {
		left = lru_gen_watermark_boost(pass->pgdat, sc->reclaim_idx);
		return left - min(left, sc->nr_reclaimed);
	}

	/* kswapd sets a goal for each pass, and compaction may ask for one pass more. */
	if (!sc->proactive)
		return sc->nr_to_reclaim;

	left = lru_gen_pages_left(sc);
	if (!cgroup_reclaim(sc) || num_node_state(N_MEMORY) == 1)
		return left;

	/* The root's memory.reclaim goes to every node, and each owes its share. */
	for_each_node_state(nid, N_MEMORY)
		total += lru_gen_node_size(NODE_DATA(nid), sc);
	return min_t(u64, left,
		     mul_u64_u64_div_u64(sc->nr_to_reclaim, pass->node_size, total + 1) + 1);
}

/* What @memcg has above its protection. memory.low yields only to the tree walk. */
static unsigned long lru_gen_unprotected(struct mem_cgroup *memcg, struct scan_control *sc)
{
	unsigned long min, low, usage;

	if (mem_cgroup_is_root(memcg))
		return ULONG_MAX;

	lru_gen_calculate_protection(memcg);
	mem_cgroup_protection(sc->target_mem_cgroup, memcg, &min, &low, &usage);
	if (!min && !low)
		return ULONG_MAX;

	if (low > min)
		sc->memcg_low_skipped = 1;
	return usage - min(usage, max(min, low));
}

/* What only other reclaimers may take is no less spare for that, so the member stays old. */
static void lru_gen_leave_to_others(struct lru_gen_pass *pass, struct lru_gen_visit *visit)
{
	pass->barred += visit->gen == LRU_GEN_MEMCG_OLD;
	visit->forfeit = true;
}

/* Take from a member what it owes and the pass wants. Returns false if it has nothing. */
static bool lru_gen_collect(struct lru_gen_pass *pass, struct lru_gen_visit *visit,
			    unsigned long unprotected)
{
	struct lruvec *lruvec = lru_gen_member_lruvec(visit->member);
	struct scan_control *sc = pass->sc;
	long goal = visit->credit;
	struct lru_gen_run run;

	lru_gen_begin_run(&run, lruvec, sc);
	if (!run.census.capacity) {
		lru_gen_leave_to_others(pass, visit);
		return lru_gen_whole_census(&run)->capacity;
	}

	if (visit->credit <= 0) {
		unsigned long size = apply_proportional_protection(lruvec_memcg(lruvec), sc,
								   lru_gen_member_size(&run));

		visit->granted = lru_gen_quota(size, pass->node_size, pass->nr_members);
		goal += visit->granted;
		if (goal <= 0) {
			/* A debt is paid off within a bounded number of laps. */
			pass->fruitless--;
			return true;
		}
	}

	/* Take a whole batch even so. The excess is a debt that later turns pay off. */
	goal = min_t(unsigned long, clamp_t(long, goal, min(pass->wanted, (long)SWAP_CLUSTER_MAX),
					    pass->wanted), unprotected);
	lru_gen_evict(&run, goal, LRU_GEN_SCAN_RATIO * goal);
	if (!run.scanned && lru_gen_is_boosted(sc)) {
		lru_gen_leave_to_others(pass, visit);
		return true;
	}
	if (visit->gen == LRU_GEN_MEMCG_OLD)
		pass->barred = 0;

	/* Looking counts too, so that a member whose pages are in use is scanned by its size. */
	visit->taken = max(run.reclaimed, DIV_ROUND_UP(run.scanned, LRU_GEN_SCAN_RATIO));
	pass->scanned += run.scanned;

	/* Finding pages in use is progress only while there are others to come to. */
	if (!run.reclaimed && (!run.in_use || run.scanned >= run.census.capacity))
		return false;

	pass->fruitless = 0;
	return true;
}

/* Scan the same fraction of a memcg's slab as a lap takes of its pages. */
static void lru_gen_shrink_slab(struct lru_gen_pass *pass, struct mem_cgroup *memcg)
{
	unsigned long lap = lru_gen_quota(pass->node_size, pass->node_size, pass->nr_members);
	int priority = max(ilog2(pass->node_size / lap | 1), LRU_GEN_SLAB_PRIORITY);
	/* Its laps may take no pages at all. */
	bool boosted = lru_gen_is_boosted(pass->sc);

	/* The reclaimer's own priority applies once to each member, as in the tree walk. */
	if (pass->turns++ < pass->nr_members)
		priority = boosted ? pass->sc->priority : min_t(int, priority, pass->sc->priority);
	else if (boosted)
		return;

	shrink_slab(pass->sc->gfp_mask, pass->pgdat->node_id, memcg, priority);
	flush_reclaim_state(pass->sc);
}

static void lru_gen_visit(struct lru_gen_pass *pass, struct lru_gen_visit *visit)
{
	struct lruvec *lruvec = lru_gen_member_lruvec(visit->member);
	struct mem_cgroup *memcg = lruvec_memcg(lruvec);
	struct scan_control *sc = pass->sc;
	unsigned long reclaimed = sc->nr_reclaimed, scanned = sc->nr_scanned;
	unsigned long unprotected = lru_gen_unprotected(memcg, sc);
	/* A member that has woken up leaves the old generation without paying. */
	bool woke = visit->gen == LRU_GEN_MEMCG_OLD && !lru_gen_has_spare_memory(visit->member);
	int gen = woke ? LRU_GEN_MEMCG_YOUNG : visit->gen;

	if (!woke && (!unprotected || !lru_gen_collect(pass, visit, unprotected))) {
		/* Keep the survey from calling it old again at once. */
		WRITE_ONCE(lruvec->lru_gen.feedback.busy_at, jiffies);
		visit->forfeit = true;
		gen = LRU_GEN_MEMCG_YOUNG;
	}

	if (lru_gen_put_back(&pass->pgdat->memcg_lru, visit, gen)) {
		trace_lru_gen_rotate_memcg(lruvec, gen, visit->lap, sc->nr_reclaimed - reclaimed);
		if (unprotected && !woke)
			lru_gen_shrink_slab(pass, memcg);
		lru_gen_leave_if_empty(lruvec);
	}

	if (!sc->proactive)
		vmpressure(sc->gfp_mask, sc->order, memcg, false, sc->nr_scanned - scanned,
			   sc->nr_reclaimed - reclaimed);

	pass->wanted -= sc->nr_reclaimed - reclaimed;
	lru_gen_count_events(lruvec, LRU_GEN_MEMCG_VISITS, 1);
	lru_gen_count_events(lruvec, LRU_GEN_SHARD_LOCKS, visit->locks);
	mem_cgroup_put(memcg);
}

static bool lru_gen_next_visit(struct lru_gen_pass *pass, struct lru_gen_visit *visit)
{
	struct lru_gen_memcg_lru *lru = &pass->pgdat->memcg_lru;
	u32 random = get_random_u32();
	unsigned int shard = random % LRU_GEN_NR_SHARDS;
	bool old_first = random / LRU_GEN_NR_SHARDS % LRU_GEN_YOUNG_ODDS &&
			 pass->sc->priority > LRU_GEN_YOUNG_FIRST &&
			 pass->barred < LRU_GEN_MAX_BARRED;
	int gen = old_first ? LRU_GEN_MEMCG_OLD : LRU_GEN_MEMCG_YOUNG;

	lru_gen_survey(lru, shard, lru_gen_has_spare_memory);

	if (lru_gen_pick(lru, gen, shard, lru_gen_pin_memcg, visit) ||
	    lru_gen_pick(lru, !gen, shard, lru_gen_pin_memcg, visit)) {
		/* For the survey. */
		visit->locks++;
		return true;
	}
	return false;
}

static bool lru_gen_pass_done(struct lru_gen_pass *pass)
{
	struct scan_control *sc = pass->sc;

	return pass->wanted <= 0 || (sc->proactive && signal_pending(current)) ||
	       lru_gen_kswapd_done(pass->pgdat, sc);
}

/* Returns false if this reclaim has to walk the cgroup tree instead. */
static bool lru_gen_memcg_pass(struct pglist_data *pgdat, struct scan_control *sc)
{
	struct lru_gen_pass pass = { .pgdat = pgdat, .sc = sc };
	struct lru_gen_visit visit;
	unsigned long budget;

	/* Before a kill, and before memory.low yields, every memcg must have been tried. */
	if (mem_cgroup_disabled() || !root_reclaim(sc) || sc->priority <= LRU_GEN_DESPERATE ||
	    sc->memcg_full_walk || sc->memcg_low_reclaim)
		return false;

	lru_add_drain();
	pass.nr_members = lru_gen_nr_members(&pgdat->memcg_lru);
	pass.node_size = lru_gen_node_size(pgdat, sc);
	pass.wanted = lru_gen_node_goal(&pass);
	budget = lru_gen_scan_budget(sc, pass.wanted, pass.node_size);

	/* Give up after two laps in which nobody had anything to give, and a few visits more. */
	while (!lru_gen_pass_done(&pass) && pass.scanned < budget &&
	       pass.fruitless++ < 2 * pass.nr_members + SWAP_CLUSTER_MAX &&
	       lru_gen_next_visit(&pass, &visit)) {
		lru_gen_visit(&pass, &visit);
		cond_resched();
	}
	return true;
}
