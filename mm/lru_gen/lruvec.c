// SPDX-License-Identifier: GPL-2.0
/*
 * Setting up an lruvec, and folios joining and leaving it.
 */
#include "domain.h"
#include "gens.h"

#define CREATE_TRACE_POINTS
#include <trace/events/lru_gen.h>

void lru_gen_init_lruvec(struct lruvec *lruvec)
{
	struct lru_gen *lru_gen = &lruvec->lru_gen;

	lru_gen_init_gens(&lru_gen->gens, lru_gen_enabled());
	lru_gen_init_feedback(&lru_gen->feedback, 0);
	lru_gen->inactive.pressed_at = jiffies - LRU_GEN_LULL_JIFFIES - 1;
	mutex_init(&lru_gen->aging.lock);
	INIT_LIST_HEAD(&lru_gen->aging.cursor.list);
	lru_gen->aging.cursor.is_cursor = true;
	lru_gen->aging.walked_at = jiffies;
}

/* Context: The lru_lock is held, as update_lru_size() asserts. Maybe in an interrupt. */
bool __lru_gen_add_folio(struct lruvec *lruvec, struct folio *folio, bool tail)
{
	struct lru_gen_entry entry;

	if (folio_test_unevictable(folio)) {
		lru_gen_forget_age(folio);
		return false;
	}

	entry = lru_gen_link(&lruvec->lru_gen.gens, folio, tail);
	update_lru_size(lruvec, lru_gen_counter(entry.type, entry.class), entry.zone,
			entry.nr_pages);
	lru_gen_check_capacity(lruvec);

	/* The first doomed folio makes this the cheapest lruvec. */
	if (tail && list_is_singular(&folio->lru))
		lru_gen_request_review(lruvec);
	return true;
}

/* Context: Likewise. */
void __lru_gen_del_folio(struct lruvec *lruvec, struct folio *folio)
{
	struct lru_gen_entry entry = lru_gen_unlink(&lruvec->lru_gen.gens, folio);

	lru_gen_count_removal(lruvec, entry.type, entry.class, entry.zone, entry.nr_pages);
	lru_gen_check_capacity(lruvec);
}
