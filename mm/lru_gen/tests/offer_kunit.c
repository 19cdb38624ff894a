// SPDX-License-Identifier: GPL-2.0
/* What an lruvec gives next, and the band that this puts it in. */
#include "policy.h"

enum choice { ANON_PROBATION, ANON_PROTECTED, FILE_PROBATION, FILE_PROTECTED, SLAB, NOTHING };

static const struct lru_gen_scope even_scope = { .swappiness = MAX_SWAPPINESS / 2 };
static const struct lru_gen_scope slab_scope = { .swappiness = MAX_SWAPPINESS / 2, .slab = true };

static enum choice choose(struct policy *policy, const struct lru_gen_scope *scope)
{
	struct lru_gen_offer offer = make_offer(policy, scope);

	if (offer.kind == LRU_GEN_OFFER_NOTHING)
		return NOTHING;
	if (offer.kind == LRU_GEN_OFFER_SLAB)
		return SLAB;
	return offer.type * LRU_GEN_NR_CLASSES + offer.class;
}

/* Both types have the same history, in which the cache is no stream. */
static struct policy *new_twin_policy(struct kunit *test)
{
	struct policy *policy = new_even_policy(test);

	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 10, SOON);
	policy->feedback.outcomes[LRU_GEN_ANON][LRU_GEN_PROBATION] =
		policy->feedback.outcomes[LRU_GEN_FILE][LRU_GEN_PROBATION];
	return policy;
}

static void an_empty_lruvec_offers_nothing(struct kunit *test)
{
	struct policy *policy = new_policy(test);

	pass_time(policy, LRU_GEN_TURNOVER);
	KUNIT_EXPECT_EQ(test, choose(policy, &even_scope), NOTHING);
}

static void doomed_folios_go_first_and_file_before_anon(struct kunit *test)
{
	struct policy *policy = new_even_policy(test);

	for_each_lru_gen_type(type) {
		struct lru_gen_offer offer;

		policy->sizes.doomed[type] = 1;
		offer = make_offer(policy, &slab_scope);
		KUNIT_EXPECT_EQ(test, offer.kind, LRU_GEN_OFFER_DOOMED);
		KUNIT_EXPECT_EQ(test, offer.type, type);
		KUNIT_EXPECT_EQ(test, offer.class, LRU_GEN_PROBATION);
	}
}

static void a_list_gives_its_oldest_generation(struct kunit *test)
{
	struct policy *policy = new_policy(test);

	for (int age = 0; age < LRU_GEN_NR_GENS; age++) {
		populate(policy, LRU_GEN_FILE, LRU_GEN_PROTECTED, age, CAPACITY / 4);
		KUNIT_ASSERT_EQ(test, even_offer(policy).kind, LRU_GEN_OFFER_LIST);
		KUNIT_EXPECT_EQ(test, even_offer(policy).age, age);
	}
}

static void all_else_being_equal_file_probation_goes(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, choose(new_even_policy(test), &even_scope), FILE_PROBATION);
	KUNIT_EXPECT_EQ(test, choose(new_twin_policy(test), &even_scope), FILE_PROBATION);
}

static void rising_swappiness_turns_from_file_to_anon_once(struct kunit *test)
{
	struct policy *policy = new_twin_policy(test);
	enum choice last = FILE_PROBATION;
	struct lru_gen_scope scope = {};
	int turns = 0;

	for (; scope.swappiness <= MAX_SWAPPINESS; scope.swappiness++) {
		enum choice choice = choose(policy, &scope);

		turns += choice != last;
		last = choice;
		if (scope.swappiness == MAX_SWAPPINESS / 4)
			KUNIT_EXPECT_EQ(test, choice, FILE_PROBATION);
		if (scope.swappiness == MAX_SWAPPINESS * 3 / 4)
			KUNIT_EXPECT_EQ(test, choice, ANON_PROBATION);
	}
	KUNIT_EXPECT_EQ(test, turns, 1);
}

static void a_stream_goes_first_at_any_swappiness(struct kunit *test)
{
	struct policy *policy = new_even_policy(test);
	struct lru_gen_scope scope = {};

	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, SOON);
	policy->sizes.idle[LRU_GEN_ANON][LRU_GEN_PROBATION] = LRU_GEN_LONGEST;
	for (; scope.swappiness <= MAX_SWAPPINESS; scope.swappiness++)
		KUNIT_ASSERT_EQ(test, choose(policy, &scope), FILE_PROBATION);
}

