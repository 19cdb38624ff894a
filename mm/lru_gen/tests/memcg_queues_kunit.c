// SPDX-License-Identifier: GPL-2.0
/* The queues of the memcg LRU: membership, turns, shards, holders and quotas. */
#include "../memcg_lru.h"
#include "fixture.h"

#define YOUNG		LRU_GEN_MEMCG_YOUNG
#define OLD		LRU_GEN_MEMCG_OLD
#define MAX_MEMBERS	(4 * LRU_GEN_NR_SHARDS)
#define QUOTA		100

/* Steps between the members' IDs. */
#define ALL_SHARDS	1
#define ONE_SHARD	LRU_GEN_NR_SHARDS

struct test_member {
	struct lru_gen_member member;
	int pins;
	int surveys;
	bool spare;
};

struct test_node {
	struct kunit *test;
	struct lru_gen_memcg_lru lru;
	struct test_member members[MAX_MEMBERS];
};

static struct test_member *test_member(struct lru_gen_member *member)
{
	return container_of(member, struct test_member, member);
}

static void pin(struct lru_gen_member *member)
{
	test_member(member)->pins++;
}

static bool spare(struct lru_gen_member *member)
{
	test_member(member)->surveys++;
	return test_member(member)->spare;
}

static struct test_node *new_node(struct kunit *test, int nr_members, int id_step)
{
	struct test_node *node = must_alloc(test, sizeof(*node));

	node->test = test;
	lru_gen_init_memcg_lru(&node->lru);
	for (int i = 0; i < MAX_MEMBERS; i++) {
		lru_gen_member_online(&node->members[i].member, i * id_step);
		if (i < nr_members)
			lru_gen_member_join(&node->lru, &node->members[i].member);
	}
	return node;
}

/* Returns the index of the member that is now held. */
static int hold(struct test_node *node, int gen, int shard, struct lru_gen_visit *visit)
{
	KUNIT_ASSERT_TRUE(node->test, lru_gen_pick(&node->lru, gen, shard, pin, visit));
	return test_member(visit->member) - node->members;
}

/* Returns whether the turn ended. */
static bool release(struct test_node *node, struct lru_gen_visit *visit, long taken)
{
	visit->granted = visit->credit <= 0 ? QUOTA : 0;
	visit->taken = taken;
	return lru_gen_put_back(&node->lru, visit, visit->gen);
}

/* Take what is left of the next young member's turn. Returns its index. */
static int take_turn(struct test_node *node, int shard)
{
	struct lru_gen_visit visit;
	int i = hold(node, YOUNG, shard, &visit);
	long due = visit.credit > 0 ? visit.credit : visit.credit + QUOTA;

	KUNIT_ASSERT_TRUE(node->test, release(node, &visit, max(due, 0L)));
	return i;
}

static void a_member_is_queued_only_between_joining_and_leaving(struct kunit *test)
{
	struct test_node *node = new_node(test, 0, ALL_SHARDS);
	struct lru_gen_member *member = &node->members[3].member;
	struct lru_gen_visit visit;

	KUNIT_EXPECT_FALSE(test, lru_gen_pick(&node->lru, YOUNG, 0, pin, &visit));

	lru_gen_member_join(&node->lru, member);
	KUNIT_ASSERT_EQ(test, lru_gen_nr_members(&node->lru), 1);
	lru_gen_member_join(&node->lru, member);
	KUNIT_ASSERT_EQ(test, lru_gen_nr_members(&node->lru), 1);
	KUNIT_EXPECT_FALSE(test, lru_gen_pick(&node->lru, OLD, 0, pin, &visit));
	KUNIT_EXPECT_EQ(test, take_turn(node, 0), 3);

	lru_gen_member_leave(&node->lru, member);
	lru_gen_member_leave(&node->lru, member);
	KUNIT_EXPECT_EQ(test, lru_gen_nr_members(&node->lru), 0);
	KUNIT_EXPECT_FALSE(test, lru_gen_pick(&node->lru, YOUNG, 0, pin, &visit));
}

