// SPDX-License-Identifier: GPL-2.0
/* Generations: ages, slots, births, and the counters that wrap. */
#include "fixture.h"

static void each_age_has_a_slot_of_its_own(struct kunit *test)
{
	struct lru_gen_gens *gens = new_gens(test);

	for (int turn = 0; turn <= 2 * LRU_GEN_RING_SIZE; turn++) {
		unsigned long slots = 0;

		for (int age = 0; age < LRU_GEN_NR_GENS; age++) {
			int slot = lru_gen_age_slot(gens, age);

			KUNIT_ASSERT_GE(test, slot, 0);
			KUNIT_EXPECT_EQ(test, lru_gen_slot_age(gens, slot), age);
			slots |= BIT(slot);
		}
		KUNIT_EXPECT_EQ(test, slots, BIT(LRU_GEN_NR_GENS) - 1);
		KUNIT_EXPECT_EQ(test, lru_gen_age_slot(gens, LRU_GEN_OLDEST_AGE),
				LRU_GEN_OLDEST_SLOT);
		open_generations(gens, 1);
	}
}

static void the_first_generation_is_number_zero(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, new_gens(test)->max_seq - LRU_GEN_OLDEST_AGE, 0);
}

static void an_idle_folio_ages_and_is_relabelled_once(struct kunit *test)
{
	struct lru_gen_gens *gens = new_gens(test);
	struct folio *folio = add_folio(test, gens, 0);
	int relabelled = 0;

	for (int opened = 1; opened <= 3 * LRU_GEN_NR_GENS; opened++) {
		int slot = lru_gen_folio_slot(folio);

		open_generations(gens, 1);
		relabelled += slot != lru_gen_folio_slot(folio);
		KUNIT_EXPECT_EQ(test, folio_age(gens, folio), min(opened, LRU_GEN_OLDEST_AGE));
	}
	KUNIT_EXPECT_EQ(test, relabelled, 1);
}

static void ages_survive_the_wrap_of_max_seq(struct kunit *test)
{
	struct lru_gen_gens *gens = new_gens(test);
	struct folio *folio;

	gens->max_seq = ULONG_MAX - 1;
	folio = add_folio(test, gens, 0);

	for (int age = 1; age < LRU_GEN_NR_GENS; age++) {
		open_generations(gens, 1);
		KUNIT_EXPECT_EQ(test, gens->max_seq, ULONG_MAX - 1 + age);
		KUNIT_EXPECT_EQ(test, folio_age(gens, folio), age);
	}
}

static void births_shift_but_the_oldest_keeps_its_own(struct kunit *test)
{
	struct lru_gen_gens *gens = new_gens(test);
	unsigned long before = jiffies;

	for (int age = 0; age < LRU_GEN_NR_GENS; age++)
		gens->birth[age] = (struct lru_gen_birth){ 400 - 100 * age, before - 1 - age };
	open_at(gens, 500);

	KUNIT_EXPECT_TRUE(test, time_in_range(gens->birth[0].jiffies, before, jiffies));
	KUNIT_EXPECT_EQ(test, gens->birth[0].clock, 500);
	for (int age = 1; age < LRU_GEN_OLDEST_AGE; age++) {
		KUNIT_EXPECT_EQ(test, gens->birth[age].clock, 500 - 100 * age);
		KUNIT_EXPECT_EQ(test, gens->birth[age].jiffies, before - age);
	}
	KUNIT_EXPECT_EQ(test, gens->birth[LRU_GEN_OLDEST_AGE].clock, 100);
	KUNIT_EXPECT_EQ(test, gens->birth[LRU_GEN_OLDEST_AGE].jiffies, before - LRU_GEN_NR_GENS);
}

static void idle_time_runs_from_the_close_wherever_the_clock_wraps(struct kunit *test)
{
	for (unsigned long before_wrap = 0; before_wrap <= 400; before_wrap += 50) {
		struct lru_gen_gens *gens = new_gens(test);
		unsigned long now = -before_wrap;

		add_folio(test, gens, 0);
		for (int age = 0; age < LRU_GEN_NR_GENS; age++) {
			KUNIT_EXPECT_EQ(test, idle_time(gens, now), 100 * age);
			open_at(gens, now);
			now += 100;
		}
	}
}