static void at_swappiness_0_anon_is_the_last_resort(struct kunit *test)
{
	struct policy *policy = new_policy(test);
	struct lru_gen_scope scope = {};

	populate(policy, LRU_GEN_ANON, LRU_GEN_PROBATION, LRU_GEN_OLDEST_AGE, CAPACITY);
	KUNIT_EXPECT_EQ(test, choose(policy, &scope), ANON_PROBATION);
	populate(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, 1);
	KUNIT_EXPECT_EQ(test, choose(policy, &scope), FILE_PROBATION);
}

static void swappiness_200_is_only_a_preference(struct kunit *test)
{
	struct lru_gen_scope scope = { .swappiness = MAX_SWAPPINESS };
	struct policy *policy = new_policy(test);

	populate(policy, LRU_GEN_FILE, LRU_GEN_PROTECTED, LRU_GEN_OLDEST_AGE, CAPACITY);
	KUNIT_EXPECT_EQ(test, choose(policy, &scope), FILE_PROTECTED);
	populate(policy, LRU_GEN_ANON, LRU_GEN_PROTECTED, 1, CAPACITY);
	KUNIT_EXPECT_EQ(test, choose(policy, &scope), ANON_PROTECTED);

	policy->sizes.idle[LRU_GEN_FILE][LRU_GEN_PROTECTED] = LRU_GEN_LONGEST;
	KUNIT_EXPECT_EQ(test, choose(policy, &scope), FILE_PROTECTED);
}

static void refaults_turn_reclaim_to_the_other_type(struct kunit *test)
{
	for_each_lru_gen_type(type) {
		struct policy *policy = new_even_policy(test);

		evict_and_refault(policy, type, LRU_GEN_PROBATION, 90, SOON);
		KUNIT_EXPECT_EQ(test, choose(policy, &even_scope),
				type == LRU_GEN_FILE ? ANON_PROBATION : FILE_PROBATION);
	}
}

static void idle_protected_pages_outlast_a_scan_but_not_refaults(struct kunit *test)
{
	struct policy *policy = new_policy(test);

	policy->sizes.idle[LRU_GEN_FILE][LRU_GEN_PROTECTED] = LRU_GEN_LONGEST / 4;
	populate(policy, LRU_GEN_FILE, LRU_GEN_PROTECTED, LRU_GEN_OLDEST_AGE, CAPACITY * 3 / 4);
	populate(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, CAPACITY / 4);

	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, SOON);
	KUNIT_EXPECT_EQ(test, choose(policy, &even_scope), FILE_PROBATION);
	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 90, SOON);
	KUNIT_EXPECT_EQ(test, choose(policy, &even_scope), FILE_PROTECTED);
}

static void the_last_pages_on_probation_get_time_for_a_second_use(struct kunit *test)
{
	struct policy *policy = new_policy(test);

	populate(policy, LRU_GEN_FILE, LRU_GEN_PROTECTED, 0, CAPACITY);
	populate(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, 8);
	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, SOON);
	KUNIT_EXPECT_EQ(test, choose(policy, &even_scope), FILE_PROTECTED);
}

static void but_they_go_like_any_others_once_they_are_idle(struct kunit *test)
{
	for_each_lru_gen_type(type) {
		struct policy *policy = new_policy(test);

		populate(policy, type, LRU_GEN_PROTECTED, 0, CAPACITY);
		populate(policy, type, LRU_GEN_PROBATION, 1, 8);
		policy->sizes.idle[type][LRU_GEN_PROBATION] = LRU_GEN_SPAN - 1;
		KUNIT_EXPECT_EQ(test, even_offer(policy).class, LRU_GEN_PROTECTED);
		policy->sizes.idle[type][LRU_GEN_PROBATION]++;
		KUNIT_EXPECT_EQ(test, even_offer(policy).class, LRU_GEN_PROBATION);
	}
}