static void going_offline_is_for_good_even_while_held(struct kunit *test)
{
	struct test_node *node = new_node(test, 1, ALL_SHARDS);
	struct lru_gen_visit visit;

	hold(node, YOUNG, 0, &visit);
	KUNIT_EXPECT_EQ(test, node->members[0].pins, 1);
	lru_gen_member_offline(&node->lru, visit.member);
	KUNIT_EXPECT_FALSE(test, release(node, &visit, QUOTA));

	lru_gen_member_join(&node->lru, visit.member);
	KUNIT_EXPECT_EQ(test, visit.member->holders, 0);
	KUNIT_EXPECT_EQ(test, lru_gen_nr_members(&node->lru), 0);
}

static void consecutive_ids_fill_the_shards_evenly(struct kunit *test)
{
	struct test_node *node = new_node(test, MAX_MEMBERS, ALL_SHARDS);

	for (int shard = 0; shard < LRU_GEN_NR_SHARDS; shard++)
		KUNIT_EXPECT_EQ(test, list_count_nodes(&node->lru.shards[shard].queues[YOUNG]),
				MAX_MEMBERS / LRU_GEN_NR_SHARDS);
}

static void a_reclaimer_begins_at_its_own_shard(struct kunit *test)
{
	struct test_node *node = new_node(test, MAX_MEMBERS, ALL_SHARDS);

	for (int shard = LRU_GEN_NR_SHARDS - 1; shard >= 0; shard--)
		KUNIT_EXPECT_EQ(test, node->members[take_turn(node, shard)].member.shard, shard);
}

static void a_shard_rotates_in_order_even_as_the_laps_wrap(struct kunit *test)
{
	static const unsigned long first_laps[] = { 0, LONG_MAX - 2, ULONG_MAX - 2 };

	for (int i = 0; i < ARRAY_SIZE(first_laps); i++) {
		struct test_node *node = new_node(test, 0, ONE_SHARD);

		atomic_long_set(&node->lru.laps[YOUNG], first_laps[i]);
		for (int n = 0; n < 3; n++)
			lru_gen_member_join(&node->lru, &node->members[n].member);

		for (int turn = 0; turn < 6 * 3; turn++)
			KUNIT_ASSERT_EQ(test, take_turn(node, 0), turn % 3);
		KUNIT_EXPECT_EQ(test, atomic_long_read(&node->lru.laps[YOUNG]) - first_laps[i], 6);
	}
}

static void each_member_has_one_turn_in_a_lap_from_any_shard(struct kunit *test)
{
	/* The first shards have two members, the others one. */
	int nr_members = LRU_GEN_NR_SHARDS + 3;
	struct test_node *node = new_node(test, nr_members, ALL_SHARDS);

	for (int shard = 0; shard < LRU_GEN_NR_SHARDS; shard++) {
		u64 served = 0;

		for (int turn = 0; turn < nr_members; turn++)
			served |= BIT_ULL(take_turn(node, shard));
		KUNIT_EXPECT_EQ(test, served, BIT_ULL(nr_members) - 1);
	}
}

static void a_turn_spans_visits_until_the_quota_is_met(struct kunit *test)
{
	struct test_node *node = new_node(test, 2, ONE_SHARD);
	struct lru_gen_visit visit;

	for (int part = 1; part <= 4; part++) {
		KUNIT_ASSERT_EQ(test, hold(node, YOUNG, 0, &visit), 0);
		KUNIT_EXPECT_EQ(test, release(node, &visit, QUOTA / 4), part == 4);
	}
	KUNIT_EXPECT_EQ(test, take_turn(node, 0), 1);
}

static void a_forfeit_ends_the_turn_and_is_not_made_up(struct kunit *test)
{
	struct test_node *node = new_node(test, 1, ONE_SHARD);
	struct lru_gen_visit visit;

	hold(node, YOUNG, 0, &visit);
	visit.forfeit = true;
	KUNIT_EXPECT_TRUE(test, release(node, &visit, 1));

	hold(node, YOUNG, 0, &visit);
	KUNIT_EXPECT_EQ(test, visit.credit, 0);
}

