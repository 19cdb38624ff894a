// SPDX-License-Identifier: GPL-2.0
/* Checks the invariants of internal.h by visiting every folio. For tests only. */
#include <linux/seq_file.h>

#include "internal.h"

static const char *check_list(struct lru_gen_list *list, const struct lru_gen_source *source,
			      int zone)
{
	unsigned long nr_pages = 0;
	struct folio *folio;

	list_for_each_entry(folio, &list->folios, lru) {
		if (lru_gen_folio_slot(folio) != source->slot)
			return "a folio's flags name another slot";
		if (folio_is_file_lru(folio) != source->type || folio_zonenum(folio) != zone)
			return "a folio is on the list of another type or zone";
		if (folio_test_active(folio) != source->class || folio_test_unevictable(folio))
			return "a folio is on the list of another class";
		nr_pages += folio_nr_pages(folio);
	}
	return nr_pages == list->nr_pages ? NULL : "a list's size is wrong";
}

/* The caller holds the lru_lock. Returns what is wrong, or NULL. */
const char *lru_gen_check_gens(struct lru_gen_gens *gens)
{
	unsigned long nr_pages = 0;

	for (int slot = 0; slot < LRU_GEN_NR_SLOTS; slot++) {
		for (int i = 0; i < LRU_GEN_LISTS_PER_SLOT; i++) {
			struct lru_gen_list *list = lru_gen_nth_list(gens, slot, i);
			struct lru_gen_source source = lru_gen_nth_source(slot, i);
			const char *fault = check_list(list, &source, i % MAX_NR_ZONES);

			if (fault)
				return fault;
			nr_pages += list->nr_pages;
		}
	}
	return nr_pages == gens->nr_pages ? NULL : "the total size is wrong";
}

static const char *check_counter(struct lruvec *lruvec, int type, int class, int zone)
{
	enum lru_list lru = lru_gen_counter(type, class);
	unsigned long nr_pages = 0;
	struct folio *folio;

	for (int slot = 0; slot < LRU_GEN_NR_SLOTS; slot++) {
		struct lru_gen_list *list = &lruvec->lru_gen.gens.lists[slot][type][class][zone];

		list_for_each_entry(folio, &list->folios, lru)
			if (!folio_matches_lruvec(folio, lruvec))
				return "a folio belongs to another lruvec";
		nr_pages += list->nr_pages;
	}

	list_for_each_entry(folio, &lruvec->lists[lru], lru) {
		if (lru_gen_folio_slot(folio) >= 0)
			return "a folio on a classic list has a generation";
		if (folio_zonenum(folio) == zone)
			nr_pages += folio_nr_pages(folio);
	}

	if (!mem_cgroup_disabled() && nr_pages != mem_cgroup_get_zone_lru_size(lruvec, lru, zone))
		return "the memcg's active or inactive size is wrong";
	return NULL;
}

/* The rows of lru_gen_check: "ok", or the first fault. */
void lru_gen_show_check(struct seq_file *m, struct lruvec *lruvec)
{
	struct lru_gen *lru_gen = &lruvec->lru_gen;
	const char *fault;

	lruvec_lock_irq(lruvec);
	fault = lru_gen_check_gens(&lru_gen->gens);
	for_each_lru_gen_type(type)
		for (int class = 0; class < LRU_GEN_NR_CLASSES; class++)
			for (int zone = 0; zone < MAX_NR_ZONES; zone++)
				fault = fault ?: check_counter(lruvec, type, class, zone);

	if (!fault && lru_gen->gens.nr_pages && READ_ONCE(lru_gen->member.online) &&
	    !READ_ONCE(lru_gen->member.queued))
		fault = "it has folios, but is not on the memcg LRU";
	lruvec_unlock_irq(lruvec);

	WARN_ONCE(fault, "lru_gen: %s\n", fault);
	seq_printf(m, "  %s\n", fault ?: "ok");
}
