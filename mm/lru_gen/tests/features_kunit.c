// SPDX-License-Identifier: GPL-2.0
/* What may be written to /sys/kernel/mm/lru_gen/enabled, or given as lru_gen=. */
#include "../control.h"
#include "fixture.h"

#define ALL_FEATURES	(LRU_GEN_FEATURE_CORE | LRU_GEN_FEATURE_WALKS | LRU_GEN_FEATURE_NONLEAF)

static void expect_features(struct kunit *test, const char *text, unsigned int expected)
{
	unsigned int features = ~expected;

	KUNIT_EXPECT_EQ_MSG(test, lru_gen_parse_features(text, &features), 0, "%s", text);
	KUNIT_EXPECT_EQ_MSG(test, features & ALL_FEATURES, expected, "%s", text);
}

static void a_word_counts_by_its_first_letter(struct kunit *test)
{
	expect_features(test, "y", ALL_FEATURES);
	expect_features(test, "Y\n", ALL_FEATURES);
	expect_features(test, "yes", ALL_FEATURES);
	expect_features(test, "n", 0);
	expect_features(test, "NO\n", 0);
}

static void each_bit_names_its_feature(struct kunit *test)
{
	expect_features(test, "0", 0);
	expect_features(test, "1\n", LRU_GEN_FEATURE_CORE);
	expect_features(test, "0x0003", LRU_GEN_FEATURE_CORE | LRU_GEN_FEATURE_WALKS);
	expect_features(test, "5", LRU_GEN_FEATURE_CORE | LRU_GEN_FEATURE_NONLEAF);
	expect_features(test, "0x0007\n", ALL_FEATURES);
}

static void any_mask_is_taken_in_any_base(struct kunit *test)
{
	struct rnd_state random;
	char text[16];

	prandom_seed_state(&random, 1);
	for (int i = 0; i < 100; i++) {
		unsigned int mask = prandom_u32_state(&random);

		snprintf(text, sizeof(text), "%u", mask);
		expect_features(test, text, mask & ALL_FEATURES);
		snprintf(text, sizeof(text), "0x%X\n", mask);
		expect_features(test, text, mask & ALL_FEATURES);
		snprintf(text, sizeof(text), "0%o", mask);
		expect_features(test, text, mask & ALL_FEATURES);
	}
}

static void bad_text_is_refused_and_changes_nothing(struct kunit *test)
{
	static const char *const texts[] = {
		"", "\n", "on", "-1", "0x", "08", "1.0", "1 2", "7y", "4294967296", "\xff",
	};

	for (int i = 0; i < ARRAY_SIZE(texts); i++) {
		unsigned int features = 5;

		KUNIT_EXPECT_EQ_MSG(test, lru_gen_parse_features(texts[i], &features), -EINVAL,
				    "%s", texts[i]);
		KUNIT_EXPECT_EQ(test, features, 5);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_word_counts_by_its_first_letter),
	KUNIT_CASE(each_bit_names_its_feature),
	KUNIT_CASE(any_mask_is_taken_in_any_base),
	KUNIT_CASE(bad_text_is_refused_and_changes_nothing),
	{}
};

static struct kunit_suite features_suite = {
	.name = "lru_gen_features",
	.test_cases = cases,
};

kunit_test_suite(features_suite);
