// SPDX-License-Identifier: GPL-2.0
/*
 * Setting up an lruvec, and folios joining and leaving it.
 */
#include "internal.h"
#include "memcg_lru.h"

#define CREATE_TRACE_POINTS
#include <trace/events/lru_gen.h>

void lru_gen_init_lruvec(struct lruvec *lruvec)
{
	struct lru_gen *lru_gen = &lruvec->lru_gen;

	lru_gen_init_gens(&lru_gen->gens, lru_gen_enabled());
	lru_gen->feedback.busy_at = jiffies;
	mutex_init(&lru_gen->aging.lock);
	INIT_LIST_HEAD(&lru_gen->aging.cursor.list);
	lru_gen->aging.cursor.is_cursor = true;
	lru_gen->aging.harvested_at = jiffies;
}

bool __lru_gen_add_folio(struct lruvec *lruvec, struct folio *folio, bool tail)
{
	struct lru_gen_gens *gens = &lruvec->lru_gen.gens;
	long nr_pages = folio_nr_pages(folio);

	if (folio_test_unevictable(folio)) {
		lru_gen_forget_age(folio);
		return false;
	}

	/* What reclaim puts back, and what keeps its age or PG_lru, has not arrived. */
	if (!tail && !folio_test_lru(folio) && !(READ_ONCE(folio->flags.f) & LRU_REFS_MASK))
		WRITE_ONCE(gens->clock, gens->clock + nr_pages);

	lru_gen_link(gens, folio, tail);
	update_lru_size(lruvec, folio_lru_list(folio), folio_zonenum(folio), nr_pages);
	lru_gen_note_folios(lruvec);
	return true;
}

void __lru_gen_del_folio(struct lruvec *lruvec, struct folio *folio)
{
	lru_gen_unlink(&lruvec->lru_gen.gens, folio);
	update_lru_size(lruvec, folio_lru_list(folio), folio_zonenum(folio),
			-folio_nr_pages(folio));
}
