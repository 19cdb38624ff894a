// SPDX-License-Identifier: GPL-2.0
/* Shadow tokens: with room to spare, and with the nine bits of a crowded 32-bit entry. */
#include "fixture.h"

#define WIDE_MASK	(ULONG_MAX >> 1)
#define NARROW_MASK	GENMASK(8, 0)

/* Times of eviction. From the last ones, most refaults lie beyond a wrap. */
static const unsigned long clocks[] = { 0, 1, 0x12345678, LONG_MAX, ULONG_MAX - 1000, ULONG_MAX };

static struct lru_gen_refault evict_and_read(unsigned long mask, unsigned long clock, bool used,
					     unsigned long distance)
{
	struct lru_gen_shadow shadow = {
		.token = lru_gen_pack_token(clock, used, mask),
		.token_mask = mask,
	};

	return lru_gen_read_token(&shadow, clock + distance);
}

static void a_token_fits_its_mask(struct kunit *test)
{
	for (int bits = 1; bits < BITS_PER_LONG; bits++) {
		unsigned long mask = BIT(bits) - 1;

		KUNIT_EXPECT_EQ(test, lru_gen_pack_token(ULONG_MAX, true, mask) & ~mask, 0);
	}
}

static void a_token_tells_a_use_from_readahead(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(clocks); i++) {
		KUNIT_EXPECT_TRUE(test, evict_and_read(WIDE_MASK, clocks[i], true, 7).used);
		KUNIT_EXPECT_TRUE(test, evict_and_read(NARROW_MASK, clocks[i], true, 7).used);
		KUNIT_EXPECT_FALSE(test, evict_and_read(WIDE_MASK, clocks[i], false, 7).used);
		KUNIT_EXPECT_FALSE(test, evict_and_read(NARROW_MASK, clocks[i], false, 7).used);
	}
}

static void the_workingset_bit_gives_the_class(struct kunit *test)
{
	struct lru_gen_shadow shadow = { .token_mask = WIDE_MASK };

	KUNIT_EXPECT_FALSE(test, lru_gen_read_token(&shadow, 0).protected);
	shadow.workingset = true;
	KUNIT_EXPECT_TRUE(test, lru_gen_read_token(&shadow, 0).protected);
}

static void expect_distance(struct kunit *test, unsigned long mask, unsigned long away,
			    unsigned long tolerance)
{
	for (int i = 0; i < ARRAY_SIZE(clocks); i++) {
		unsigned long distance = evict_and_read(mask, clocks[i], true, away).distance;

		KUNIT_ASSERT_LE_MSG(test, abs_diff(distance, away), tolerance, "%lu from %lu", away,
				    clocks[i]);
	}
}

/* On 32 bits even the widest gives up the clock's last bit. */
static void a_wide_token_gives_the_exact_distance(struct kunit *test)
{
	for (unsigned long away = 0; away < 16 * LRU_GEN_LONGEST; away = 3 * away + 1)
		expect_distance(test, WIDE_MASK, away, BITS_PER_LONG == 32);
}

static void a_narrow_token_is_coarse_but_spans_several_turnovers(struct kunit *test)
{
	for (unsigned long away = 0; away <= 8 * LRU_GEN_TURNOVER; away += LRU_GEN_TURNOVER / 10)
		expect_distance(test, NARROW_MASK, away, LRU_GEN_TURNOVER / 16);
}

static void a_refault_is_recent_for_one_turnover(struct kunit *test)
{
	static const unsigned long masks[] = { WIDE_MASK, NARROW_MASK };

	for (int i = 0; i < ARRAY_SIZE(masks); i++) {
		for (int eighths = 0; eighths <= 16; eighths++) {
			struct lru_gen_refault refault;

			refault = evict_and_read(masks[i], ULONG_MAX - 1000, true,
						 eighths * LRU_GEN_TURNOVER / 8);
			KUNIT_EXPECT_EQ(test, lru_gen_is_recent(&refault), eighths <= 8);
		}
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_token_fits_its_mask),
	KUNIT_CASE(a_token_tells_a_use_from_readahead),
	KUNIT_CASE(the_workingset_bit_gives_the_class),
	KUNIT_CASE(a_wide_token_gives_the_exact_distance),
	KUNIT_CASE(a_narrow_token_is_coarse_but_spans_several_turnovers),
	KUNIT_CASE(a_refault_is_recent_for_one_turnover),
	{}
};

static struct kunit_suite token_suite = {
	.name = "lru_gen_token",
	.test_cases = cases,
};

kunit_test_suite(token_suite);
