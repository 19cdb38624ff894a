// SPDX-License-Identifier: GPL-2.0
/* Which refaults are admitted, so that one more use protects them. */
#include "policy.h"

#define TIGHT		8
#define ROOMY		(CAPACITY / 2)

static const struct lru_gen_refault near = { .distance = LRU_GEN_TURNOVER / 8, .used = true };
static const struct lru_gen_refault far = { .distance = 2 * LRU_GEN_TURNOVER, .used = true };

/* File pages, of which the protected ones have @age. */
static struct policy *new_cache(struct kunit *test, unsigned long probation, int age)
{
	struct policy *policy = new_policy(test);

	populate(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, probation);
	populate(policy, LRU_GEN_FILE, LRU_GEN_PROTECTED, age, CAPACITY - probation);
	return policy;
}

/* The lruvec is alone in its domain. */
static bool admits(struct policy *policy, const struct lru_gen_refault *refault)
{
	struct lru_gen_offer offer = even_offer(policy);
	unsigned long horizon = lru_gen_horizon(&offer, offer.displaced_idle);

	return lru_gen_admits(refault, horizon);
}

static void a_refault_is_admitted_only_in_place_of_a_colder_page(struct kunit *test)
{
	struct policy *cold = new_cache(test, TIGHT, LRU_GEN_OLDEST_AGE);

	KUNIT_EXPECT_TRUE(test, admits(cold, &near));
	KUNIT_EXPECT_FALSE(test, admits(cold, &far));
	KUNIT_EXPECT_FALSE(test, admits(new_cache(test, TIGHT, 0), &near));
}

static void neither_readahead_nor_a_once_protected_page_is_admitted(struct kunit *test)
{
	struct lru_gen_refault readahead = near, once_protected = near;

	readahead.used = false;
	once_protected.protected = true;
	KUNIT_EXPECT_TRUE(test, lru_gen_admits(&near, ULONG_MAX));
	KUNIT_EXPECT_FALSE(test, lru_gen_admits(&readahead, ULONG_MAX));
	KUNIT_EXPECT_FALSE(test, lru_gen_admits(&once_protected, ULONG_MAX));
}

static void a_horizon_of_zero_admits_nothing(struct kunit *test)
{
	struct lru_gen_refault at_once = { .used = true };

	KUNIT_EXPECT_FALSE(test, lru_gen_admits(&at_once, 0));
	KUNIT_EXPECT_TRUE(test, lru_gen_admits(&at_once, 1));
}

static void spare_room_on_probation_admits_from_any_distance(struct kunit *test)
{
	struct lru_gen_refault ancient = { .distance = 1000 * LRU_GEN_TURNOVER, .used = true };
	struct policy *policy = new_cache(test, ROOMY, 0);

	KUNIT_EXPECT_TRUE(test, admits(policy, &near));
	KUNIT_EXPECT_TRUE(test, admits(policy, &ancient));
}

static void room_that_refaults_have_earned_is_not_spare(struct kunit *test)
{
	struct policy *policy = new_cache(test, ROOMY, LRU_GEN_OLDEST_AGE);
	struct lru_gen_refault ancient = { .distance = LRU_GEN_LONGEST, .used = true };

	policy->sizes.idle[LRU_GEN_FILE][LRU_GEN_PROTECTED] = LRU_GEN_LONGEST / 4;
	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 90, SOON);
	KUNIT_ASSERT_EQ(test, even_offer(policy).class, LRU_GEN_PROTECTED);
	KUNIT_EXPECT_FALSE(test, admits(policy, &ancient));
}

/* It has to keep its minimum, so a protected page would go in the end. */
static void a_tight_probation_is_not_what_a_refault_displaces(struct kunit *test)
{
	struct policy *policy = new_cache(test, TIGHT, 0);

	policy->sizes.idle[LRU_GEN_FILE][LRU_GEN_PROBATION] = LRU_GEN_LONGEST;
	KUNIT_ASSERT_EQ(test, even_offer(policy).class, LRU_GEN_PROBATION);
	KUNIT_EXPECT_FALSE(test, admits(policy, &near));
}

