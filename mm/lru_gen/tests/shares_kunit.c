// SPDX-License-Identifier: GPL-2.0
/* Shares: of zones in a list, of lruvecs in a domain, and of the cache that is inactive. */
#include "policy.h"

static void only_an_eligible_zone_with_pages_is_drawn(struct kunit *test)
{
	struct lru_gen_list lists[MAX_NR_ZONES] = { [ZONE_MOVABLE].nr_pages = 1 };

	KUNIT_EXPECT_LT(test, lru_gen_draw_zone(lists, ZONE_NORMAL), 0);
	KUNIT_EXPECT_EQ(test, lru_gen_draw_zone(lists, MAX_NR_ZONES - 1), ZONE_MOVABLE);
}

static void zones_are_drawn_in_proportion_to_their_pages(struct kunit *test)
{
	struct lru_gen_list lists[MAX_NR_ZONES] = {
		[ZONE_NORMAL].nr_pages = CAPACITY,
		[ZONE_MOVABLE].nr_pages = 3 * CAPACITY,
	};
	int normal = 0;

	for (int draw = 0; draw < 4000; draw++)
		normal += lru_gen_draw_zone(lists, ZONE_MOVABLE) == ZONE_NORMAL;

	/* The draw cannot be seeded. This allows nine standard deviations. */
	KUNIT_EXPECT_LT(test, abs(normal - 1000), 250);
}

static void quotas_are_in_proportion_to_size(struct kunit *test)
{
	for (unsigned long size = SZ_1K; size <= SZ_256M; size *= 8) {
		unsigned long one = lru_gen_quota(size, 7 * size, 3);
		unsigned long four = lru_gen_quota(4 * size, 7 * size, 3);

		KUNIT_EXPECT_GT(test, one, 1);
		KUNIT_EXPECT_EQ(test, four / 4, one);
	}
}

static void a_mean_quota_is_worth_a_visit_among_any_number_of_members(struct kunit *test)
{
	for (unsigned int nr = 1; nr <= SZ_64K; nr *= 4)
		KUNIT_EXPECT_GE(test, lru_gen_quota(SZ_1K, nr * SZ_1K, nr), SWAP_CLUSTER_MAX);
}

/* The domain's size is an estimate, and can be below a member's. */
static void a_quota_is_never_zero_nor_more_than_a_lap(struct kunit *test)
{
	KUNIT_EXPECT_GT(test, lru_gen_quota(0, 0, 0), 0);
	KUNIT_EXPECT_GT(test, lru_gen_quota(1, ULONG_MAX, 2), 0);
	KUNIT_EXPECT_LE(test, lru_gen_quota(SZ_1M, SZ_1K, 2), lru_gen_quota(SZ_1K, SZ_1K, 2));
}

static void the_last_band_is_served_only_on_its_own(struct kunit *test)
{
	for (int band = 0; band < LRU_GEN_EMPTY_BAND; band++) {
		KUNIT_EXPECT_GE(test, lru_gen_last_band_served(band), band);
		KUNIT_EXPECT_LT(test, lru_gen_last_band_served(band), LRU_GEN_EMPTY_BAND);
	}
	KUNIT_EXPECT_EQ(test, lru_gen_last_band_served(LRU_GEN_EMPTY_BAND), LRU_GEN_EMPTY_BAND);
}

static void a_review_is_due_after_its_interval_wherever_the_clock_wraps(struct kunit *test)
{
	unsigned long interval = LRU_GEN_TURNOVER / LRU_GEN_REVIEWS_PER_TURNOVER;
	static const unsigned long times[] = { 0, LONG_MAX, ULONG_MAX };

	for (int i = 0; i < ARRAY_SIZE(times); i++) {
		/* Another reclaimer may have read the clock later. */
		KUNIT_EXPECT_FALSE(test, lru_gen_review_due(times[i], times[i] - 1));
		KUNIT_EXPECT_FALSE(test, lru_gen_review_due(times[i], times[i] + interval - 1));
		KUNIT_EXPECT_TRUE(test, lru_gen_review_due(times[i], times[i] + interval));
		KUNIT_EXPECT_TRUE(test, lru_gen_review_due(times[i], times[i] + LONG_MAX + 2));
	}
}

