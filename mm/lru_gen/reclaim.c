// SPDX-License-Identifier: GPL-2.0
/*
 * How much reclaim takes from each lruvec. Part of mm/vmscan.c, which keeps
 * the priority loop, throttling, compaction and kswapd's failure handling.
 */
#undef CREATE_TRACE_POINTS
#include <trace/events/lru_gen.h>

#include "internal.h"
#include "memcg_lru.h"

#include "run.c"
#include "batch.c"
#include "evict.c"

/* At first, pages looked at for each one that is wanted. Lower priorities allow more. */
#define LRU_GEN_SCAN_RATIO	4

static unsigned long lru_gen_scan_budget(struct scan_control *sc, unsigned long goal,
					 unsigned long size)
{
	return max(LRU_GEN_SCAN_RATIO * goal, size >> sc->priority);
}

static unsigned long lru_gen_pages_left(const struct scan_control *sc)
{
	return sc->nr_to_reclaim - min(sc->nr_reclaimed, sc->nr_to_reclaim);
}

/*
 * Reclaim at a limit visits every lruvec below it, and asks each for its share
 * of the usage. Rounding up by an eighth covers memory that is on no list.
 */
static unsigned long lru_gen_share(struct scan_control *sc, unsigned long size)
{
	unsigned long usage = 0;

	/* kswapd's goal is no amount that anyone needs, and it looks again after each pass. */
	if (current_is_kswapd())
		return 0;

#ifdef CONFIG_MEMCG
	if (!root_reclaim(sc))
		usage = page_counter_read(&sc->target_mem_cgroup->memory);
	else if (!mem_cgroup_disabled())
		return 0;
#endif
	size += size / 8;
	return size >= usage ? sc->nr_to_reclaim :
			       mul_u64_u64_div_u64(sc->nr_to_reclaim, size, usage);
}

/*
 * A limit can be met from any node, and a stream on one should not cost the
 * memcg its reused pages on another. So the node with the most file pages that
 * are used once and not missed answers for all. It keeps a quarter of the
 * memcg's pages, without which its feedback would not see them come back.
 */
static unsigned long lru_gen_liable_size(const struct lru_gen_run *run)
{
	const struct lru_gen_census *census = &run->census;
	struct mem_cgroup *memcg = lruvec_memcg(run->lruvec);
	unsigned long total = 0, stream = 0;
	struct scan_control *sc = run->sc;
	struct lruvec *streamer = NULL;
	int nid;

	if (root_reclaim(sc) || num_node_state(N_MEMORY) == 1 ||
	    sc->priority <= LRU_GEN_STRUGGLING || run->terms.swappiness == MAX_SWAPPINESS)
		return census->capacity;

	for_each_node_state(nid, N_MEMORY) {
		struct lruvec *lruvec = mem_cgroup_lruvec(memcg, NODE_DATA(nid));
		unsigned long used_once;
		enum lru_list lru;

		if (!READ_ONCE(lruvec->lru_gen.gens.nr_pages))
			continue;
		/* Demotion uncharges nothing, so the tier below must go on giving. */
		if (can_demote(nid, sc, memcg))
			return census->capacity;

		for_each_evictable_lru(lru)
			if (run->types & BIT(is_file_lru(lru)))
				total += lruvec_lru_size(lruvec, lru, sc->reclaim_idx);

		used_once = lruvec_lru_size(lruvec, LRU_INACTIVE_FILE, sc->reclaim_idx);
		if (used_once > stream && !lru_gen_misses_new_cache(&lruvec->lru_gen.feedback)) {
			stream = used_once;
			streamer = lruvec;
		}
	}

	if (stream < total / 4 + sc->nr_to_reclaim)
		return census->capacity;
	if (streamer == run->lruvec)
		return total;
	return census->doomed[LRU_GEN_ANON] + census->doomed[LRU_GEN_FILE];
}

static void lru_gen_shrink_lruvec(struct lruvec *lruvec, struct scan_control *sc)
{
	struct lru_gen_run run;
	unsigned long size, goal;

	lru_add_drain();
	lru_gen_begin_run(&run, lruvec, sc);
	if (!run.census.capacity)
		return;

	size = apply_proportional_protection(lruvec_memcg(lruvec), sc, run.census.capacity);
	if (size < run.census.capacity) {
		/*
		 * A goal of one page can cost a huge folio. So a protected memcg waits
		 * until unprotected ones, and those with a larger excess, have given.
		 */
		goal = size / 2 >> sc->priority;
	} else {
		size = lru_gen_liable_size(&run);
		goal = lru_gen_share(sc, size);
		if (!goal || sc->priority < DEF_PRIORITY)
			goal = max(goal, size >> sc->priority);
	}

	/* User space asked for an amount. Others are better served by even pressure. */
	goal = min(goal, sc->nr_to_reclaim);
	if (sc->proactive)
		goal = min(goal, lru_gen_pages_left(sc));

	if (goal)
		lru_gen_evict(&run, goal, lru_gen_scan_budget(sc, goal, size));
}

#ifdef CONFIG_MEMCG
#include "memcg_pass.c"
#else
static bool lru_gen_memcg_pass(struct pglist_data *pgdat, struct scan_control *sc)
{
	return false;
}
#endif

/*
 * Reclaim has freed nothing so far. Wait if that is for a reason that will pass,
 * since the callers retry only a few times before they kill.
 */
static void lru_gen_wait_for_progress(struct pglist_data *pgdat, struct scan_control *sc)
{
	unsigned int awaited = max(sc->nr.dirty, sc->nr.writeback);

	if (current_is_kswapd() || sc->hibernation_mode || fatal_signal_pending(current))
		return;

	/* Node reclaim that may not write has other nodes to turn to. */
	if (!sc->may_writepage)
		return;

	if (current_may_throttle() && awaited && (awaited >= sc->nr.taken / 2 || !sc->priority)) {
		if (sc->nr.dirty > sc->nr.writeback)
			wakeup_flusher_threads(WB_REASON_VMSCAN);
		reclaim_throttle(pgdat, VMSCAN_THROTTLE_WRITEBACK);
	} else if (!sc->priority && sc->min_ttl_pending) {
		/* A small part of the grace, which the allocator's retries add up. */
		schedule_timeout_killable(HZ / 10);
	} else if (!sc->priority && sc->min_ttl_held) {
		pr_warn_ratelimited("node %d has nothing to reclaim but memory that lru_gen's min_ttl_ms=%u protects\n",
				    pgdat->node_id, jiffies_to_msecs(READ_ONCE(lru_gen_min_ttl)));
	}
}

static void lru_gen_shrink_node(pg_data_t *pgdat, struct scan_control *sc)
{
	sc->min_ttl_held = false;
	sc->min_ttl_pending = false;

	if (!lru_gen_memcg_pass(pgdat, sc))
		shrink_node_memcgs(pgdat, sc);

	if (!sc->nr_reclaimed && sc->priority <= LRU_GEN_STRUGGLING)
		lru_gen_wait_for_progress(pgdat, sc);
}
