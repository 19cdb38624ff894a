// SPDX-License-Identifier: GPL-2.0
/*
 * Evicting from one lruvec, a batch at a time. Part of mm/vmscan.c.
 */

/* Page-table entries in one step of aging: a walk then outruns eviction many times over. */
#define LRU_GEN_AGING_STEP	4096
/* From this priority on, reclaim has failed thrice and stops being choosy. */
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
		spare += zone_page_state(zone, NR_FREE_PAGES) - high_wmark_pages(zone);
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

	/* At zero, only the page allocator may swap, and only to avoid a kill. */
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
	run->terms = (struct lru_gen_terms){};
	run->terms.min_age[LRU_GEN_PROTECTED] = lru_gen_min_protected_age(sc);
	run->types = lru_gen_reclaimable_types(lruvec_pgdat(lruvec), lruvec_memcg(lruvec), sc,
					       &run->terms.swappiness);
	run->aged_types = (run->types & BIT(LRU_GEN_ANON)) || lru_gen_anon_in_play(lruvec) ?
			  LRU_GEN_ALL_TYPES : BIT(LRU_GEN_FILE);
	run->restricted = run->types != run->aged_types ||
			  sc->reclaim_idx < lruvec_pgdat(lruvec)->nr_zones - 1;
	run->scanned = 0;
	run->reclaimed = 0;
	run->writing = 0;
	run->in_use = 0;
	lru_gen_recount(run);
}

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

	if (isolated > listed / 8)
		reclaim_throttle(pgdat, VMSCAN_THROTTLE_ISOLATED);
	else
		wake_throttle_isolated(pgdat);
}

/**
 * struct lru_gen_batch - Folios on their way out.
 * @source: Where they came from.
 * @folios: Those that have not been freed.
 * @scanned: Pages looked at to find them.
 * @taken: Pages isolated.
 * @reclaimed: Pages freed.
 * @writing: Pages whose write to swap has begun, and not yet ended.
 * @in_use: Pages that were found used.
 * @stat: What became of the others.
 */
struct lru_gen_batch {
	struct lru_gen_source source;
	struct list_head folios;
	unsigned long scanned;
	unsigned long taken;
	unsigned long reclaimed;
	unsigned long writing;
	unsigned long in_use;
	struct reclaim_stat stat;
};

/* Returns false if there is no list to take from. */
static bool lru_gen_isolate_batch(struct lru_gen_run *run, struct lru_gen_batch *batch,
				  unsigned long nr_pages)
{
	struct lru_gen_source *source = &batch->source;
	struct lruvec *lruvec = run->lruvec;
	struct lru_gen *lru_gen = &lruvec->lru_gen;
	bool found;
	int zone = -1;

	run->terms.tilt = (int)get_random_u32_below(2 * LRU_GEN_MAX_TILT + 1) - LRU_GEN_MAX_TILT;

	lruvec_lock_irq(lruvec);
	lru_gen_update_feedback(&lru_gen->feedback, lru_gen_whole_census(run), lru_gen->gens.clock);

	found = lru_gen_choose(lru_gen, &run->census, &run->terms, source);
	if (found)
		zone = lru_gen_choose_zone(lru_gen_source_lists(&lru_gen->gens, source),
					   run->sc->reclaim_idx);
	/* A generation that opened since the census has given the slots new ages. */
	if (zone >= 0 && run->census.max_seq == lru_gen->gens.max_seq)
		batch->taken = lru_gen_isolate(&lru_gen->gens, source, zone, nr_pages,
					       run->sc->may_unmap, &batch->folios, &batch->scanned);
	if (batch->taken) {
		update_lru_size(lruvec, lru_gen_counter(source->type, source->class), zone,
				-batch->taken);
		__mod_node_page_state(lruvec_pgdat(lruvec), NR_ISOLATED_ANON + source->type,
				      batch->taken);
	}
	lruvec_unlock_irq(lruvec);
	return found;
}

/*
 * Go through the folios that shrink_folio_list() kept. It activates those that
 * wait for a write, to get them out of the way, but they have not been reused:
 * they go on probation, and to the doomed list when the write ends. A write that
 * has ended already found its folio isolated, so that folio moves to @written.
 */
static void lru_gen_sort_leftovers(struct lru_gen_batch *batch, struct list_head *folios,
				   struct list_head *written)
{
	struct folio *folio, *next;

	list_for_each_entry_safe(folio, next, folios, lru) {
		bool busy = folio_test_writeback(folio) || folio_test_dirty(folio);

		if (folio_test_active(folio)) {
			if (busy && folio_test_reclaim(folio))
				folio_clear_active(folio);
			else
				batch->in_use += folio_nr_pages(folio);
		} else if (folio_test_writeback(folio)) {
			batch->writing += folio_nr_pages(folio);
		} else if (written && !busy && !folio_mapped(folio) &&
			   folio_test_swapcache(folio) && !folio_test_locked(folio)) {
			list_move(&folio->lru, written);
		}
	}
}

/*
 * User space asked for an amount, and may wait. If the writes under way will make
 * it up, going on would only swap out more than that.
 */
static void lru_gen_await_writes(struct lru_gen_batch *batch, unsigned long wanted)
{
	unsigned long coming = batch->reclaimed;
	struct folio *folio;

	list_for_each_entry(folio, &batch->folios, lru)
		if (folio_test_swapcache(folio) && folio_test_writeback(folio))
			coming += folio_nr_pages(folio);
	if (coming < wanted)
		return;

	list_for_each_entry(folio, &batch->folios, lru)
		if (folio_test_swapcache(folio) && folio_wait_writeback_killable(folio))
			break;
}

