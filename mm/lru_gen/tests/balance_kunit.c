// SPDX-License-Identifier: GPL-2.0
/* The choice of a list, and of a zone in it, to evict from. */
#include "policy.h"

enum choice { ANON_PROBATION, ANON_PROTECTED, FILE_PROBATION, FILE_PROTECTED, NOTHING };

static const struct lru_gen_terms even_terms = { .swappiness = MAX_SWAPPINESS / 2 };

static enum choice choose(struct policy *policy, const struct lru_gen_terms *terms)
{
	struct lru_gen_source source;

	if (!lru_gen_choose(&policy->lru_gen, &policy->census, terms, &source))
		return NOTHING;
	return source.type * LRU_GEN_NR_CLASSES + source.class;
}

static void an_empty_lruvec_offers_nothing(struct kunit *test)
{
	struct policy *policy = new_policy(test);

	pass_time(policy, CAPACITY);
	KUNIT_EXPECT_EQ(test, choose(policy, &even_terms), NOTHING);
}

static void doomed_folios_go_first_and_file_before_anon(struct kunit *test)
{
	struct policy *policy = new_even_policy(test);
	struct lru_gen_source source;

	for_each_lru_gen_type(type) {
		policy->census.doomed[type] = 1;
		KUNIT_ASSERT_TRUE(test, lru_gen_choose(&policy->lru_gen, &policy->census,
						       &even_terms, &source));
		KUNIT_EXPECT_EQ(test, source.slot, LRU_GEN_DOOMED_SLOT);
		KUNIT_EXPECT_EQ(test, source.type, type);
		KUNIT_EXPECT_EQ(test, source.class, LRU_GEN_PROBATION);
	}
}

static void a_list_gives_its_oldest_generation(struct kunit *test)
{
	struct policy *policy = new_policy(test);
	struct lru_gen_source source;

	for (int age = 0; age < LRU_GEN_NR_GENS; age++) {
		populate(policy, LRU_GEN_FILE, LRU_GEN_PROTECTED, age, CAPACITY / 4);
		KUNIT_ASSERT_TRUE(test, lru_gen_choose(&policy->lru_gen, &policy->census,
						       &even_terms, &source));
		KUNIT_EXPECT_EQ(test, lru_gen_slot_age(&policy->lru_gen.gens, source.slot), age);
	}
}

static void all_else_being_equal_file_probation_goes(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, choose(new_even_policy(test), &even_terms), FILE_PROBATION);
}

static void rising_swappiness_turns_from_file_to_anon_once(struct kunit *test)
{
	struct policy *policy = new_even_policy(test);
	enum choice last = FILE_PROBATION;
	struct lru_gen_terms terms = {};
	int turns = 0;

	for (; terms.swappiness <= MAX_SWAPPINESS; terms.swappiness++) {
		enum choice choice = choose(policy, &terms);

		turns += choice != last;
		last = choice;
		if (terms.swappiness == MAX_SWAPPINESS / 4)
			KUNIT_EXPECT_EQ(test, choice, FILE_PROBATION);
		if (terms.swappiness == MAX_SWAPPINESS * 3 / 4)
			KUNIT_EXPECT_EQ(test, choice, ANON_PROBATION);
	}
	KUNIT_EXPECT_EQ(test, turns, 1);
}

static void the_tilt_decides_only_between_types_that_are_close(struct kunit *test)
{
	struct policy *policy = new_even_policy(test);
	struct lru_gen_terms terms = even_terms;

	terms.tilt = -LRU_GEN_MAX_TILT;
	KUNIT_EXPECT_EQ(test, choose(policy, &terms), FILE_PROBATION);
	terms.tilt = LRU_GEN_MAX_TILT;
	KUNIT_EXPECT_EQ(test, choose(policy, &terms), ANON_PROBATION);

	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, 1);
	KUNIT_EXPECT_EQ(test, choose(policy, &terms), FILE_PROBATION);
}

static void a_type_without_weight_is_the_last_resort(struct kunit *test)
{
	for_each_lru_gen_type(spared) {
		struct lru_gen_terms terms = { spared == LRU_GEN_ANON ? 0 : MAX_SWAPPINESS };
		struct policy *policy = new_policy(test);

		populate(policy, spared, LRU_GEN_PROBATION, LRU_GEN_OLDEST_AGE, CAPACITY);
		KUNIT_EXPECT_EQ(test, choose(policy, &terms),
				spared == LRU_GEN_ANON ? ANON_PROBATION : FILE_PROBATION);

		populate(policy, !spared, LRU_GEN_PROBATION, 0, 1);
		KUNIT_EXPECT_EQ(test, choose(policy, &terms),
				spared == LRU_GEN_ANON ? FILE_PROBATION : ANON_PROBATION);
	}
}

static void refaults_turn_reclaim_to_the_other_type(struct kunit *test)
{
	for_each_lru_gen_type(type) {
		struct policy *policy = new_even_policy(test);

		evict_and_refault(policy, type, LRU_GEN_PROBATION, 90, 1);
		KUNIT_EXPECT_EQ(test, choose(policy, &even_terms),
				type == LRU_GEN_FILE ? ANON_PROBATION : FILE_PROBATION);
	}
}

