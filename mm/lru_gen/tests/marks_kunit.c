// SPDX-License-Identifier: GPL-2.0
/* The marks in the oldest generation, and the parts that they divide its lists into. */
#include "fixture.h"

/* One folio for each part, and one for the list before them. */
#define NR_PLACES	(LRU_GEN_NR_MARKS + 1)

static struct list_head *parts(struct lru_gen_gens *gens, int zone)
{
	return gens->tails[LRU_GEN_FILE][LRU_GEN_PROBATION].folios[zone];
}

/* Fills @folios, oldest first. Returns the time. */
static unsigned long fill_parts(struct kunit *test, struct lru_gen_gens *gens,
				struct folio **folios)
{
	unsigned long now = 0;

	for (int i = 0; i < LRU_GEN_NR_MARKS + LRU_GEN_OLDEST_AGE - 1; i++) {
		if (i < NR_PLACES)
			folios[i] = add_folio(test, gens, 0);
		now += LRU_GEN_SPAN;
		open_at(gens, now);
	}
	/* The last folio is merged, and no mark is set behind it. */
	KUNIT_ASSERT_TRUE(test, lru_gen_merge_oldest(gens));

	for (int mark = 0; mark < LRU_GEN_NR_MARKS; mark++)
		KUNIT_ASSERT_TRUE(test, list_is_singular(&parts(gens, ZONE_NORMAL)[mark]));
	return now;
}

static struct folio *evict_one(struct kunit *test, struct lru_gen_gens *gens)
{
	struct lru_gen_source source = { LRU_GEN_OLDEST_SLOT, LRU_GEN_FILE };
	unsigned long scanned;
	LIST_HEAD(isolated);

	lru_gen_isolate(gens, &source, ZONE_NORMAL, 1, LRU_GEN_MAPPED_TAKE, &isolated, &scanned);
	KUNIT_ASSERT_TRUE(test, list_is_singular(&isolated));
	return lru_to_folio(&isolated);
}

/* It dips when a mark is given up, but stays in proportion to the truth. */
static void expect_idle_time_to_rise(struct kunit *test, unsigned long start,
				     unsigned long interval)
{
	struct lru_gen_gens *gens = new_gens(test);

	/* Bring the births and the marks up to @start. */
	for (int i = LRU_GEN_NR_GENS + LRU_GEN_NR_MARKS; i >= 0; i--)
		open_at(gens, start - i * LRU_GEN_SPAN);
	add_folio(test, gens, 0);

	for (unsigned long time = interval; time <= 256 * LRU_GEN_SPAN; time += interval) {
		open_at(gens, start + time);
		KUNIT_ASSERT_LE(test, idle_time(gens, start + time), time);
		if (time >= 16 * LRU_GEN_SPAN)
			KUNIT_ASSERT_GE_MSG(test, idle_time(gens, start + time), time / 3,
					    "opening every %lu", interval);
	}
}

static void idle_time_keeps_rising_however_often_generations_open(struct kunit *test)
{
	for (int sixteenths = 1; sixteenths <= 64; sixteenths *= 4)
		expect_idle_time_to_rise(test, 16 * LRU_GEN_SPAN, sixteenths * LRU_GEN_SPAN / 16);
}

static void idle_time_keeps_rising_as_the_clock_wraps(struct kunit *test)
{
	expect_idle_time_to_rise(test, -32 * LRU_GEN_SPAN, LRU_GEN_SPAN);
	expect_idle_time_to_rise(test, LONG_MAX - 32 * LRU_GEN_SPAN, LRU_GEN_SPAN);
}

static void eviction_goes_through_the_parts_from_the_oldest(struct kunit *test)
{
	struct lru_gen_gens *gens = new_gens(test);
	struct folio *folios[NR_PLACES];

	fill_parts(test, gens, folios);
	for (int i = 0; i < NR_PLACES; i++) {
		KUNIT_EXPECT_PTR_EQ(test, evict_one(test, gens), folios[i]);
		KUNIT_ASSERT_STREQ(test, verdict(gens), "ok");
	}
}

static void one_batch_spans_the_parts(struct kunit *test)
{
	struct lru_gen_gens *gens = new_gens(test);
	struct folio *folios[NR_PLACES];
	LIST_HEAD(isolated);

	fill_parts(test, gens, folios);
	KUNIT_EXPECT_EQ(test, isolate_beside(gens, folios[0], ULONG_MAX, &isolated), NR_PLACES);
	KUNIT_EXPECT_STREQ(test, verdict(gens), "ok");
}