/* Returns the turns that a member sits out after giving @taken in one. */
static int turns_of_peace(struct kunit *test, long taken)
{
	struct test_node *node = new_node(test, 1, ONE_SHARD);
	struct lru_gen_visit visit;
	int turns;

	hold(node, YOUNG, 0, &visit);
	release(node, &visit, taken);

	for (turns = 0; turns < 1000; turns++) {
		hold(node, YOUNG, 0, &visit);
		if (!release(node, &visit, 0))
			break;
	}
	return turns;
}

static void an_overdraft_is_repaid_in_turns_up_to_a_limit(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, turns_of_peace(test, QUOTA), 0);
	KUNIT_EXPECT_EQ(test, turns_of_peace(test, 4 * QUOTA), 3);
	KUNIT_EXPECT_LT(test, turns_of_peace(test, 10000 * QUOTA), 1000);
}

static void reclaimers_share_a_member_only_when_all_are_held(struct kunit *test)
{
	struct test_node *node = new_node(test, 3, ONE_SHARD);
	struct lru_gen_visit visit;

	for (int i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, hold(node, YOUNG, 0, &visit), i);

	hold(node, YOUNG, 0, &visit);
	KUNIT_EXPECT_EQ(test, visit.member->holders, 2);
}

static void two_holders_grant_one_quota_and_end_one_turn(struct kunit *test)
{
	struct test_node *node = new_node(test, 1, ONE_SHARD);
	struct lru_gen_visit first, second;

	hold(node, YOUNG, 0, &first);
	hold(node, YOUNG, 0, &second);
	KUNIT_EXPECT_FALSE(test, release(node, &first, 10));
	KUNIT_EXPECT_FALSE(test, release(node, &second, 10));

	hold(node, YOUNG, 0, &first);
	hold(node, YOUNG, 0, &second);
	KUNIT_EXPECT_EQ(test, first.credit, QUOTA - 20);
	KUNIT_EXPECT_TRUE(test, release(node, &first, QUOTA - 20));
	KUNIT_EXPECT_FALSE(test, release(node, &second, 10));
	KUNIT_EXPECT_EQ(test, second.member->credit, -10);
}

static void a_late_holder_that_uses_up_the_next_quota_ends_that_turn(struct kunit *test)
{
	struct test_node *node = new_node(test, 1, ONE_SHARD);
	struct lru_gen_visit late, visit;

	hold(node, YOUNG, 0, &late);
	take_turn(node, 0);
	hold(node, YOUNG, 0, &visit);
	KUNIT_ASSERT_FALSE(test, release(node, &visit, QUOTA - 1));

	/* Else the next visit would find no credit, and grant a second quota. */
	KUNIT_EXPECT_TRUE(test, release(node, &late, 1));
}

static void others_run_only_one_lap_ahead_of_a_held_member(struct kunit *test)
{
	struct test_node *node = new_node(test, 2, ALL_SHARDS);
	struct lru_gen_visit slow, visit;

	KUNIT_ASSERT_EQ(test, hold(node, YOUNG, 0, &slow), 0);
	KUNIT_EXPECT_EQ(test, take_turn(node, 0), 1);
	KUNIT_EXPECT_EQ(test, take_turn(node, 0), 1);
	KUNIT_EXPECT_EQ(test, hold(node, YOUNG, 0, &visit), 0);
}

static void a_member_that_was_overtaken_does_not_miss_a_turn(struct kunit *test)
{
	struct test_node *node = new_node(test, 2, ONE_SHARD);
	struct lru_gen_visit slow;

	KUNIT_ASSERT_EQ(test, hold(node, YOUNG, 0, &slow), 0);
	KUNIT_ASSERT_EQ(test, take_turn(node, 0), 1);
	KUNIT_ASSERT_EQ(test, take_turn(node, 0), 1);
	KUNIT_ASSERT_TRUE(test, release(node, &slow, QUOTA));
	KUNIT_EXPECT_EQ(test, take_turn(node, 0), 0);
}

