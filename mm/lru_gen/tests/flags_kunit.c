// SPDX-License-Identifier: GPL-2.0
/* What a folio's flags say about it, on the lists and off them. */
#include "fixture.h"

/* Where page flags are scarce, the field for the age is narrow or missing. */
#define MAX_KEPT_AGE	((int)(LRU_REFS_MASK >> LRU_REFS_PGOFF))

static void every_slot_fits_its_field(struct kunit *test)
{
	KUNIT_EXPECT_LT(test, lru_gen_flags_slot(~LRU_GEN_MASK), 0);

	for (int slot = 0; slot < LRU_GEN_NR_SLOTS; slot++) {
		unsigned long flags = lru_gen_slot_flags(slot);

		KUNIT_EXPECT_EQ(test, flags & ~LRU_GEN_MASK, 0);
		KUNIT_EXPECT_EQ(test, lru_gen_flags_slot(flags), slot);
		KUNIT_EXPECT_EQ(test, lru_gen_flags_slot(flags | ~LRU_GEN_MASK), slot);
	}
}

static void a_stay_on_the_lists_changes_no_other_flag(struct kunit *test)
{
	struct folio *folio = new_folio(test, LRU_GEN_ANON, ZONE_MOVABLE, 2);
	struct lru_gen_gens *gens = new_gens(test);
	unsigned long flags;

	folio_set_active(folio);
	folio_set_dirty(folio);
	folio_set_workingset(folio);
	flags = folio->flags.f;

	lru_gen_link(gens, folio, false);
	open_generations(gens, LRU_GEN_NR_GENS);
	KUNIT_EXPECT_EQ(test, folio->flags.f & ~LRU_GEN_MASK, flags);

	lru_gen_unlink(gens, folio);
	KUNIT_EXPECT_EQ(test, folio->flags.f & ~LRU_REFS_MASK, flags);
}

static void a_folio_takes_its_age_to_another_lruvec(struct kunit *test)
{
	struct lru_gen_gens *from = new_gens(test), *to = new_gens(test);

	for (int age = 0; age < LRU_GEN_NR_GENS; age++) {
		struct folio *folio = add_folio(test, from, 0);

		open_generations(from, age);
		open_generations(to, 1);
		lru_gen_unlink(from, folio);
		lru_gen_link(to, folio, false);

		KUNIT_EXPECT_EQ(test, folio_age(to, folio), min(age, MAX_KEPT_AGE));
		KUNIT_EXPECT_EQ(test, folio->flags.f & LRU_REFS_MASK, 0);
	}
}

static void migration_copies_the_age_and_forgetting_clears_it(struct kunit *test)
{
	struct folio *copy = new_folio(test, LRU_GEN_FILE, ZONE_MOVABLE, 0);
	struct lru_gen_gens *gens = new_gens(test);
	struct folio *folio = add_folio(test, gens, 0);

	open_generations(gens, 2);
	lru_gen_unlink(gens, folio);
	lru_gen_migrate_age(copy, folio);
	lru_gen_forget_age(folio);
	lru_gen_link(gens, copy, false);
	lru_gen_link(gens, folio, false);

	KUNIT_EXPECT_EQ(test, folio_age(gens, copy), min(2, MAX_KEPT_AGE));
	KUNIT_EXPECT_EQ(test, folio_age(gens, folio), 0);
}

static void the_first_use_marks_and_the_second_protects(struct kunit *test)
{
	struct lru_gen_gens *gens = new_gens(test);
	struct folio *folio = add_folio(test, gens, 0);

	for (int use = 1; use <= 3; use++) {
		open_generations(gens, use);
		KUNIT_EXPECT_EQ(test, touch_folio(gens, folio, false), use == 2);
		KUNIT_EXPECT_EQ(test, folio_test_active(folio), use >= 2);
		KUNIT_EXPECT_TRUE(test, folio_test_referenced(folio));
		KUNIT_EXPECT_EQ(test, folio_age(gens, folio), 0);
	}
}

static void a_first_use_protects_on_request(struct kunit *test)
{
	struct lru_gen_gens *gens = new_gens(test);
	struct folio *folio = add_folio(test, gens, 0);

	KUNIT_EXPECT_TRUE(test, touch_folio(gens, folio, true));
	KUNIT_EXPECT_TRUE(test, folio_test_active(folio));
}

static void a_doomed_folio_stays_doomed_until_it_is_used(struct kunit *test)
{
	struct folio *folio = new_folio(test, LRU_GEN_FILE, ZONE_NORMAL, 0);
	struct lru_gen_gens *gens = new_gens(test);

	lru_gen_link(gens, folio, true);
	open_generations(gens, LRU_GEN_NR_GENS);
	KUNIT_EXPECT_EQ(test, lru_gen_folio_slot(folio), LRU_GEN_DOOMED_SLOT);
	KUNIT_EXPECT_EQ(test, folio_age(gens, folio), LRU_GEN_OLDEST_AGE);

	touch_folio(gens, folio, false);
	KUNIT_EXPECT_EQ(test, folio_age(gens, folio), 0);
}

static void isolation_moves_the_class_to_pg_workingset(struct kunit *test)
{
	struct lru_gen_gens *gens = new_gens(test);
	LIST_HEAD(isolated);

	for (int class = 0; class < LRU_GEN_NR_CLASSES; class++) {
		struct folio *folio = add_folio(test, gens, 0);

		if (class == LRU_GEN_PROTECTED)
			touch_folio(gens, folio, true);
		else
			folio_set_workingset(folio);

		KUNIT_ASSERT_EQ(test, isolate_beside(gens, folio, 1, &isolated), 1);
		KUNIT_EXPECT_EQ(test, folio_test_workingset(folio), class == LRU_GEN_PROTECTED);
		KUNIT_EXPECT_FALSE(test, folio_test_active(folio));
		KUNIT_EXPECT_FALSE(test, folio_test_lru(folio));
		KUNIT_EXPECT_LT(test, lru_gen_folio_slot(folio), 0);
		KUNIT_EXPECT_EQ(test, folio_ref_count(folio), 2);
	}
}

/* A protected folio that had to be written comes by again on the doomed list. */
static void a_doomed_folio_remembers_that_it_was_protected(struct kunit *test)
{
	struct folio *folio = new_folio(test, LRU_GEN_ANON, ZONE_NORMAL, 0);
	struct lru_gen_gens *gens = new_gens(test);
	LIST_HEAD(isolated);

	folio_set_workingset(folio);
	lru_gen_link(gens, folio, true);
	KUNIT_ASSERT_EQ(test, isolate_beside(gens, folio, 1, &isolated), 1);
	KUNIT_EXPECT_TRUE(test, folio_test_workingset(folio));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_slot_fits_its_field),
	KUNIT_CASE(a_stay_on_the_lists_changes_no_other_flag),
	KUNIT_CASE(a_folio_takes_its_age_to_another_lruvec),
	KUNIT_CASE(migration_copies_the_age_and_forgetting_clears_it),
	KUNIT_CASE(the_first_use_marks_and_the_second_protects),
	KUNIT_CASE(a_first_use_protects_on_request),
	KUNIT_CASE(a_doomed_folio_stays_doomed_until_it_is_used),
	KUNIT_CASE(isolation_moves_the_class_to_pg_workingset),
	KUNIT_CASE(a_doomed_folio_remembers_that_it_was_protected),
	{}
};

static struct kunit_suite flags_suite = {
	.name = "lru_gen_flags",
	.test_cases = cases,
};

kunit_test_suite(flags_suite);