static void generations_below_the_minimum_age_are_kept(struct kunit *test)
{
	struct lru_gen_scope scope = even_scope;
	struct policy *policy = new_policy(test);

	populate(policy, LRU_GEN_ANON, LRU_GEN_PROTECTED, 2, CAPACITY);
	scope.min_age[LRU_GEN_PROTECTED] = 2;
	KUNIT_EXPECT_EQ(test, choose(policy, &scope), ANON_PROTECTED);
	scope.min_age[LRU_GEN_PROTECTED] = 3;
	KUNIT_EXPECT_EQ(test, choose(policy, &scope), NOTHING);

	populate(policy, LRU_GEN_ANON, LRU_GEN_PROBATION, 0, 1);
	KUNIT_EXPECT_EQ(test, choose(policy, &scope), ANON_PROBATION);
}

static void blocked_lists_give_way_until_none_is_left(struct kunit *test)
{
	struct policy *policy = new_even_policy(test);
	struct lru_gen_scope scope = even_scope;

	for (int i = 0; i < LRU_GEN_NR_TYPES * LRU_GEN_NR_CLASSES; i++) {
		enum choice choice = choose(policy, &scope);

		KUNIT_ASSERT_NE(test, choice, NOTHING);
		scope.blocked[choice / LRU_GEN_NR_CLASSES][choice % LRU_GEN_NR_CLASSES] = true;
	}
	KUNIT_EXPECT_EQ(test, choose(policy, &scope), NOTHING);

	policy->sizes.doomed[LRU_GEN_FILE] = 1;
	KUNIT_EXPECT_EQ(test, choose(policy, &scope), NOTHING);
}

static void slab_is_offered_only_within_the_scope(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, choose(new_policy(test), &slab_scope), SLAB);
	KUNIT_EXPECT_EQ(test, choose(new_policy(test), &even_scope), NOTHING);
}

/* Nobody has scanned its slab for a long time. */
static struct policy *new_policy_with_old_slab(struct kunit *test)
{
	struct policy *policy = new_policy(test);

	populate(policy, LRU_GEN_FILE, LRU_GEN_PROTECTED, LRU_GEN_OLDEST_AGE, CAPACITY);
	pass_time(policy, LRU_GEN_LONGEST);
	return policy;
}

static void slab_gets_cheaper_with_time_and_dearer_with_scans(struct kunit *test)
{
	struct policy *policy = new_policy_with_old_slab(test);
	int scans = 0;

	for (; scans < 1000 && choose(policy, &slab_scope) == SLAB; scans++)
		lru_gen_note_slab_scan(&policy->feedback, 4, true);
	KUNIT_EXPECT_GT(test, scans, 1);
	KUNIT_EXPECT_EQ(test, choose(policy, &slab_scope), FILE_PROTECTED);
}

static void slab_that_yields_nothing_gives_way_at_once(struct kunit *test)
{
	struct policy *policy = new_policy_with_old_slab(test);

	KUNIT_ASSERT_EQ(test, choose(policy, &slab_scope), SLAB);
	lru_gen_note_slab_scan(&policy->feedback, DEF_PRIORITY, false);
	KUNIT_EXPECT_EQ(test, choose(policy, &slab_scope), FILE_PROTECTED);
}

static void slab_never_gets_cheaper_than_a_stream(struct kunit *test)
{
	struct policy *policy = new_policy_with_old_slab(test);
	struct lru_gen_scope scope = { .slab = true };

	populate(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, CAPACITY);
	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, SOON);
	KUNIT_EXPECT_EQ(test, choose(policy, &scope), FILE_PROBATION);
}

static int band_of(enum lru_gen_offer_kind kind, unsigned long score)
{
	struct lru_gen_offer offer = { .kind = kind, .score = score };

	return lru_gen_band(&offer);
}

static void two_bands_on_memory_is_twice_as_dear(struct kunit *test)
{
	int last = band_of(LRU_GEN_OFFER_LIST, ULONG_MAX);

	KUNIT_EXPECT_EQ(test, last, 0);
	for (unsigned long score = ULONG_MAX / 2; score; score /= 2) {
		int band = band_of(LRU_GEN_OFFER_LIST, score);

		/* Scores too high for any list all share the first. */
		if (last)
			KUNIT_EXPECT_EQ(test, band, min(last + 2, LRU_GEN_EMPTY_BAND - 1));
		else
			KUNIT_EXPECT_LE(test, band, 2);
		last = band;
	}
	KUNIT_EXPECT_EQ(test, last, LRU_GEN_EMPTY_BAND - 1);
}

