// SPDX-License-Identifier: GPL-2.0
/*
 * The loop closed: generations, tokens, feedback and choice together run a small
 * page cache. Only the glue, which in the kernel is reclaim itself, is the test's.
 */
#include "fixture.h"

#define NR_FRAMES	2048
/* Pages that can be read again. Those of a scan all have the index NR_PAGES. */
#define NR_PAGES	(2 * NR_FRAMES)
#define TOKEN_MASK	(ULONG_MAX >> 1)

struct cached_page {
	struct folio *folio;
	unsigned long token;
	bool workingset;
	bool has_shadow;
};

struct cache {
	struct kunit *test;
	struct lru_gen lru_gen;
	struct list_head free;
	struct cached_page *pages;
};

static struct cache *new_cache(struct kunit *test)
{
	struct cache *cache = must_alloc(test, sizeof(*cache));

	cache->test = test;
	cache->pages = must_alloc(test, (NR_PAGES + 1) * sizeof(*cache->pages));
	lru_gen_init_gens(&cache->lru_gen.gens, true);
	INIT_LIST_HEAD(&cache->free);
	for (int i = 0; i < NR_FRAMES; i++)
		list_add(&new_folio(test, LRU_GEN_FILE, ZONE_NORMAL, 0)->lru, &cache->free);
	return cache;
}

static void evict_batch(struct cache *cache)
{
	struct lru_gen_terms terms = { .swappiness = MAX_SWAPPINESS / 2 };
	struct lru_gen *lru_gen = &cache->lru_gen;
	struct lru_gen_gens *gens = &lru_gen->gens;
	struct lru_gen_census census;
	struct lru_gen_source source;
	unsigned long scanned;
	struct folio *folio;

	take_full_census(gens, &census);
	if (lru_gen_turnover_due(&census)) {
		open_generations(gens, 1);
		take_full_census(gens, &census);
	}

	lru_gen_update_feedback(&lru_gen->feedback, &census, gens->clock);
	KUNIT_ASSERT_TRUE(cache->test, lru_gen_choose(lru_gen, &census, &terms, &source));
	lru_gen_isolate(gens, &source, ZONE_NORMAL, SWAP_CLUSTER_MAX, true, &cache->free, &scanned);
	KUNIT_ASSERT_FALSE(cache->test, list_empty(&cache->free));

	list_for_each_entry(folio, &cache->free, lru) {
		bool workingset = folio_test_workingset(folio);

		cache->pages[folio->index] = (struct cached_page){
			.token = lru_gen_pack_token(gens->clock, folio_test_referenced(folio),
						    TOKEN_MASK),
			.workingset = workingset,
			.has_shadow = true,
		};
		lru_gen_note_eviction(&lru_gen->feedback, LRU_GEN_FILE, workingset, 1);
	}
}

static bool refault_admitted(struct lru_gen *lru_gen, const struct cached_page *page)
{
	struct lru_gen_shadow shadow = {
		.token = page->token,
		.token_mask = TOKEN_MASK,
		.workingset = page->workingset,
	};
	struct lru_gen_ghost ghost = lru_gen_read_token(&shadow, lru_gen->gens.clock);

	return lru_gen_judge_refault(&lru_gen->feedback, LRU_GEN_FILE, 1, &ghost);
}

static struct folio *read_in(struct cache *cache, int index)
{
	struct cached_page *page = &cache->pages[index];
	struct lru_gen *lru_gen = &cache->lru_gen;
	struct folio *folio;

	if (list_empty(&cache->free))
		evict_batch(cache);

	folio = lru_to_folio(&cache->free);
	list_del(&folio->lru);
	reset_folio(folio, LRU_GEN_FILE, ZONE_NORMAL, 0);
	folio->index = index;
	if (index < NR_PAGES && page->has_shadow && refault_admitted(lru_gen, page))
		folio_set_referenced(folio);

	lru_gen->gens.clock++;
	lru_gen_link(&lru_gen->gens, folio, false);
	return folio;
}

/* Read a range of pages @rounds times over. Returns the misses of the last round. */
static int read_range(struct cache *cache, int first, int nr, int rounds)
{
	int misses = 0;

	while (rounds--) {
		misses = 0;
		for (int index = first; index < first + nr; index++) {
			struct cached_page *page = &cache->pages[index];

			if (!page->folio) {
				page->folio = read_in(cache, index);
				misses++;
			}
			touch_folio(&cache->lru_gen.gens, page->folio, false);
		}
		cond_resched();
	}
	return misses;
}

static void scan(struct cache *cache, int nr)
{
	while (nr--)
		touch_folio(&cache->lru_gen.gens, read_in(cache, NR_PAGES), false);
}

/* LRU would miss all of it after each scan. */
static void a_working_set_survives_scans_larger_than_memory(struct kunit *test)
{
	struct cache *cache = new_cache(test);
	int size = NR_FRAMES / 2;

	read_range(cache, 0, size, 2);
	for (int round = 0; round < 4; round++) {
		scan(cache, 2 * NR_FRAMES);
		KUNIT_EXPECT_LT(test, read_range(cache, 0, size, 1), size / 10);
	}
}

/* LRU would miss every page, and the best policy only the excess. */
static void most_of_a_loop_larger_than_memory_stays(struct kunit *test)
{
	for (int excess = NR_FRAMES / 8; excess <= NR_FRAMES / 2; excess += NR_FRAMES / 16) {
		struct cache *cache = new_cache(test);
		int size = NR_FRAMES + excess, rounds = 8, misses = 0;

		read_range(cache, 0, size, rounds);
		for (int round = 0; round < rounds; round++)
			misses += read_range(cache, 0, size, 1);
		KUNIT_EXPECT_LT_MSG(test, misses / rounds, excess + NR_FRAMES / 8,
				    "with an excess of %d", excess);
	}
}

static void a_new_working_set_displaces_the_old(struct kunit *test)
{
	struct cache *cache = new_cache(test);
	int size = NR_FRAMES * 7 / 8;

	read_range(cache, 0, size, 2);
	KUNIT_EXPECT_LT(test, read_range(cache, size, size, 12), size / 10);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_working_set_survives_scans_larger_than_memory),
	KUNIT_CASE(most_of_a_loop_larger_than_memory_stays),
	KUNIT_CASE(a_new_working_set_displaces_the_old),
	{}
};

static struct kunit_suite workload_suite = {
	.name = "lru_gen_workload",
	.test_cases = cases,
};

kunit_test_suite(workload_suite);
