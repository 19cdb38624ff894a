// SPDX-License-Identifier: GPL-2.0
/* The filter that lets walks skip cold page tables. */
#include "../aging.h"
#include "fixture.h"

#define ORDER		14
#define NR_TABLES	512
#define NR_ENTRIES	512
#define NR_WALKS	64
/* However the filter is tuned, no table may be skipped more often in a row. */
#define MAX_SKIPS	16

static struct lru_gen_filter new_filter(struct kunit *test)
{
	return (struct lru_gen_filter){ must_alloc(test, bitmap_size(BIT(ORDER))), ORDER };
}

static unsigned long table(int n)
{
	return PAGE_OFFSET + n * PAGE_SIZE;
}

static int count_skips(const struct lru_gen_filter *filter, int n)
{
	int skips = 0;

	for (int seq = 0; seq < NR_WALKS; seq++)
		skips += lru_gen_filter_skips(filter, table(n), seq);
	return skips;
}

static void an_unknown_table_is_always_walked(struct kunit *test)
{
	struct lru_gen_filter filter = new_filter(test);

	KUNIT_EXPECT_EQ(test, count_skips(&filter, 0), 0);
}

static void a_cold_table_is_mostly_skipped_until_it_is_found_busy(struct kunit *test)
{
	struct lru_gen_filter filter = new_filter(test);

	lru_gen_filter_note(&filter, table(0), 0, NR_ENTRIES);
	KUNIT_EXPECT_GE(test, count_skips(&filter, 0), NR_WALKS / 2);

	lru_gen_filter_note(&filter, table(0), NR_ENTRIES / 2, NR_ENTRIES);
	KUNIT_EXPECT_EQ(test, count_skips(&filter, 0), 0);
}

static void coldness_is_a_share_of_the_entries_seen(struct kunit *test)
{
	struct lru_gen_filter filter = new_filter(test);

	lru_gen_filter_note(&filter, table(0), 1, NR_ENTRIES);
	KUNIT_EXPECT_GT(test, count_skips(&filter, 0), 0);

	lru_gen_filter_note(&filter, table(0), 1, 2);
	KUNIT_EXPECT_EQ(test, count_skips(&filter, 0), 0);
}

static void a_cold_table_is_rechecked_even_as_seq_wraps(struct kunit *test)
{
	struct lru_gen_filter filter = new_filter(test);

	for (int n = 0; n < 32; n++) {
		int in_a_row = 0;

		lru_gen_filter_note(&filter, table(n), 0, NR_ENTRIES);
		for (unsigned long seq = -NR_WALKS; seq != NR_WALKS; seq++) {
			in_a_row = lru_gen_filter_skips(&filter, table(n), seq) ? in_a_row + 1 : 0;
			KUNIT_ASSERT_LE(test, in_a_row, MAX_SKIPS);
		}
	}
}

static struct lru_gen_filter with_cold_tables(struct kunit *test)
{
	struct lru_gen_filter filter = new_filter(test);

	for (int n = 0; n < NR_TABLES; n++)
		lru_gen_filter_note(&filter, table(n), 0, NR_ENTRIES);
	return filter;
}

static void no_walk_gets_all_the_rechecks(struct kunit *test)
{
	struct lru_gen_filter filter = with_cold_tables(test);

	for (int seq = 0; seq < MAX_SKIPS; seq++) {
		int skipped = 0;

		for (int n = 0; n < NR_TABLES; n++)
			skipped += lru_gen_filter_skips(&filter, table(n), seq);
		KUNIT_EXPECT_GT(test, skipped, NR_TABLES / 3);
	}
}

static void few_tables_suffer_for_a_cold_neighbour(struct kunit *test)
{
	struct lru_gen_filter filter = with_cold_tables(test);
	int mistaken = 0;

	for (int n = NR_TABLES; n < 2 * NR_TABLES; n++)
		mistaken += count_skips(&filter, n) > 0;
	KUNIT_EXPECT_LT(test, mistaken, NR_TABLES / 8);
}

static void without_its_bitmap_the_filter_skips_nothing(struct kunit *test)
{
	struct lru_gen_filter filter = { .order = ORDER };

	lru_gen_filter_note(&filter, table(0), 0, NR_ENTRIES);
	KUNIT_EXPECT_EQ(test, count_skips(&filter, 0), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(an_unknown_table_is_always_walked),
	KUNIT_CASE(a_cold_table_is_mostly_skipped_until_it_is_found_busy),
	KUNIT_CASE(coldness_is_a_share_of_the_entries_seen),
	KUNIT_CASE(a_cold_table_is_rechecked_even_as_seq_wraps),
	KUNIT_CASE(no_walk_gets_all_the_rechecks),
	KUNIT_CASE(few_tables_suffer_for_a_cold_neighbour),
	KUNIT_CASE(without_its_bitmap_the_filter_skips_nothing),
	{}
};

static struct kunit_suite filter_suite = {
	.name = "lru_gen_filter",
	.test_cases = cases,
};

kunit_test_suite(filter_suite);
