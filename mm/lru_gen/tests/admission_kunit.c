// SPDX-License-Identifier: GPL-2.0
/* Which refaults are admitted, so that one more use protects them. */
#include "policy.h"

#define TIGHT		8
#define ROOMY		(CAPACITY / 2)

static const struct lru_gen_ghost near = { .distance = CAPACITY / 8, .used = true };

/* Reclaim has just chosen from file pages, of which the protected ones have @age. */
static struct policy *after_reclaim(struct kunit *test, unsigned long probation, int age)
{
	struct lru_gen_terms terms = { .swappiness = MAX_SWAPPINESS / 2 };
	struct policy *policy = new_policy(test);
	struct lru_gen_source source;

	populate(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, probation);
	populate(policy, LRU_GEN_FILE, LRU_GEN_PROTECTED, age, CAPACITY - probation);
	KUNIT_ASSERT_TRUE(test, lru_gen_choose(&policy->lru_gen, &policy->census, &terms, &source));
	return policy;
}

static bool admits(struct policy *policy, const struct lru_gen_ghost *ghost)
{
	return lru_gen_judge_refault(&policy->lru_gen.feedback, LRU_GEN_FILE, 1, ghost);
}

static void a_refault_is_admitted_only_in_place_of_a_colder_page(struct kunit *test)
{
	struct policy *cold = after_reclaim(test, TIGHT, LRU_GEN_OLDEST_AGE);
	struct lru_gen_ghost far = { .distance = 2 * CAPACITY, .used = true };

	KUNIT_EXPECT_TRUE(test, admits(cold, &near));
	KUNIT_EXPECT_FALSE(test, admits(cold, &far));
	KUNIT_EXPECT_FALSE(test, admits(after_reclaim(test, TIGHT, 0), &near));
}

static void neither_readahead_nor_a_once_protected_page_is_admitted(struct kunit *test)
{
	struct policy *cold = after_reclaim(test, TIGHT, LRU_GEN_OLDEST_AGE);
	struct lru_gen_ghost readahead = near, once_protected = near;

	readahead.used = false;
	once_protected.protected = true;
	KUNIT_EXPECT_TRUE(test, admits(cold, &near));
	KUNIT_EXPECT_FALSE(test, admits(cold, &readahead));
	KUNIT_EXPECT_FALSE(test, admits(cold, &once_protected));
}

static void spare_room_on_probation_admits_all_but_ancient_refaults(struct kunit *test)
{
	struct lru_gen_ghost ancient = { .distance = 1000 * CAPACITY, .used = true };
	struct policy *policy = after_reclaim(test, ROOMY, 0);

	KUNIT_EXPECT_TRUE(test, admits(policy, &near));
	KUNIT_EXPECT_FALSE(test, admits(policy, &ancient));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_refault_is_admitted_only_in_place_of_a_colder_page),
	KUNIT_CASE(neither_readahead_nor_a_once_protected_page_is_admitted),
	KUNIT_CASE(spare_room_on_probation_admits_all_but_ancient_refaults),
	{}
};

static struct kunit_suite admission_suite = {
	.name = "lru_gen_admission",
	.test_cases = cases,
};

kunit_test_suite(admission_suite);
