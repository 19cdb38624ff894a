// SPDX-License-Identifier: GPL-2.0
/* How often generations open: by the pages that arrive, and less often when that tells nothing. */
#include "fixture.h"

#define CAPACITY	16384UL
#define BATCH		(CAPACITY / 64)

/* Let @nr_pages arrive in an lruvec of @sizes. Returns the generations that opened. */
static unsigned long let_arrive(struct lru_gen_gens *gens, const struct lru_gen_census *sizes,
				unsigned long nr_pages, unsigned long batch)
{
	unsigned long seq = gens->max_seq;

	for (unsigned long arrived = 0; arrived < nr_pages; arrived += batch) {
		struct lru_gen_census census;

		gens->clock += batch;
		take_full_census(gens, &census);
		memcpy(census.pages, sizes->pages, sizeof(census.pages));
		memcpy(census.totals, sizes->totals, sizeof(census.totals));
		census.capacity = sizes->capacity;
		open_generations(gens, lru_gen_turnover_due(&census));
	}
	return gens->max_seq - seq;
}

static struct lru_gen_census *protected_pages(struct kunit *test, int age, unsigned long nr_pages)
{
	struct lru_gen_census *sizes = must_alloc(test, sizeof(*sizes));

	add_to_census(sizes, LRU_GEN_ANON, LRU_GEN_PROTECTED, age, nr_pages);
	return sizes;
}

static void nothing_is_due_while_nothing_arrives(struct kunit *test)
{
	KUNIT_EXPECT_FALSE(test, lru_gen_turnover_due(protected_pages(test, 0, 0)));
	KUNIT_EXPECT_FALSE(test, lru_gen_turnover_due(protected_pages(test, 0, CAPACITY)));
}

static void a_turnover_of_memory_opens_a_few_generations(struct kunit *test)
{
	for (unsigned long size = CAPACITY; size <= 1024 * CAPACITY; size *= 32) {
		unsigned long opened = let_arrive(new_gens(test), protected_pages(test, 0, size),
						  4 * size, size / 64);

		KUNIT_EXPECT_GE(test, opened, 4);
		KUNIT_EXPECT_LE(test, opened, 4 * 16);
	}
}

static void a_tiny_lruvec_does_not_age_at_every_page(struct kunit *test)
{
	unsigned long opened = let_arrive(new_gens(test), protected_pages(test, 0, 4), 1024, 1);

	KUNIT_EXPECT_GT(test, opened, 0);
	KUNIT_EXPECT_LE(test, opened, 1024 / 8);
}

static void idle_protected_pages_slow_the_aging(struct kunit *test)
{
	struct lru_gen_census *idle = protected_pages(test, LRU_GEN_OLDEST_AGE, CAPACITY);
	struct lru_gen_census *busy = protected_pages(test, 0, CAPACITY);

	KUNIT_EXPECT_LT(test, let_arrive(new_gens(test), idle, 16 * CAPACITY, BATCH),
			let_arrive(new_gens(test), busy, 16 * CAPACITY, BATCH));
}

static void aging_never_stops_however_long_pages_lie_idle(struct kunit *test)
{
	struct lru_gen_census *census = protected_pages(test, LRU_GEN_OLDEST_AGE, CAPACITY);

	census->idle[1] = 256 * CAPACITY;
	for (int age = 2; age < LRU_GEN_NR_GENS; age++)
		census->idle[age] = LONG_MAX;
	KUNIT_EXPECT_TRUE(test, lru_gen_turnover_due(census));
}

/* A 32-bit machine gets there with 8 TiB of allocations and no pressure. */
static void aging_is_due_after_half_the_range_of_the_clock(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, let_arrive(new_gens(test), protected_pages(test, 0, CAPACITY), 1,
					 LONG_MAX + 2UL), 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(nothing_is_due_while_nothing_arrives),
	KUNIT_CASE(a_turnover_of_memory_opens_a_few_generations),
	KUNIT_CASE(a_tiny_lruvec_does_not_age_at_every_page),
	KUNIT_CASE(idle_protected_pages_slow_the_aging),
	KUNIT_CASE(aging_never_stops_however_long_pages_lie_idle),
	KUNIT_CASE(aging_is_due_after_half_the_range_of_the_clock),
	{}
};

static struct kunit_suite pace_suite = {
	.name = "lru_gen_pace",
	.test_cases = cases,
};

kunit_test_suite(pace_suite);