/* Returns the protected pages that count as inactive after long pressure. */
static long settle(unsigned long probation, unsigned long protected, long inactive)
{
	for (int step = 0; step < 2 * LRU_GEN_STEPS_PER_TURNOVER; step++)
		inactive += lru_gen_inactive_change(probation, protected, inactive, 0,
						    LRU_GEN_STEP);
	return inactive;
}

static void under_pressure_a_share_of_the_cache_comes_to_count_as_inactive(struct kunit *test)
{
	/* The last is too large to be multiplied in 32 bits. */
	for (unsigned long percent = 100; percent <= 10000000; percent *= 10) {
		unsigned long share = LRU_GEN_INACTIVE_PERCENT * percent, cache = 100 * percent;

		KUNIT_EXPECT_EQ(test, settle(0, cache, 0), share);
		KUNIT_EXPECT_EQ(test, settle(0, cache, cache), share);
		KUNIT_EXPECT_EQ(test, settle(share / 2, cache - share / 2, 0), share / 2);
	}
}

static void a_large_probation_is_inactive_enough(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, settle(CAPACITY, 8, 8), 0);
}

static void the_inactive_count_moves_with_the_pressure_and_does_not_jump(struct kunit *test)
{
	long rise = lru_gen_inactive_change(0, SZ_1M, 0, 0, 1);
	long step = lru_gen_inactive_change(0, SZ_1M, 0, 0, LRU_GEN_STEP);

	KUNIT_EXPECT_EQ(test, lru_gen_inactive_change(0, SZ_1M, 0, 0, 0), 0);
	KUNIT_EXPECT_GT(test, rise, 0);
	KUNIT_EXPECT_GT(test, step, rise);
	KUNIT_EXPECT_EQ(test, lru_gen_inactive_change(0, SZ_1M, SZ_1M, 0, 1), -rise);
	KUNIT_EXPECT_EQ(test, lru_gen_inactive_change(0, SZ_1M, 0, 0, LRU_GEN_LONGEST), step);
}

static void promotions_are_made_up_for_at_once_but_only_up_to_the_share(struct kunit *test)
{
	long share = settle(0, SZ_1M, 0);

	KUNIT_EXPECT_EQ(test, lru_gen_inactive_change(0, SZ_1M, share - 100, 60, 0), 60);
	KUNIT_EXPECT_EQ(test, lru_gen_inactive_change(0, SZ_1M, share - 100, 600, 0), 100);
	KUNIT_EXPECT_EQ(test, lru_gen_inactive_change(0, SZ_1M, share + 100, 600, 0), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(only_an_eligible_zone_with_pages_is_drawn),
	KUNIT_CASE(zones_are_drawn_in_proportion_to_their_pages),
	KUNIT_CASE(quotas_are_in_proportion_to_size),
	KUNIT_CASE(a_mean_quota_is_worth_a_visit_among_any_number_of_members),
	KUNIT_CASE(a_quota_is_never_zero_nor_more_than_a_lap),
	KUNIT_CASE(the_last_band_is_served_only_on_its_own),
	KUNIT_CASE(a_review_is_due_after_its_interval_wherever_the_clock_wraps),
	KUNIT_CASE(under_pressure_a_share_of_the_cache_comes_to_count_as_inactive),
	KUNIT_CASE(a_large_probation_is_inactive_enough),
	KUNIT_CASE(the_inactive_count_moves_with_the_pressure_and_does_not_jump),
	KUNIT_CASE(promotions_are_made_up_for_at_once_but_only_up_to_the_share),
	{}
};

static struct kunit_suite shares_suite = {
	.name = "lru_gen_shares",
	.test_cases = cases,
};

kunit_test_suite(shares_suite);