static void giving_up_a_mark_keeps_the_order_of_arrival(struct kunit *test)
{
	struct lru_gen_gens *gens = new_gens(test);
	struct folio *folios[8 * LRU_GEN_NR_MARKS];

	for (int i = 0; i < ARRAY_SIZE(folios); i++) {
		folios[i] = add_folio(test, gens, 0);
		open_at(gens, (i + 1) * LRU_GEN_SPAN);
	}
	open_generations(gens, LRU_GEN_OLDEST_AGE);

	for (int i = 0; i < ARRAY_SIZE(folios); i++)
		KUNIT_ASSERT_PTR_EQ(test, evict_one(test, gens), folios[i]);
}

static void idle_time_is_that_of_the_oldest_folio_left(struct kunit *test)
{
	struct lru_gen_gens *gens = new_gens(test);
	struct folio *folios[NR_PLACES];
	unsigned long now = fill_parts(test, gens, folios);

	for (int i = 0; i < LRU_GEN_NR_MARKS; i++) {
		KUNIT_EXPECT_EQ(test, idle_time(gens, now), now - (i + 1) * LRU_GEN_SPAN);
		lru_gen_unlink(gens, folios[i]);
	}
}

static void a_part_in_a_zone_out_of_reach_does_not_count(struct kunit *test)
{
	struct lru_gen_gens *gens = new_gens(test);
	struct lru_gen_sizes sizes;
	unsigned long now = 0;

	for (int i = 0; i < 64; i++) {
		if (i % 56 == 0)
			lru_gen_link(gens, new_folio(test, LRU_GEN_FILE,
						     i ? ZONE_NORMAL : ZONE_MOVABLE, 0), false);
		now += LRU_GEN_SPAN;
		open_at(gens, now);
	}

	lru_gen_count_sizes(gens, LRU_GEN_ALL_TYPES, ZONE_NORMAL, now, &sizes);
	KUNIT_EXPECT_LE(test, sizes.idle[LRU_GEN_FILE][LRU_GEN_PROBATION], 8 * LRU_GEN_SPAN);
	KUNIT_EXPECT_GT(test, idle_time(gens, now), 8 * LRU_GEN_SPAN);
}

static void a_splice_puts_orphans_at_the_far_end_of_each_part(struct kunit *test)
{
	struct lru_gen_gens *child = new_gens(test), *parent = new_gens(test);
	struct folio *orphans[NR_PLACES], *own[NR_PLACES];

	fill_parts(test, child, orphans);
	fill_parts(test, parent, own);
	lru_gen_splice(child, parent);
	KUNIT_ASSERT_STREQ(test, verdict(child), "ok");
	KUNIT_ASSERT_STREQ(test, verdict(parent), "ok");

	for (int i = 0; i < NR_PLACES; i++) {
		KUNIT_EXPECT_PTR_EQ(test, evict_one(test, parent), orphans[i]);
		KUNIT_EXPECT_PTR_EQ(test, evict_one(test, parent), own[i]);
	}
}

static void the_validator_sees_a_fault_in_any_part(struct kunit *test)
{
	struct lru_gen_gens *gens = new_gens(test);
	struct folio *folios[NR_PLACES];

	fill_parts(test, gens, folios);
	for (int i = 0; i < NR_PLACES; i++) {
		folio_set_active(folios[i]);
		KUNIT_EXPECT_NOT_NULL(test, strstr(verdict(gens), "class"));
		folio_clear_active(folios[i]);
		KUNIT_EXPECT_STREQ(test, verdict(gens), "ok");
	}

	list_del(&folios[0]->lru);
	KUNIT_EXPECT_NOT_NULL(test, lru_gen_check_gens(gens, NULL));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(idle_time_keeps_rising_however_often_generations_open),
	KUNIT_CASE(idle_time_keeps_rising_as_the_clock_wraps),
	KUNIT_CASE(eviction_goes_through_the_parts_from_the_oldest),
	KUNIT_CASE(one_batch_spans_the_parts),
	KUNIT_CASE(giving_up_a_mark_keeps_the_order_of_arrival),
	KUNIT_CASE(idle_time_is_that_of_the_oldest_folio_left),
	KUNIT_CASE(a_part_in_a_zone_out_of_reach_does_not_count),
	KUNIT_CASE(a_splice_puts_orphans_at_the_far_end_of_each_part),
	KUNIT_CASE(the_validator_sees_a_fault_in_any_part),
	{}
};

static struct kunit_suite marks_suite = {
	.name = "lru_gen_marks",
	.test_cases = cases,
};

kunit_test_suite(marks_suite);
