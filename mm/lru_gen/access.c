// SPDX-License-Identifier: GPL-2.0
/*
 * Recording that folios were used.
 *
 * One rule serves read() and page tables. The first use of a folio is the one
 * that brought it in, or the one that readahead foresaw, and only marks it.
 * The second protects it. Uses move it to the youngest generation, but see
 * is_too_old() for a first read.
 */
#include <linux/folio_batch.h>
#include <linux/page_idle.h>

#include "internal.h"

/* A run of promotions of one type in one zone: the counters cost more than the moves. */
struct promotions {
	int type;
	int zone;
	long nr_pages;
};

static void account_promotions(struct lruvec *lruvec, const struct promotions *run)
{
	if (!run->nr_pages)
		return;

	update_lru_size(lruvec, lru_gen_counter(run->type, LRU_GEN_PROBATION), run->zone,
			-run->nr_pages);
	update_lru_size(lruvec, lru_gen_counter(run->type, LRU_GEN_PROTECTED), run->zone,
			run->nr_pages);
	__count_vm_events(PGACTIVATE, run->nr_pages);
	count_memcg_events(lruvec_memcg(lruvec), PGACTIVATE, run->nr_pages);
	lru_gen_count_pages(lruvec, LRU_GEN_PROMOTED, run->type, run->nr_pages);
}

static void record_accesses(struct lruvec *lruvec, struct folio **folios, int nr, bool executable)
{
	struct promotions run = {};

	for (int i = 0; i < nr;) {
		int type = folio_is_file_lru(folios[i]);
		int zone = folio_zonenum(folios[i]);
		long promoted;

		if (lru_gen_folio_slot(folios[i]) < 0) {
			i++;
			continue;
		}

		/* A miss on program text stalls everything, so it gets the benefit of the doubt. */
		i += lru_gen_touch_alike(&lruvec->lru_gen.gens, folios + i, nr - i,
					 executable && type == LRU_GEN_FILE, &promoted);
		if (!promoted)
			continue;

		if (run.type != type || run.zone != zone) {
			account_promotions(lruvec, &run);
			run = (struct promotions){ .type = type, .zone = zone };
		}
		run.nr_pages += promoted;
	}
	account_promotions(lruvec, &run);
}

/*
 * Memory failure uncharges a folio whatever its references. folio_lruvec() warns
 * of such a folio, and folio_lruvec_lock() retries for ever. The caller holds RCU.
 */
static struct lruvec *likely_lruvec(struct folio *folio)
{
	return mem_cgroup_lruvec(folio_memcg(folio), folio_pgdat(folio));
}

/* Drain a per-CPU batch of mm/folio.c. A folio that loses its memcg meanwhile loses its use. */
void lru_gen_record_batch(struct folio_batch *fbatch)
{
	struct folio **folios = fbatch->folios;
	int left = folio_batch_count(fbatch);

	while (left) {
		struct lruvec *lruvec;
		int nr = 0;

		guard(rcu)();
		lruvec = likely_lruvec(folios[0]);
		guard(spinlock_irqsave)(&lruvec->lru_lock);
		while (nr < left && folio_matches_lruvec(folios[nr], lruvec))
			nr++;
		record_accesses(lruvec, folios, nr, false);
		nr = max(nr, 1);
		folios += nr;
		left -= nr;
	}
	folios_put(fbatch);
}

/**
 * lru_gen_record_accesses - Record uses that were found in a page table.
 * @lruvec: Where the folios were a moment ago.
 * @folios: The folios, kept alive by the page table lock.
 * @nr: Their number.
 * @executable: Whether the mapping is of program text.
 */
void lru_gen_record_accesses(struct lruvec *lruvec, struct folio **folios, int nr,
			     bool executable)
{
	lruvec_lock_irq(lruvec);
	/* Reparenting moves all of an lruvec's folios at once, under this lock. */
	if (folio_matches_lruvec(folios[nr - 1], lruvec))
		record_accesses(lruvec, folios, nr, executable);
	lruvec_unlock_irq(lruvec);
}

/*
 * A first read leaves a folio where it is, or the pages that a stream is done
 * with would outlast its readahead. But user space that ages wants to see it.
 */
static bool is_too_old(struct folio *folio, int slot)
{
	struct lru_gen *lru_gen;

	guard(rcu)();
	lru_gen = &likely_lruvec(folio)->lru_gen;
	if (slot == READ_ONCE(lru_gen->gens.youngest))
		return false;

	return folio_test_referenced(folio) || folio_test_active(folio) ||
	       slot == LRU_GEN_DOOMED_SLOT || READ_ONCE(lru_gen->aging.requested);
}

/**
 * lru_gen_mark_accessed - Record a use without the lru_lock, if that is possible.
 * @folio: The folio. It may be on any list, or on none.
 *
 * A folio needs the lock once to be protected, and then once in a generation.
 *
 * Return: false if the folio has to move, through lru_gen_record_batch().
 */
bool lru_gen_mark_accessed(struct folio *folio)
{
	int slot = lru_gen_folio_slot(folio);

	if (folio_test_idle(folio))
		folio_clear_idle(folio);

	if (slot >= 0 && is_too_old(folio, slot))
		return false;

	if (!folio_test_referenced(folio)) {
		folio_set_referenced(folio);
		return true;
	}

	return folio_test_active(folio) || folio_test_unevictable(folio);
}
