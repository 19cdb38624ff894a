// SPDX-License-Identifier: GPL-2.0
/*
 * When and how a generation opens.
 *
 * First a walk moves the folios that page tables show as used into the youngest
 * generation. Then the second oldest generation is merged into the oldest, and
 * its slot opens as the new youngest. Reclaim does this in bounded steps between
 * its batches, and any reclaimer may take the next step.
 */
#include <linux/sched/signal.h>
#include <trace/events/lru_gen.h>

#include "../internal.h"
#include "aging.h"
#include "control.h"
#include "domain.h"
#include "gens.h"

unsigned long lru_gen_min_ttl __read_mostly;

/* With min_ttl_ms set, two generations must span it, or the oldest would be too young. */
static bool aging_due(const struct lru_gen_gens *gens, const struct lru_gen_sizes *sizes,
		      bool min_ttl_applies)
{
	unsigned long ttl = READ_ONCE(lru_gen_min_ttl);

	if (ttl && jiffies - READ_ONCE(gens->birth[0].jiffies) < DIV_ROUND_UP(ttl, 2))
		return false;
	return min_ttl_applies || lru_gen_aging_due(sizes);
}

/* User space and min_ttl_ms count on a look at every table, whatever that costs. */
static bool must_walk_all(const struct lru_gen_walk *walk)
{
	return walk->requested || READ_ONCE(lru_gen_min_ttl);
}

static void begin_aging(struct lruvec *lruvec, const struct lru_gen_walk *walk, bool may_walk)
{
	struct lru_gen_aging *aging = &lruvec->lru_gen.aging;
	bool whole = must_walk_all(walk);

	/* A node without memory must leave no cursor on an mm list: see drop_cursor(). */
	if ((may_walk || whole) && lru_gen_features() & LRU_GEN_FEATURE_WALKS &&
	    node_state(lruvec_pgdat(lruvec)->node_id, N_MEMORY)) {
		lru_gen_begin_walk(lruvec, whole);
		WRITE_ONCE(aging->phase, LRU_GEN_WALKING);
	} else {
		WRITE_ONCE(aging->phase, LRU_GEN_MERGING);
	}
}

/* Go on until @walk's budget is spent. Returns true if a generation opened. */
static bool continue_aging(struct lruvec *lruvec, struct lru_gen_walk *walk)
{
	struct lru_gen_aging *aging = &lruvec->lru_gen.aging;
	struct lru_gen_gens *gens = &lruvec->lru_gen.gens;
	bool opened, reused;

	lockdep_assert_held(&aging->lock);

	if (aging->phase == LRU_GEN_WALKING) {
		long budget = walk->budget;
		bool done = lru_gen_walk_step(lruvec, walk);

		if (!must_walk_all(walk)) {
			aging->debt += budget - walk->budget;
			done |= lru_gen_walk_is_spent(aging->debt, walk->capacity);
		}
		if (!done)
			return false;
		WRITE_ONCE(aging->phase, LRU_GEN_MERGING);
	}

	do {
		cond_resched();
		lruvec_lock_irq(lruvec);
		/* User space counts generations, and min_ttl_ms goes by when they opened. */
		reused = !walk->requested && !READ_ONCE(lru_gen_min_ttl) &&
			 lru_gen_reuse_youngest(gens, lru_gen_now(lruvec));
		opened = !reused && lru_gen_merge_oldest(gens);
		if (opened)
			lru_gen_open(gens, lru_gen_now(lruvec));
		lruvec_unlock_irq(lruvec);
		walk->budget -= LRU_GEN_LOCK_BATCH;
	} while (!opened && !reused && walk->budget > 0);

	if (opened || reused)
		WRITE_ONCE(aging->phase, LRU_GEN_RESTING);
	if (opened)
		trace_lru_gen_age(lruvec, walk->requested);
	return opened;
}

/**
 * lru_gen_age_step - Do a share of the aging, if any is due and nobody else is at it.
 * @lruvec: The lruvec being reclaimed.
 * @sizes: Its sizes.
 * @walk: The size and scope of the step.
 * @min_ttl_applies: Age by the wall clock too, since min_ttl_ms limits this reclaimer.
 *
 * Context: May sleep.
 * Return: whether @sizes is out of date.
 */
bool lru_gen_age_step(struct lruvec *lruvec, const struct lru_gen_sizes *sizes,
		      struct lru_gen_walk *walk, bool min_ttl_applies)
{
	struct lru_gen_aging *aging = &lruvec->lru_gen.aging;
	struct lru_gen_gens *gens = &lruvec->lru_gen.gens;

	if (READ_ONCE(aging->phase) == LRU_GEN_RESTING && !aging_due(gens, sizes, min_ttl_applies))
		return false;

	if (!mutex_trylock(&aging->lock))
		return false;

	/* Someone else may have opened a generation since @sizes. */
	if (aging->phase == LRU_GEN_RESTING && sizes->max_seq == gens->max_seq)
		begin_aging(lruvec, walk, lru_gen_affords_walk(&aging->debt, sizes));
	if (aging->phase != LRU_GEN_RESTING)
		continue_aging(lruvec, walk);

	mutex_unlock(&aging->lock);
	return true;
}

/**
 * lru_gen_age_now - Open a generation for user space.
 * @lruvec: The lruvec.
 * @seq: The youngest generation that the caller knows of.
 * @types: The types of folio to look for in page tables.
 * @thorough: Skip no idle process and no cold table.
 *
 * Context: May sleep.
 * Return: 0, -EINVAL for a future @seq, -EEXIST if another ager came first, or -EINTR.
 */
int lru_gen_age_now(struct lruvec *lruvec, unsigned long seq, unsigned int types, bool thorough)
{
	struct lru_gen_walk walk = { .types = types, .thorough = thorough, .requested = true };
	struct lru_gen_aging *aging = &lruvec->lru_gen.aging;
	unsigned long max_seq = READ_ONCE(lruvec->lru_gen.gens.max_seq);
	int err = 0;

	if (seq > max_seq)
		return -EINVAL;

	/* Accesses that wait in per-CPU batches belong to the generation that closes. */
	lru_add_drain_all();

	if (mutex_lock_killable(&aging->lock))
		return -EINTR;

	if (max_seq != lruvec->lru_gen.gens.max_seq)
		err = -EEXIST;
	else
		begin_aging(lruvec, &walk, true);

	while (!err) {
		walk.budget = LRU_GEN_AGING_STEP;
		if (continue_aging(lruvec, &walk))
			break;
		if (fatal_signal_pending(current))
			err = -EINTR;
	}

	mutex_unlock(&aging->lock);
	return err;
}
