// SPDX-License-Identifier: GPL-2.0
/* Shadow tokens: with room to spare, and with the nine bits of a crowded 32-bit entry. */
#include "fixture.h"

#define WIDE_MASK	(ULONG_MAX >> 1)
#define NARROW_MASK	GENMASK(8, 0)

/* Times of eviction. From the last ones, most refaults lie beyond a wrap. */
static const unsigned long clocks[] = { 0, 1, 0x12345678, LONG_MAX, ULONG_MAX - 1000, ULONG_MAX };

static struct lru_gen_ghost evict_and_read(unsigned long mask, unsigned long clock, bool used,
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

static void a_wide_token_gives_the_exact_distance(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(clocks); i++)
		for (unsigned long away = 0; away < 4 * totalram_pages(); away = 3 * away + 1)
			KUNIT_ASSERT_EQ(test,
					evict_and_read(WIDE_MASK, clocks[i], true, away).distance,
					away);
}

static void a_narrow_token_is_coarse_but_spans_several_times_the_ram(struct kunit *test)
{
	unsigned long ram = totalram_pages();

	for (int i = 0; i < ARRAY_SIZE(clocks); i++) {
		for (unsigned long away = 0; away <= 3 * ram; away += ram / 10) {
			struct lru_gen_ghost ghost;

			ghost = evict_and_read(NARROW_MASK, clocks[i], true, away);
			KUNIT_ASSERT_LE(test, abs_diff(ghost.distance, away), ram / 16);
		}
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_token_fits_its_mask),
	KUNIT_CASE(a_token_tells_a_use_from_readahead),
	KUNIT_CASE(the_workingset_bit_gives_the_class),
	KUNIT_CASE(a_wide_token_gives_the_exact_distance),
	KUNIT_CASE(a_narrow_token_is_coarse_but_spans_several_times_the_ram),
	{}
};

static struct kunit_suite token_suite = {
	.name = "lru_gen_token",
	.test_cases = cases,
};

kunit_test_suite(token_suite);
