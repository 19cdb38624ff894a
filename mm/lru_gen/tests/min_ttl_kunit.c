// SPDX-License-Identifier: GPL-2.0
/* Which generations min_ttl_ms holds back. */
#include "fixture.h"

/* Far longer than the grace that memory of unknown age gets. */
#define TTL		(600UL * HZ)
#define LONG_AGO	(100 * TTL)

struct scene {
	struct lru_gen_birth birth[LRU_GEN_NR_GENS];
	struct lru_gen_sizes sizes;
	unsigned long now;
	bool pending;
};

/* The youngest generation opened @since ago, and each of the others @span before the next. */
static struct scene *new_scene(struct kunit *test, unsigned long now, unsigned long since,
			       unsigned long span)
{
	struct scene *scene = must_alloc(test, sizeof(*scene));

	scene->now = now;
	for (int age = 0; age < LRU_GEN_NR_GENS; age++) {
		scene->birth[age].jiffies = now - since - age * span;
		add_to_sizes(&scene->sizes, LRU_GEN_ANON, LRU_GEN_PROTECTED, age, 1);
	}
	return scene;
}

static int min_age(struct scene *scene, unsigned long ttl)
{
	scene->pending = false;
	return lru_gen_ttl_min_age(scene->birth, &scene->sizes, ttl, scene->now, &scene->pending);
}

static void a_ttl_of_zero_holds_nothing(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, min_age(new_scene(test, LONG_AGO, 0, 0), 0), 0);
}

static void a_generation_is_held_until_the_ttl_after_it_closed(struct kunit *test)
{
	for (int age = 1; age < LRU_GEN_NR_GENS; age++) {
		struct scene *scene = new_scene(test, LONG_AGO, 0, TTL / 4);

		scene->now = scene->birth[age - 1].jiffies + TTL - 1;
		KUNIT_EXPECT_EQ(test, min_age(scene, TTL), age + 1);
		scene->now++;
		KUNIT_EXPECT_EQ(test, min_age(scene, TTL), age);
	}
}

static void pages_known_to_be_young_are_not_worth_waiting_for(struct kunit *test)
{
	struct scene *scene = new_scene(test, LONG_AGO, 1, 1);

	KUNIT_EXPECT_EQ(test, min_age(scene, TTL), LRU_GEN_NR_GENS);
	KUNIT_EXPECT_FALSE(test, scene->pending);
}

/* Pressure has just begun, and has closed a generation that was open for ages. */
static void pages_of_unknown_age_get_only_a_short_grace(struct kunit *test)
{
	struct scene *scene = new_scene(test, LONG_AGO, 1, 10 * TTL);

	KUNIT_EXPECT_EQ(test, min_age(scene, TTL), 2);
	KUNIT_EXPECT_TRUE(test, scene->pending);

	scene->now += TTL / 10;
	KUNIT_EXPECT_EQ(test, min_age(scene, TTL), 1);
	KUNIT_EXPECT_FALSE(test, scene->pending);
}

static void the_grace_is_no_longer_than_the_ttl(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, min_age(new_scene(test, LONG_AGO, 2, TTL), 2), 1);
}

static void only_protected_pages_are_worth_waiting_for(struct kunit *test)
{
	struct scene *scene = new_scene(test, LONG_AGO, 10 * TTL, TTL);

	KUNIT_EXPECT_EQ(test, min_age(scene, TTL), 1);
	KUNIT_EXPECT_TRUE(test, scene->pending);

	memset(&scene->sizes, 0, sizeof(scene->sizes));
	add_to_sizes(&scene->sizes, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, 1);
	KUNIT_EXPECT_EQ(test, min_age(scene, TTL), 1);
	KUNIT_EXPECT_FALSE(test, scene->pending);
}

static void the_wrap_of_jiffies_changes_nothing(struct kunit *test)
{
	for (int step = -8; step <= 16; step++) {
		struct scene *scene = new_scene(test, step * (TTL / 4), TTL / 3, TTL / 2);

		KUNIT_EXPECT_EQ(test, min_age(scene, TTL), 3);
		KUNIT_EXPECT_FALSE(test, scene->pending);
	}
}

static void a_generation_from_half_a_wrap_ago_is_of_unknown_age(struct kunit *test)
{
	struct scene *scene = new_scene(test, LONG_AGO, LONG_MAX + 2 * TTL, TTL);

	KUNIT_EXPECT_EQ(test, min_age(scene, TTL), 1);
	KUNIT_EXPECT_TRUE(test, scene->pending);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_ttl_of_zero_holds_nothing),
	KUNIT_CASE(a_generation_is_held_until_the_ttl_after_it_closed),
	KUNIT_CASE(pages_known_to_be_young_are_not_worth_waiting_for),
	KUNIT_CASE(pages_of_unknown_age_get_only_a_short_grace),
	KUNIT_CASE(the_grace_is_no_longer_than_the_ttl),
	KUNIT_CASE(only_protected_pages_are_worth_waiting_for),
	KUNIT_CASE(the_wrap_of_jiffies_changes_nothing),
	KUNIT_CASE(a_generation_from_half_a_wrap_ago_is_of_unknown_age),
	{}
};

static struct kunit_suite min_ttl_suite = {
	.name = "lru_gen_min_ttl",
	.test_cases = cases,
};

kunit_test_suite(min_ttl_suite);
