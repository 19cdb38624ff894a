// SPDX-License-Identifier: GPL-2.0
/* Checks the invariants of gens.h by visiting every folio. For tests only. */
#include "gens.h"

/* Adds the pages of @part to @nr_pages. KUnit's generations have no @lruvec. */
static const char *check_part(struct list_head *part, const struct lru_gen_source *source, int zone,
			      struct lruvec *lruvec, unsigned long *nr_pages)
{
	struct folio *folio;

	list_for_each_entry(folio, part, lru) {
		if (lru_gen_folio_slot(folio) != source->slot)
			return "a folio's flags name another slot";
		if (folio_is_file_lru(folio) != source->type || folio_zonenum(folio) != zone)
			return "a folio is on the list of another type or zone";
		if (folio_test_active(folio) != source->class || folio_test_unevictable(folio))
			return "a folio is on the list of another class";
		if (lruvec && !folio_matches_lruvec(folio, lruvec))
			return "a folio belongs to another lruvec";
		*nr_pages += folio_nr_pages(folio);
	}
	return NULL;
}

static const char *check_list(struct lru_gen_gens *gens, int slot, int n, struct lruvec *lruvec)
{
	struct lru_gen_list *list = lru_gen_nth_list(gens, slot, n);
	struct lru_gen_source source = lru_gen_nth_source(slot, n);
	int zone = n % MAX_NR_ZONES;
	unsigned long nr_pages = 0;
	const char *fault = check_part(&list->folios, &source, zone, lruvec, &nr_pages);

	for (int mark = 0; slot == LRU_GEN_OLDEST_SLOT && mark < LRU_GEN_NR_MARKS; mark++)
		fault = fault ?: check_part(&lru_gen_nth_tail(gens, n)[mark], &source, zone, lruvec,
					    &nr_pages);
	return fault ?: nr_pages == list->nr_pages ? NULL : "a list's size is wrong";
}

/* Returns what is wrong, or NULL. @lruvec, if any, is the one that @gens belong to. */
const char *lru_gen_check_gens(struct lru_gen_gens *gens, struct lruvec *lruvec)
{
	unsigned long nr_pages[LRU_GEN_NR_TYPES] = {};

	for (int slot = 0; slot < LRU_GEN_NR_SLOTS; slot++) {
		for (int i = 0; i < LRU_GEN_LISTS_PER_SLOT; i++) {
			const char *fault = check_list(gens, slot, i, lruvec);

			if (fault)
				return fault;
			nr_pages[lru_gen_nth_source(slot, i).type] +=
				lru_gen_nth_list(gens, slot, i)->nr_pages;
		}
	}
	return memcmp(nr_pages, gens->nr_pages, sizeof(nr_pages)) ? "the total size is wrong" :
								    NULL;
}

static const char *check_counter(struct lruvec *lruvec, int type, int class, int zone)
{
	enum lru_list lru = lru_gen_counter(type, class);
	unsigned long nr_pages = 0;
	struct folio *folio;

	for (int slot = 0; slot < LRU_GEN_NR_SLOTS; slot++)
		nr_pages += lruvec->lru_gen.gens.lists[slot][type][class][zone].nr_pages;

	if (type == LRU_GEN_FILE) {
		unsigned long inactive = lruvec->lru_gen.inactive.nr_pages[zone];

		if (class == LRU_GEN_PROTECTED && inactive > nr_pages)
			return "more protected pages count as inactive than there are";
		nr_pages += class == LRU_GEN_PROTECTED ? -inactive : inactive;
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

static const char *check_members(struct lru_gen *lru_gen)
{
#ifdef CONFIG_MEMCG
	for (int level = 0; lru_gen->capacity && level < LRU_GEN_NR_LEVELS; level++)
		if (READ_ONCE(lru_gen->members[level].online) &&
		    !READ_ONCE(lru_gen->members[level].queued))
			return "it has folios, but is not on a memcg LRU";
#endif
	return lru_gen_nr_pages(&lru_gen->gens) && !lru_gen->anon_stuck && !lru_gen->capacity ?
	       "it has folios, but its domains do not know" : NULL;
}

/*
 * Returns the first fault, or NULL.
 *
 * Context: Takes the lru_lock, for as long as it takes to visit every folio.
 */
const char *lru_gen_check(struct lruvec *lruvec)
{
	const char *fault;

	lruvec_lock_irq(lruvec);
	fault = lru_gen_check_gens(&lruvec->lru_gen.gens, lruvec) ?:
		check_members(&lruvec->lru_gen);
	for_each_lru_gen_type(type)
		for_each_lru_gen_class(class)
			for (int zone = 0; zone < MAX_NR_ZONES; zone++)
				fault = fault ?: check_counter(lruvec, type, class, zone);
	lruvec_unlock_irq(lruvec);
	return fault;
}