static void the_horizon_rises_with_the_idle_time_and_stays_within_it(struct kunit *test)
{
	struct policy *policy = new_cache(test, TIGHT, 0);
	struct lru_gen_offer offer = even_offer(policy);
	unsigned long last = 0;

	/* Up to the last bit, where a product would overflow. */
	for (unsigned long idle = LRU_GEN_TURNOVER; idle; idle *= 2) {
		unsigned long horizon = lru_gen_horizon(&offer, idle);

		KUNIT_ASSERT_GT(test, horizon, last);
		KUNIT_ASSERT_LE(test, horizon, idle);
		last = horizon;
	}
}

/* Each stands for an lruvec. */
static const char owners[2];

static void a_domain_goes_by_its_coldest_lruvec(struct kunit *test)
{
	struct lru_gen_coldest coldest = {};

	KUNIT_EXPECT_EQ(test, lru_gen_report_idle(&coldest, &owners[0], 100, 0), 100);
	KUNIT_EXPECT_EQ(test, lru_gen_report_idle(&coldest, &owners[1], 50, 1), 100);
	KUNIT_EXPECT_EQ(test, lru_gen_report_idle(&coldest, &owners[1], 200, 2), 200);
	KUNIT_EXPECT_EQ(test, lru_gen_report_idle(&coldest, &owners[0], 100, 3), 200);
}

static void the_coldest_lruvec_can_take_its_report_back(struct kunit *test)
{
	struct lru_gen_coldest coldest = {};

	lru_gen_report_idle(&coldest, &owners[0], 100, 0);
	KUNIT_EXPECT_EQ(test, lru_gen_report_idle(&coldest, &owners[0], 10, 1), 10);
	KUNIT_EXPECT_EQ(test, lru_gen_report_idle(&coldest, &owners[1], 5, 2), 10);
}

static void a_report_lapses_after_a_span_even_as_the_clock_wraps(struct kunit *test)
{
	static const unsigned long starts[] = { 1000, LONG_MAX, ULONG_MAX };

	for (int i = 0; i < ARRAY_SIZE(starts); i++) {
		unsigned long start = starts[i], end = start + LRU_GEN_SPAN;
		struct lru_gen_coldest coldest = {};

		lru_gen_report_idle(&coldest, &owners[0], 100, start);
		KUNIT_EXPECT_EQ(test, lru_gen_report_idle(&coldest, &owners[1], 50, start), 100);
		KUNIT_EXPECT_EQ(test, lru_gen_report_idle(&coldest, &owners[1], 50, end - 1), 100);
		KUNIT_EXPECT_EQ(test, lru_gen_report_idle(&coldest, &owners[1], 50, end), 50);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_refault_is_admitted_only_in_place_of_a_colder_page),
	KUNIT_CASE(neither_readahead_nor_a_once_protected_page_is_admitted),
	KUNIT_CASE(a_horizon_of_zero_admits_nothing),
	KUNIT_CASE(spare_room_on_probation_admits_from_any_distance),
	KUNIT_CASE(room_that_refaults_have_earned_is_not_spare),
	KUNIT_CASE(a_tight_probation_is_not_what_a_refault_displaces),
	KUNIT_CASE(the_horizon_rises_with_the_idle_time_and_stays_within_it),
	KUNIT_CASE(a_domain_goes_by_its_coldest_lruvec),
	KUNIT_CASE(the_coldest_lruvec_can_take_its_report_back),
	KUNIT_CASE(a_report_lapses_after_a_span_even_as_the_clock_wraps),
	{}
};

static struct kunit_suite admission_suite = {
	.name = "lru_gen_admission",
	.test_cases = cases,
};

kunit_test_suite(admission_suite);