static void only_an_empty_offer_is_in_the_last_band(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, band_of(LRU_GEN_OFFER_NOTHING, 0), LRU_GEN_EMPTY_BAND);
	KUNIT_EXPECT_LT(test, band_of(LRU_GEN_OFFER_LIST, 0), LRU_GEN_EMPTY_BAND);
	KUNIT_EXPECT_LT(test, band_of(LRU_GEN_OFFER_SLAB, 0), LRU_GEN_EMPTY_BAND);
}

static void only_streams_and_doomed_folios_reach_the_first_band(struct kunit *test)
{
	struct policy *policy = new_even_policy(test);
	struct lru_gen_scope scope = { .slab = true };
	struct lru_gen_offer offer;

	offer = even_offer(policy);
	KUNIT_EXPECT_EQ(test, lru_gen_band(&offer), 0);

	pass_time(policy, ULONG_MAX);
	policy->feedback.outcomes[LRU_GEN_FILE][LRU_GEN_PROBATION].refaults = 1;
	for_each_lru_gen_type(type)
		policy->sizes.idle[type][LRU_GEN_PROBATION] = ULONG_MAX;
	for (; scope.swappiness <= MAX_SWAPPINESS; scope.swappiness++) {
		offer = make_offer(policy, &scope);
		KUNIT_ASSERT_GT(test, lru_gen_band(&offer), 0);
	}

	/* But not the few that the last turn wrote to swap. */
	policy->sizes.doomed[LRU_GEN_ANON] = 1;
	offer = even_offer(policy);
	KUNIT_EXPECT_EQ(test, offer.kind, LRU_GEN_OFFER_DOOMED);
	KUNIT_EXPECT_GT(test, lru_gen_band(&offer), 0);

	policy->sizes.doomed[LRU_GEN_ANON] = CAPACITY / 2;
	offer = even_offer(policy);
	KUNIT_EXPECT_EQ(test, lru_gen_band(&offer), 0);
}

static int band_after_refaults(struct kunit *test, int percent)
{
	struct policy *policy = new_policy(test);
	struct lru_gen_offer offer;

	populate(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, CAPACITY);
	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, percent, SOON);
	offer = even_offer(policy);
	return lru_gen_band(&offer);
}

static void a_thrashing_cache_is_not_served_beside_a_stream(struct kunit *test)
{
	KUNIT_EXPECT_GT(test, band_after_refaults(test, 90),
			lru_gen_last_band_served(band_after_refaults(test, 0)));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(an_empty_lruvec_offers_nothing),
	KUNIT_CASE(doomed_folios_go_first_and_file_before_anon),
	KUNIT_CASE(a_list_gives_its_oldest_generation),
	KUNIT_CASE(all_else_being_equal_file_probation_goes),
	KUNIT_CASE(rising_swappiness_turns_from_file_to_anon_once),
	KUNIT_CASE(a_stream_goes_first_at_any_swappiness),
	KUNIT_CASE(at_swappiness_0_anon_is_the_last_resort),
	KUNIT_CASE(swappiness_200_is_only_a_preference),
	KUNIT_CASE(refaults_turn_reclaim_to_the_other_type),
	KUNIT_CASE(idle_protected_pages_outlast_a_scan_but_not_refaults),
	KUNIT_CASE(the_last_pages_on_probation_get_time_for_a_second_use),
	KUNIT_CASE(but_they_go_like_any_others_once_they_are_idle),
	KUNIT_CASE(generations_below_the_minimum_age_are_kept),
	KUNIT_CASE(blocked_lists_give_way_until_none_is_left),
	KUNIT_CASE(slab_is_offered_only_within_the_scope),
	KUNIT_CASE(slab_gets_cheaper_with_time_and_dearer_with_scans),
	KUNIT_CASE(slab_that_yields_nothing_gives_way_at_once),
	KUNIT_CASE(slab_never_gets_cheaper_than_a_stream),
	KUNIT_CASE(two_bands_on_memory_is_twice_as_dear),
	KUNIT_CASE(only_an_empty_offer_is_in_the_last_band),
	KUNIT_CASE(only_streams_and_doomed_folios_reach_the_first_band),
	KUNIT_CASE(a_thrashing_cache_is_not_served_beside_a_stream),
	{}
};

static struct kunit_suite offer_suite = {
	.name = "lru_gen_offer",
	.test_cases = cases,
};

kunit_test_suite(offer_suite);