static void idle_protected_pages_outlast_a_scan_but_not_refaults(struct kunit *test)
{
	struct policy *policy = new_policy(test);

	policy->census.idle[LRU_GEN_OLDEST_AGE] = 16 * CAPACITY;
	populate(policy, LRU_GEN_FILE, LRU_GEN_PROTECTED, LRU_GEN_OLDEST_AGE, CAPACITY * 3 / 4);
	populate(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, CAPACITY / 4);

	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, 1);
	KUNIT_EXPECT_EQ(test, choose(policy, &even_terms), FILE_PROBATION);
	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 90, 1);
	KUNIT_EXPECT_EQ(test, choose(policy, &even_terms), FILE_PROTECTED);
}

static void the_last_pages_on_probation_get_time_for_a_second_use(struct kunit *test)
{
	struct policy *policy = new_policy(test);

	populate(policy, LRU_GEN_FILE, LRU_GEN_PROTECTED, 0, CAPACITY);
	populate(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, 8);
	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, 1);
	KUNIT_EXPECT_EQ(test, choose(policy, &even_terms), FILE_PROTECTED);
}

static void generations_below_the_minimum_age_are_kept(struct kunit *test)
{
	struct lru_gen_terms terms = even_terms;
	struct policy *policy = new_policy(test);

	populate(policy, LRU_GEN_ANON, LRU_GEN_PROTECTED, 2, CAPACITY);
	terms.min_age[LRU_GEN_PROTECTED] = 2;
	KUNIT_EXPECT_EQ(test, choose(policy, &terms), ANON_PROTECTED);
	terms.min_age[LRU_GEN_PROTECTED] = 3;
	KUNIT_EXPECT_EQ(test, choose(policy, &terms), NOTHING);

	populate(policy, LRU_GEN_ANON, LRU_GEN_PROBATION, 0, 1);
	KUNIT_EXPECT_EQ(test, choose(policy, &terms), ANON_PROBATION);
}

static void a_boost_leaves_the_horizon_alone(struct kunit *test)
{
	struct policy *policy = new_even_policy(test);
	struct lru_gen_terms terms = even_terms;

	terms.keep_horizon = true;
	KUNIT_EXPECT_EQ(test, choose(policy, &terms), FILE_PROBATION);
	KUNIT_EXPECT_EQ(test, policy->lru_gen.feedback.horizon, 0);
	choose(policy, &even_terms);
	KUNIT_EXPECT_GT(test, policy->lru_gen.feedback.horizon, 0);
}

static void blocked_lists_give_way_until_none_is_left(struct kunit *test)
{
	struct policy *policy = new_even_policy(test);
	struct lru_gen_terms terms = even_terms;

	for (int i = 0; i < LRU_GEN_NR_TYPES * LRU_GEN_NR_CLASSES; i++) {
		enum choice choice = choose(policy, &terms);

		KUNIT_ASSERT_NE(test, choice, NOTHING);
		terms.blocked[choice / LRU_GEN_NR_CLASSES][choice % LRU_GEN_NR_CLASSES] = true;
	}
	KUNIT_EXPECT_EQ(test, choose(policy, &terms), NOTHING);

	policy->census.doomed[LRU_GEN_FILE] = 1;
	KUNIT_EXPECT_EQ(test, choose(policy, &terms), NOTHING);
}

static void only_an_eligible_zone_with_pages_is_drawn(struct kunit *test)
{
	struct lru_gen_list lists[MAX_NR_ZONES] = { [ZONE_MOVABLE].nr_pages = 1 };

	KUNIT_EXPECT_LT(test, lru_gen_choose_zone(lists, ZONE_NORMAL), 0);
	KUNIT_EXPECT_EQ(test, lru_gen_choose_zone(lists, MAX_NR_ZONES - 1), ZONE_MOVABLE);
}

static void zones_are_drawn_in_proportion_to_their_pages(struct kunit *test)
{
	struct lru_gen_list lists[MAX_NR_ZONES] = {
		[ZONE_NORMAL].nr_pages = CAPACITY,
		[ZONE_MOVABLE].nr_pages = 3 * CAPACITY,
	};
	int normal = 0;

	for (int draw = 0; draw < 4000; draw++)
		normal += lru_gen_choose_zone(lists, ZONE_MOVABLE) == ZONE_NORMAL;

	/* The draw cannot be seeded. This allows nine standard deviations. */
	KUNIT_EXPECT_LT(test, abs(normal - 1000), 250);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(an_empty_lruvec_offers_nothing),
	KUNIT_CASE(doomed_folios_go_first_and_file_before_anon),
	KUNIT_CASE(a_list_gives_its_oldest_generation),
	KUNIT_CASE(all_else_being_equal_file_probation_goes),
	KUNIT_CASE(rising_swappiness_turns_from_file_to_anon_once),
	KUNIT_CASE(the_tilt_decides_only_between_types_that_are_close),
	KUNIT_CASE(a_type_without_weight_is_the_last_resort),
	KUNIT_CASE(refaults_turn_reclaim_to_the_other_type),
	KUNIT_CASE(idle_protected_pages_outlast_a_scan_but_not_refaults),
	KUNIT_CASE(the_last_pages_on_probation_get_time_for_a_second_use),
	KUNIT_CASE(generations_below_the_minimum_age_are_kept),
	KUNIT_CASE(a_boost_leaves_the_horizon_alone),
	KUNIT_CASE(blocked_lists_give_way_until_none_is_left),
	KUNIT_CASE(only_an_eligible_zone_with_pages_is_drawn),
	KUNIT_CASE(zones_are_drawn_in_proportion_to_their_pages),
	{}
};

static struct kunit_suite balance_suite = {
	.name = "lru_gen_balance",
	.test_cases = cases,
};

kunit_test_suite(balance_suite);