/* Sizes are counted without the lock, so an old clock can meet a new birth. */
static void a_birth_ahead_of_the_clock_is_no_idle_time(struct kunit *test)
{
	struct lru_gen_gens *gens = new_gens(test);
	struct lru_gen_sizes sizes;

	add_folio(test, gens, 0);
	open_at(gens, 1);
	count_all(gens, 0, &sizes);
	KUNIT_EXPECT_EQ(test, sizes.idle[LRU_GEN_FILE][LRU_GEN_PROBATION], 0);
	KUNIT_EXPECT_EQ(test, sizes.since_aging, 0);
}

static void an_empty_youngest_generation_serves_again(struct kunit *test)
{
	struct lru_gen_gens *gens = new_gens(test);
	struct lru_gen_sizes sizes;

	add_folio(test, gens, 0);
	KUNIT_EXPECT_FALSE(test, lru_gen_reuse_youngest(gens, 1));
	open_at(gens, 1);
	KUNIT_EXPECT_TRUE(test, lru_gen_reuse_youngest(gens, 100));

	count_all(gens, 101, &sizes);
	KUNIT_EXPECT_EQ(test, sizes.since_aging, 1);
	KUNIT_EXPECT_EQ(test, sizes.idle[LRU_GEN_FILE][LRU_GEN_PROBATION], 100);
}

static void a_merge_keeps_the_order_of_arrival(struct kunit *test)
{
	struct lru_gen_gens *gens = new_gens(test);
	struct folio *folios[6];
	LIST_HEAD(isolated);

	for (int i = 0; i < ARRAY_SIZE(folios); i++) {
		folios[i] = add_folio(test, gens, 0);
		open_generations(gens, i % 2);
	}
	open_generations(gens, LRU_GEN_OLDEST_AGE);

	for (int i = 0; i < ARRAY_SIZE(folios); i++) {
		KUNIT_ASSERT_EQ(test, isolate_beside(gens, folios[i], 1, &isolated), 1);
		KUNIT_ASSERT_PTR_EQ(test, isolated.next, &folios[i]->lru);
	}
}

static void a_merge_holds_the_lock_for_one_batch(struct kunit *test)
{
	struct lru_gen_gens *gens = new_gens(test);
	struct lru_gen_sizes sizes;

	/* Two lists, since the limit is for all of them together. */
	for (int i = 0; i < 3 * LRU_GEN_LOCK_BATCH / 2; i++)
		lru_gen_link(gens, new_folio(test, i % 2, ZONE_NORMAL, 0), false);
	open_generations(gens, LRU_GEN_OLDEST_AGE - 1);

	KUNIT_EXPECT_FALSE(test, lru_gen_merge_oldest(gens));
	count_all(gens, 0, &sizes);
	KUNIT_EXPECT_EQ(test, sizes.pages[LRU_GEN_ANON][LRU_GEN_PROBATION][LRU_GEN_OLDEST_AGE] +
			sizes.pages[LRU_GEN_FILE][LRU_GEN_PROBATION][LRU_GEN_OLDEST_AGE],
			LRU_GEN_LOCK_BATCH);
	KUNIT_EXPECT_STREQ(test, verdict(gens), "ok");
	KUNIT_EXPECT_TRUE(test, lru_gen_merge_oldest(gens));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_age_has_a_slot_of_its_own),
	KUNIT_CASE(the_first_generation_is_number_zero),
	KUNIT_CASE(an_idle_folio_ages_and_is_relabelled_once),
	KUNIT_CASE(ages_survive_the_wrap_of_max_seq),
	KUNIT_CASE(births_shift_but_the_oldest_keeps_its_own),
	KUNIT_CASE(idle_time_runs_from_the_close_wherever_the_clock_wraps),
	KUNIT_CASE(a_birth_ahead_of_the_clock_is_no_idle_time),
	KUNIT_CASE(an_empty_youngest_generation_serves_again),
	KUNIT_CASE(a_merge_keeps_the_order_of_arrival),
	KUNIT_CASE(a_merge_holds_the_lock_for_one_batch),
	{}
};

static struct kunit_suite gens_suite = {
	.name = "lru_gen_gens",
	.test_cases = cases,
};

kunit_test_suite(gens_suite);
