// SPDX-License-Identifier: GPL-2.0
/*
 * Evicting from one lruvec, a batch at a time. Part of mm/vmscan.c.
 */

/* Page-table entries in one step of aging: a walk then outruns eviction many times over. */
#define LRU_GEN_AGING_STEP	4096

/* As too_many_isolated(), which goes by the inactive list; probation can be tiny. */
static void lru_gen_wait_for_isolated(struct pglist_data *pgdat, struct scan_control *sc)
{
	unsigned long isolated = node_page_state(pgdat, NR_ISOLATED_ANON) +
				 node_page_state(pgdat, NR_ISOLATED_FILE);
	unsigned long listed = 0;
	enum lru_list lru;

	if (current_is_kswapd() || !gfp_has_io_fs(sc->gfp_mask))
		return;

	for_each_evictable_lru(lru)
		listed += node_page_state(pgdat, NR_LRU_BASE + lru);

	/* An eighth stands in for the inactive list's usual share. */
	if (isolated > listed / 8)
		reclaim_throttle(pgdat, VMSCAN_THROTTLE_ISOLATED);
	else
		wake_throttle_isolated(pgdat);
}

static void lru_gen_apply_min_ttl(struct lru_gen_run *run, unsigned long ttl)
{
	const struct lru_gen_census *census = &run->census;
	bool pending = false;
	int age = lru_gen_ttl_min_age(&run->lruvec->lru_gen.gens, census, ttl, jiffies, &pending);

	run->terms.min_age[LRU_GEN_PROTECTED] = max(age, lru_gen_min_protected_age(run->sc));
	run->sc->min_ttl_pending |= pending;
	for_each_lru_gen_type(type)
		run->sc->min_ttl_held |= census->totals[type][LRU_GEN_PROTECTED] &&
					 lru_gen_oldest_age(census, type, LRU_GEN_PROTECTED) < age;
}

/* Evict until @goal pages are freed or @budget pages have been looked at, aging on the way. */
static void lru_gen_evict(struct lru_gen_run *run, unsigned long goal, unsigned long budget)
{
	struct scan_control *sc = run->sc;
	unsigned long ttl = cgroup_reclaim(sc) || sc->proactive ? 0 : READ_ONCE(lru_gen_min_ttl);
	struct blk_plug plug;

	/* One look clears a folio's accessed bits, and the next can evict it. */
	budget = min(budget, 2 * run->census.capacity);

	lru_gen_wait_for_isolated(lruvec_pgdat(run->lruvec), sc);
	blk_start_plug(&plug);

	for (;;) {
		struct lru_gen_walk walk = {
			.types = run->aged_types,
			.budget = umax(run->census.capacity >> sc->priority, LRU_GEN_AGING_STEP),
			.may_defer = sc->proactive ? 0 : LRU_GEN_ALL_TYPES,
		};

		/* The budget is now much of the lruvec, and an exit may have ended the shortage. */
		if (sc->priority <= LRU_GEN_DESPERATE &&
		    lru_gen_kswapd_done(lruvec_pgdat(run->lruvec), sc))
			break;

		if (lru_gen_age_step(run->lruvec, lru_gen_whole_census(run), &walk, ttl))
			lru_gen_recount(run);
		if (ttl)
			lru_gen_apply_min_ttl(run, ttl);

		if (!lru_gen_evict_batch(run, goal - run->reclaimed) ||
		    run->reclaimed >= goal || run->scanned >= budget ||
		    (sc->proactive && signal_pending(current)))
			break;

		/* Folios whose writes have ended wait in a per-CPU batch. */
		lru_add_drain();
		lru_gen_recount(run);
	}

	blk_finish_plug(&plug);
}

/**
 * lru_gen_evict_now - Evict old generations for user space.
 * @lruvec: The lruvec. Its memory.min and memory.low do not apply.
 * @seq: The youngest generation to evict.
 * @swappiness: Up to SWAPPINESS_ANON_ONLY, or LRU_GEN_OWN_SWAPPINESS.
 * @nr_pages: The most pages to evict.
 *
 * Return: 0, -EINVAL if @seq is one of the two youngest or beyond, or -EINTR.
 */
int lru_gen_evict_now(struct lruvec *lruvec, unsigned long seq, int swappiness,
		      unsigned long nr_pages)
{
	struct scan_control sc = {
		.gfp_mask = GFP_KERNEL,
		.reclaim_idx = MAX_NR_ZONES - 1,
		.priority = DEF_PRIORITY,
		.proactive = true,
		.proactive_swappiness = swappiness == LRU_GEN_OWN_SWAPPINESS ? NULL : &swappiness,
		.may_swap = true,
		.may_unmap = true,
		.may_writepage = true,
	};
	unsigned int noreclaim_flag;
	struct lru_gen_run run;
	struct blk_plug plug;
	unsigned long budget;
	int err = 0;

	if (seq > READ_ONCE(lruvec->lru_gen.gens.max_seq) - 2)
		return -EINVAL;

	lru_add_drain_all();
	noreclaim_flag = memalloc_noreclaim_save();
	set_task_reclaim_state(current, &sc.reclaim_state);
	blk_start_plug(&plug);

	lru_gen_begin_run(&run, lruvec, &sc);
	/* A folio that has to be written comes by twice. */
	budget = 2 * run.census.capacity;

	while (run.scanned < budget && run.reclaimed < nr_pages) {
		unsigned long age = run.census.max_seq - seq;

		if (signal_pending(current)) {
			err = -EINTR;
			break;
		}

		if (age > LRU_GEN_OLDEST_AGE)
			break;

		for (int class = 0; class < LRU_GEN_NR_CLASSES; class++)
			run.terms.min_age[class] = age;
		if (!lru_gen_evict_batch(&run, nr_pages - run.reclaimed))
			break;

		lru_add_drain();
		lru_gen_recount(&run);
	}

	blk_finish_plug(&plug);
	set_task_reclaim_state(current, NULL);
	memalloc_noreclaim_restore(noreclaim_flag);
	return err;
}
