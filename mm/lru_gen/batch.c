// SPDX-License-Identifier: GPL-2.0
/*
 * Isolating, shrinking and counting one batch of folios. Part of mm/vmscan.c.
 */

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