static void spare_memory_makes_a_member_old_until_a_visit_finds_none(struct kunit *test)
{
	struct test_node *node = new_node(test, 2, ONE_SHARD);
	struct lru_gen_visit visit;

	node->members[1].spare = true;
	lru_gen_survey(&node->lru, 0, spare);
	KUNIT_ASSERT_EQ(test, hold(node, OLD, 0, &visit), 1);
	KUNIT_EXPECT_EQ(test, take_turn(node, 0), 0);
	KUNIT_EXPECT_EQ(test, take_turn(node, 0), 0);

	KUNIT_EXPECT_TRUE(test, lru_gen_put_back(&node->lru, &visit, YOUNG));
	KUNIT_EXPECT_FALSE(test, lru_gen_pick(&node->lru, OLD, 0, pin, &visit));
	KUNIT_EXPECT_EQ(test, atomic_read(&node->lru.nr_members[YOUNG]), 2);
}

static void short_surveys_reach_everyone_and_change_no_turn(struct kunit *test)
{
	struct test_node *node = new_node(test, MAX_MEMBERS, ONE_SHARD);

	lru_gen_survey(&node->lru, 0, spare);
	KUNIT_EXPECT_EQ(test, node->members[0].surveys, 1);
	KUNIT_EXPECT_EQ(test, node->members[MAX_MEMBERS - 1].surveys, 0);

	for (int i = 0; i < MAX_MEMBERS; i++) {
		KUNIT_ASSERT_EQ(test, take_turn(node, 0), i);
		lru_gen_survey(&node->lru, 0, spare);
	}
	for (int i = 0; i < MAX_MEMBERS; i++)
		KUNIT_EXPECT_GT(test, node->members[i].surveys, 0);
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

/* The node's size is an estimate, and can be below a member's. */
static void a_quota_is_never_zero_nor_more_than_a_lap(struct kunit *test)
{
	KUNIT_EXPECT_GT(test, lru_gen_quota(0, 0, 0), 0);
	KUNIT_EXPECT_GT(test, lru_gen_quota(1, ULONG_MAX, 2), 0);
	KUNIT_EXPECT_LE(test, lru_gen_quota(SZ_1M, SZ_1K, 2), lru_gen_quota(SZ_1K, SZ_1K, 2));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_member_is_queued_only_between_joining_and_leaving),
	KUNIT_CASE(going_offline_is_for_good_even_while_held),
	KUNIT_CASE(consecutive_ids_fill_the_shards_evenly),
	KUNIT_CASE(a_reclaimer_begins_at_its_own_shard),
	KUNIT_CASE(a_shard_rotates_in_order_even_as_the_laps_wrap),
	KUNIT_CASE(each_member_has_one_turn_in_a_lap_from_any_shard),
	KUNIT_CASE(a_turn_spans_visits_until_the_quota_is_met),
	KUNIT_CASE(a_forfeit_ends_the_turn_and_is_not_made_up),
	KUNIT_CASE(an_overdraft_is_repaid_in_turns_up_to_a_limit),
	KUNIT_CASE(reclaimers_share_a_member_only_when_all_are_held),
	KUNIT_CASE(two_holders_grant_one_quota_and_end_one_turn),
	KUNIT_CASE(a_late_holder_that_uses_up_the_next_quota_ends_that_turn),
	KUNIT_CASE(others_run_only_one_lap_ahead_of_a_held_member),
	KUNIT_CASE(a_member_that_was_overtaken_does_not_miss_a_turn),
	KUNIT_CASE(spare_memory_makes_a_member_old_until_a_visit_finds_none),
	KUNIT_CASE(short_surveys_reach_everyone_and_change_no_turn),
	KUNIT_CASE(quotas_are_in_proportion_to_size),
	KUNIT_CASE(a_mean_quota_is_worth_a_visit_among_any_number_of_members),
	KUNIT_CASE(a_quota_is_never_zero_nor_more_than_a_lap),
	{}
};

static struct kunit_suite memcg_queues_suite = {
	.name = "lru_gen_memcg_queues",
	.test_cases = cases,
};

kunit_test_suite(memcg_queues_suite);