static void lru_gen_shrink_batch(struct lru_gen_run *run, struct lru_gen_batch *batch,
				 unsigned long wanted)
{
	struct mem_cgroup *memcg = lruvec_memcg(run->lruvec);
	struct pglist_data *pgdat = lruvec_pgdat(run->lruvec);
	struct scan_control *sc = run->sc;
	struct reclaim_stat again;
	LIST_HEAD(written);

	batch->reclaimed = shrink_folio_list(&batch->folios, pgdat, sc, &batch->stat, false, memcg);
	if (sc->proactive)
		lru_gen_await_writes(batch, wanted - min(wanted, run->writing));
	lru_gen_sort_leftovers(batch, &batch->folios, &written);

	if (!list_empty(&written)) {
		unsigned long nr_scanned = sc->nr_scanned;

		batch->reclaimed += shrink_folio_list(&written, pgdat, sc, &again, false, memcg);
		batch->stat.nr_demoted += again.nr_demoted;
		sc->nr_scanned = nr_scanned;
		lru_gen_sort_leftovers(batch, &written, NULL);
		list_splice(&written, &batch->folios);
	}

	move_folios_to_lru(&batch->folios);
	mod_node_page_state(pgdat, NR_ISOLATED_ANON + batch->source.type, -batch->taken);
	handle_reclaim_writeback(batch->taken, pgdat, sc, &batch->stat);
	sc->nr.writeback += batch->writing;
}

static void lru_gen_account_batch(struct lru_gen_run *run, const struct lru_gen_batch *batch)
{
	const struct reclaim_stat *stat = &batch->stat;
	int offset = reclaimer_offset(run->sc);
	struct lruvec *lruvec = run->lruvec;
	int type = batch->source.type;

	mod_lruvec_state(lruvec, PGSCAN_KSWAPD + offset, batch->scanned);
	mod_lruvec_state(lruvec, PGSCAN_ANON + type, batch->scanned);
	mod_lruvec_state(lruvec, PGSTEAL_KSWAPD + offset, batch->reclaimed);
	mod_lruvec_state(lruvec, PGSTEAL_ANON + type, batch->reclaimed);
	if (batch->scanned > batch->reclaimed)
		mod_lruvec_state(lruvec, PGROTATE_ANON + type, batch->scanned - batch->reclaimed);
	if (stat->nr_demoted)
		mod_lruvec_state(lruvec, PGDEMOTE_KSWAPD + offset, stat->nr_demoted);

	if (batch->source.class == LRU_GEN_PROTECTED)
		mod_lruvec_state(lruvec, PGREFILL, batch->scanned);
	else if (batch->in_use)
		lru_gen_count_pages(lruvec, LRU_GEN_PROMOTED, type, batch->in_use);

	lru_gen_count_pages(lruvec, LRU_GEN_EVICTED, type, batch->reclaimed);
	trace_lru_gen_evict(lruvec, lru_gen_slot_age(&lruvec->lru_gen.gens, batch->source.slot),
			    type, batch->source.class, batch->scanned, batch->reclaimed);

	run->sc->nr_reclaimed += batch->reclaimed;
	run->reclaimed += batch->reclaimed;
	run->writing += batch->writing;
	if (batch->source.slot == LRU_GEN_DOOMED_SLOT && type == LRU_GEN_ANON)
		run->writing -= min(run->writing, batch->reclaimed);
	run->in_use += batch->in_use + stat->nr_ref_keep;
}

/*
 * Whether to try the other lists before this one again. Its folios may be dirty
 * or pinned, and no refault will ever say so. Pinned ones can look used, too.
 */
static bool lru_gen_hit_obstacle(const struct lru_gen_batch *batch, int priority)
{
	if (batch->reclaimed || batch->writing || priority > LRU_GEN_STRUGGLING)
		return false;
	return priority <= LRU_GEN_DESPERATE || !(batch->in_use + batch->stat.nr_ref_keep);
}

static bool lru_gen_unblock(struct lru_gen_terms *terms)
{
	if (!memchr_inv(terms->blocked, 0, sizeof(terms->blocked)))
		return false;

	memset(terms->blocked, 0, sizeof(terms->blocked));
	return true;
}

/* Try to evict up to @nr_pages. Returns false if there is nothing to try. */
static bool lru_gen_evict_batch(struct lru_gen_run *run, unsigned long nr_pages)
{
	struct lru_gen_batch batch = { .folios = LIST_HEAD_INIT(batch.folios) };

	if (!lru_gen_isolate_batch(run, &batch, umin(nr_pages, LRU_GEN_LOCK_BATCH)))
		return lru_gen_unblock(&run->terms);

	if (batch.taken)
		lru_gen_shrink_batch(run, &batch, nr_pages);
	lru_gen_account_batch(run, &batch);

	/* A batch that a race left empty counts too, so that the run ends. */
	run->scanned += max(batch.scanned, 1UL);

	if (lru_gen_hit_obstacle(&batch, run->sc->priority))
		run->terms.blocked[batch.source.type][batch.source.class] = true;

	cond_resched_tasks_rcu_qs();
	return true;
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
			.may_defer = !sc->proactive,
		};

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
