/* SPDX-License-Identifier: GPL-2.0 */
/* Private instances for the KUnit suites. KUnit frees them when a test ends. */
#ifndef _MM_LRU_GEN_TESTS_FIXTURE_H
#define _MM_LRU_GEN_TESTS_FIXTURE_H

#include <kunit/test.h>
#include <linux/prandom.h>

#include "../../internal.h"
#include "../gens.h"

static inline void *must_alloc(struct kunit *test, size_t size)
{
	void *memory = kunit_kzalloc(test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	return memory;
}

static inline unsigned int random_below(struct rnd_state *random, unsigned int limit)
{
	return reciprocal_scale(prandom_u32_state(random), limit);
}

static inline struct lru_gen_gens *new_gens(struct kunit *test)
{
	struct lru_gen_gens *gens = must_alloc(test, sizeof(*gens));

	lru_gen_init_gens(gens, true);
	return gens;
}

/*
 * Test folios are descriptors outside the memory map. They can claim any zone
 * and size, and no PFN walker can find one with PG_lru set and isolate it.
 */
static inline void reset_folio(struct folio *folio, int type, int zone, unsigned int order)
{
	memset(folio, 0, sizeof(*folio));
	set_page_zone(&folio->page, zone);
	folio_set_count(folio, 1);
	atomic_set(&folio->_mapcount, -1);
	folio_set_lru(folio);

	if (type == LRU_GEN_ANON)
		folio_set_swapbacked(folio);
	if (order) {
		__folio_set_head(folio);
		folio_set_order(folio, order);
		atomic_set(&folio->_large_mapcount, -1);
	}
}

static inline struct folio *new_folio(struct kunit *test, int type, int zone, unsigned int order)
{
	struct folio *folio = must_alloc(test, sizeof(*folio));

	reset_folio(folio, type, zone, order);
	return folio;
}

/* A file folio in ZONE_NORMAL arrives: it is youngest, and on probation. */
static inline struct folio *add_folio(struct kunit *test, struct lru_gen_gens *gens,
				      unsigned int order)
{
	struct folio *folio = new_folio(test, LRU_GEN_FILE, ZONE_NORMAL, order);

	lru_gen_link(gens, folio, false);
	return folio;
}

static inline int folio_age(const struct lru_gen_gens *gens, const struct folio *folio)
{
	return lru_gen_slot_age(gens, lru_gen_folio_slot(folio));
}

static inline void open_at(struct lru_gen_gens *gens, unsigned long now)
{
	while (!lru_gen_merge_oldest(gens))
		;
	lru_gen_open(gens, now);
}

/* No time passes. */
static inline void open_generations(struct lru_gen_gens *gens, int nr)
{
	while (nr--)
		open_at(gens, gens->birth[0].clock);
}

/* Isolate from the list that @folio is on. Returns the pages taken. */
static inline unsigned long isolate_beside(struct lru_gen_gens *gens, struct folio *folio,
					   unsigned long nr_pages, struct list_head *isolated)
{
	struct lru_gen_source source = {
		lru_gen_folio_slot(folio), folio_is_file_lru(folio), folio_test_active(folio)
	};
	unsigned long scanned;

	return lru_gen_isolate(gens, &source, folio_zonenum(folio), nr_pages, LRU_GEN_MAPPED_TAKE,
			       isolated, &scanned);
}

/* Returns whether the folio left probation. */
static inline bool touch_folio(struct lru_gen_gens *gens, struct folio *folio, bool protect)
{
	long promoted;

	lru_gen_touch_alike(gens, &folio, 1, protect ? LRU_GEN_USE_SHARED : 0, &promoted);
	return promoted;
}

static inline void count_all(const struct lru_gen_gens *gens, unsigned long now,
			     struct lru_gen_sizes *sizes)
{
	lru_gen_count_sizes(gens, LRU_GEN_ALL_TYPES, MAX_NR_ZONES - 1, now, sizes);
}

/* Of file pages on probation, which is where add_folio() puts them. */
static inline unsigned long idle_time(const struct lru_gen_gens *gens, unsigned long now)
{
	struct lru_gen_sizes sizes;

	count_all(gens, now, &sizes);
	return sizes.idle[LRU_GEN_FILE][LRU_GEN_PROBATION];
}

static inline const char *verdict(struct lru_gen_gens *gens)
{
	return lru_gen_check_gens(gens, NULL) ?: "ok";
}

static inline void add_to_sizes(struct lru_gen_sizes *sizes, int type, int class, int age,
				unsigned long nr_pages)
{
	sizes->pages[type][class][age] += nr_pages;
	sizes->totals[type][class] += nr_pages;
	sizes->capacity += nr_pages;
}

#endif /* _MM_LRU_GEN_TESTS_FIXTURE_H */
