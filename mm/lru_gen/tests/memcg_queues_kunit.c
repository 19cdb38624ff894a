// SPDX-License-Identifier: GPL-2.0
/* The queues of a memcg LRU: membership, turns, shards, holders, bands and reviews. */
#include "../memcg_lru.h"
#include "fixture.h"

#define MAX_MEMBERS	(4 * LRU_GEN_NR_SHARDS)
/* Members of this size have this quota, however many they are. */
#define QUOTA		100
#define SIZE		(QUOTA << DEF_PRIORITY)

/* Bands. Members begin in the first. The second is served with it, and the third is not. */
#define CHEAP		4
#define NEAR		lru_gen_last_band_served(CHEAP)
#define DEAR		(NEAR + 1)

#define INTERVAL	(LRU_GEN_TURNOVER / LRU_GEN_REVIEWS_PER_TURNOVER)

/* Numbers of shards: below a cgroup's limit, and in a node. */
#define ONE_SHARD	1
#define ALL_SHARDS	LRU_GEN_NR_SHARDS

struct test_domain {
	struct kunit *test;
	struct lru_gen_memcg_lru lru;
	struct lru_gen_shard shards[LRU_GEN_NR_SHARDS];
	struct test_member {
		struct lru_gen_member member;
		int pins;
	} members[MAX_MEMBERS];
};

static struct test_member *test_member(struct lru_gen_member *member)
{
	return container_of(member, struct test_member, member);
}

static void pin(struct lru_gen_member *member)
{
	test_member(member)->pins++;
}

static struct lru_gen_member *nth(struct test_domain *domain, int i)
{
	return &domain->members[i].member;
}

static int index_of(struct test_domain *domain, struct lru_gen_member *member)
{
	return member ? test_member(member) - domain->members : -1;
}

/* These two begin a review. They return the member's index, or -1. */

static int next_changed(struct test_domain *domain, int shard)
{
	return index_of(domain, lru_gen_next_changed(&domain->lru, shard, 0, pin));
}

static int next_due(struct test_domain *domain, int shard, unsigned long now)
{
	return index_of(domain, lru_gen_next_due(&domain->lru, shard, now, pin));
}

/* Have a member reviewed, and found to be in @band. It joins if it has not yet. */
static void price(struct test_domain *domain, int i, int band, unsigned long size)
{
	lru_gen_member_changed(&domain->lru, nth(domain, i));
	KUNIT_ASSERT_EQ(domain->test, next_changed(domain, 0), i);
	lru_gen_end_review(&domain->lru, nth(domain, i), band, size, true);
	domain->members[i].pins--;
}

/* The last to join is the first to give, so turns go up the indices and reviews down. */
static void join(struct test_domain *domain, int nr_members)
{
	while (nr_members--)
		price(domain, nr_members, CHEAP, SIZE);
}

static struct test_domain *new_domain(struct kunit *test, int nr_members, int nr_shards)
{
	struct test_domain *domain = must_alloc(test, sizeof(*domain));

	domain->test = test;
	lru_gen_init_memcg_lru(&domain->lru, domain->shards, nr_shards);
	for (int i = 0; i < MAX_MEMBERS; i++)
		lru_gen_member_online(&domain->lru, nth(domain, i), i);
	join(domain, nr_members);
	return domain;
}

static unsigned int nr_members(struct test_domain *domain)
{
	return lru_gen_count_members(&domain->lru, LRU_GEN_EMPTY_BAND);
}

/* These two return the index of the member that is now held. */

static int hold_up_to(struct test_domain *domain, int band, int shard, struct lru_gen_visit *visit)
{
	KUNIT_ASSERT_TRUE(domain->test, lru_gen_pick(&domain->lru, band, shard, pin, visit));
	return index_of(domain, visit->member);
}

static int hold(struct test_domain *domain, int shard, struct lru_gen_visit *visit)
{
	return hold_up_to(domain, 0, shard, visit);
}

/* Returns whether the turn ended. */
static bool release(struct test_domain *domain, struct lru_gen_visit *visit, long taken)
{
	visit->taken = taken;
	return lru_gen_put_back(&domain->lru, visit);
}

/* Take what is left of the next member's turn. Returns its index. */
static int take_turn(struct test_domain *domain, int shard)
{
	struct lru_gen_visit visit;
	int i = hold(domain, shard, &visit);
	long owed = max(visit.credit + visit.quota, 0L);

	KUNIT_ASSERT_TRUE(domain->test, release(domain, &visit, owed));
	return i;
}

static void a_member_is_queued_only_between_joining_and_leaving(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, 0, ALL_SHARDS);
	struct lru_gen_member *member = nth(domain, 3);
	struct lru_gen_visit visit;

	KUNIT_EXPECT_FALSE(test, lru_gen_pick(&domain->lru, 0, 0, pin, &visit));

	lru_gen_member_changed(&domain->lru, member);
	KUNIT_ASSERT_EQ(test, nr_members(domain), 1);
	lru_gen_member_changed(&domain->lru, member);
	KUNIT_ASSERT_EQ(test, nr_members(domain), 1);
	KUNIT_EXPECT_EQ(test, member->band, LRU_GEN_EMPTY_BAND);
	KUNIT_EXPECT_EQ(test, take_turn(domain, 0), 3);

	lru_gen_member_leave(&domain->lru, member);
	lru_gen_member_leave(&domain->lru, member);
	KUNIT_EXPECT_EQ(test, nr_members(domain), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&domain->lru.nr_changed), 0);
	KUNIT_EXPECT_FALSE(test, lru_gen_pick(&domain->lru, 0, 0, pin, &visit));
}

static void going_offline_is_for_good_even_while_held(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, 1, ALL_SHARDS);
	struct lru_gen_visit visit;

	hold(domain, 0, &visit);
	KUNIT_EXPECT_EQ(test, domain->members[0].pins, 1);
	lru_gen_member_offline(&domain->lru, visit.member);
	KUNIT_EXPECT_FALSE(test, release(domain, &visit, QUOTA));

	lru_gen_member_changed(&domain->lru, visit.member);
	KUNIT_EXPECT_EQ(test, visit.member->holders, 0);
	KUNIT_EXPECT_EQ(test, nr_members(domain), 0);
}

static void consecutive_ids_fill_the_shards_evenly(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, MAX_MEMBERS, ALL_SHARDS);

	for (int shard = 0; shard < LRU_GEN_NR_SHARDS; shard++)
		KUNIT_EXPECT_EQ(test, list_count_nodes(&domain->shards[shard].bands[CHEAP]),
				MAX_MEMBERS / LRU_GEN_NR_SHARDS);
}

static void a_reclaimer_begins_at_its_own_shard(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, MAX_MEMBERS, ALL_SHARDS);

	for (int shard = LRU_GEN_NR_SHARDS - 1; shard >= 0; shard--)
		KUNIT_EXPECT_EQ(test, nth(domain, take_turn(domain, shard))->shard, shard);
}

static void a_shard_rotates_in_order_even_as_the_laps_wrap(struct kunit *test)
{
	static const unsigned long first_laps[] = { 0, LONG_MAX - 2, ULONG_MAX - 2 };

	for (int i = 0; i < ARRAY_SIZE(first_laps); i++) {
		struct test_domain *domain = new_domain(test, 0, ONE_SHARD);

		atomic_long_set(&domain->lru.laps[CHEAP], first_laps[i]);
		join(domain, 3);

		/* A lap ends when the first turn of the next is wanted. */
		for (int turn = 0; turn <= 6 * 3; turn++)
			KUNIT_ASSERT_EQ(test, take_turn(domain, 0), turn % 3);
		KUNIT_EXPECT_EQ(test, atomic_long_read(&domain->lru.laps[CHEAP]) - first_laps[i],
				6);
	}
}

static void each_member_has_one_turn_in_a_lap_from_any_shard(struct kunit *test)
{
	/* The first shards have two members, the others one. */
	int nr = LRU_GEN_NR_SHARDS + 3;
	struct test_domain *domain = new_domain(test, nr, ALL_SHARDS);

	for (int shard = 0; shard < LRU_GEN_NR_SHARDS; shard++) {
		u64 served = 0;

		for (int turn = 0; turn < nr; turn++)
			served |= BIT_ULL(take_turn(domain, shard));
		KUNIT_EXPECT_EQ(test, served, BIT_ULL(nr) - 1);
	}
}

static void a_turn_spans_visits_until_the_quota_is_met(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, 2, ONE_SHARD);
	struct lru_gen_visit visit;

	for (int part = 1; part <= 4; part++) {
		KUNIT_ASSERT_EQ(test, hold(domain, 0, &visit), 0);
		KUNIT_EXPECT_EQ(test, release(domain, &visit, QUOTA / 4), part == 4);
	}
	KUNIT_EXPECT_EQ(test, take_turn(domain, 0), 1);
}

static void an_exhausted_member_ends_its_turn_and_owes_nothing(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, 1, ONE_SHARD);
	struct lru_gen_visit visit;

	hold(domain, 0, &visit);
	visit.exhausted = true;
	KUNIT_EXPECT_TRUE(test, release(domain, &visit, 1));

	hold(domain, 0, &visit);
	KUNIT_EXPECT_EQ(test, visit.credit, 0);
}

/* Returns the turns that a member sits out after giving @taken in one. */
static int turns_of_peace(struct kunit *test, long taken)
{
	struct test_domain *domain = new_domain(test, 1, ONE_SHARD);
	struct lru_gen_visit visit;
	int turns;

	hold(domain, 0, &visit);
	release(domain, &visit, taken);

	for (turns = 0; turns < 1000; turns++) {
		hold(domain, 0, &visit);
		if (!release(domain, &visit, 0))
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
	struct test_domain *domain = new_domain(test, 3, ONE_SHARD);
	struct lru_gen_visit visit;

	for (int i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, hold(domain, 0, &visit), i);

	hold(domain, 0, &visit);
	KUNIT_EXPECT_EQ(test, visit.member->holders, 2);
}

static void two_holders_grant_one_quota_and_end_one_turn(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, 1, ONE_SHARD);
	struct lru_gen_visit first, second;

	hold(domain, 0, &first);
	hold(domain, 0, &second);
	KUNIT_EXPECT_FALSE(test, release(domain, &first, 10));
	KUNIT_EXPECT_FALSE(test, release(domain, &second, 10));

	hold(domain, 0, &first);
	hold(domain, 0, &second);
	KUNIT_EXPECT_EQ(test, first.credit, QUOTA - 20);
	KUNIT_EXPECT_TRUE(test, release(domain, &first, QUOTA - 20));
	KUNIT_EXPECT_FALSE(test, release(domain, &second, 10));
	KUNIT_EXPECT_EQ(test, second.member->credit, -10);
}

static void a_late_holder_that_uses_up_the_next_quota_ends_that_turn(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, 1, ONE_SHARD);
	struct lru_gen_visit late, visit;

	hold(domain, 0, &late);
	take_turn(domain, 0);
	hold(domain, 0, &visit);
	KUNIT_ASSERT_FALSE(test, release(domain, &visit, QUOTA - 1));

	/* Else the next visit would find no credit, and grant a second quota. */
	KUNIT_EXPECT_TRUE(test, release(domain, &late, 1));
}

static void nobody_runs_a_lap_ahead_of_a_held_member(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, 2, ALL_SHARDS);
	struct lru_gen_visit slow, visit;

	KUNIT_ASSERT_EQ(test, hold(domain, 0, &slow), 0);
	KUNIT_EXPECT_EQ(test, take_turn(domain, 0), 1);
	KUNIT_EXPECT_EQ(test, hold(domain, 0, &visit), 0);
}

static void a_holder_that_was_overtaken_costs_its_member_no_turn(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, 2, ONE_SHARD);
	struct lru_gen_visit slow;

	KUNIT_ASSERT_EQ(test, hold(domain, 0, &slow), 0);
	KUNIT_ASSERT_EQ(test, take_turn(domain, 0), 1);
	KUNIT_ASSERT_EQ(test, take_turn(domain, 0), 0);
	KUNIT_ASSERT_EQ(test, take_turn(domain, 0), 1);

	slow.exhausted = true;
	KUNIT_EXPECT_FALSE(test, release(domain, &slow, 1));
	KUNIT_EXPECT_EQ(test, take_turn(domain, 0), 0);
}

/* Returns a bit for each member that has one of the next few turns. */
static unsigned long served(struct test_domain *domain, int min_last_band)
{
	unsigned long members = 0;

	for (int turn = 0; turn < 2 * nr_members(domain); turn++) {
		struct lru_gen_visit visit;

		members |= BIT(hold_up_to(domain, min_last_band, turn, &visit));
		visit.exhausted = true;
		release(domain, &visit, 0);
	}
	return members;
}

static void only_the_cheapest_bands_are_served_unless_more_are_asked_for(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, 4, ALL_SHARDS);

	price(domain, 1, NEAR, SIZE);
	price(domain, 2, DEAR, SIZE);
	price(domain, 3, LRU_GEN_EMPTY_BAND, SIZE);
	KUNIT_EXPECT_EQ(test, served(domain, 0), GENMASK(1, 0));
	KUNIT_EXPECT_EQ(test, served(domain, DEAR), GENMASK(2, 0));
	KUNIT_EXPECT_EQ(test, served(domain, LRU_GEN_EMPTY_BAND), GENMASK(3, 0));
}

static void a_cheaper_member_is_served_alone_until_a_visit_finds_it_dear(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, 0, ONE_SHARD);
	struct lru_gen_visit visit;

	price(domain, 0, DEAR, SIZE);
	price(domain, 1, CHEAP, SIZE);
	KUNIT_EXPECT_EQ(test, served(domain, 0), BIT(1));

	KUNIT_ASSERT_EQ(test, hold(domain, 0, &visit), 1);
	visit.band = DEAR;
	release(domain, &visit, QUOTA);
	KUNIT_EXPECT_EQ(test, atomic_read(&domain->lru.nr_members[DEAR]), 2);
	KUNIT_EXPECT_EQ(test, served(domain, 0), GENMASK(1, 0));
}

static void a_change_of_band_neither_gives_nor_takes_a_turn(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, 3, ONE_SHARD);

	KUNIT_ASSERT_EQ(test, take_turn(domain, 0), 0);
	price(domain, 0, DEAR, SIZE);
	price(domain, 0, CHEAP, SIZE);
	price(domain, 1, DEAR, SIZE);
	price(domain, 1, CHEAP, SIZE);

	for (int turn = 1; turn <= 3; turn++)
		KUNIT_EXPECT_EQ(test, take_turn(domain, 0), turn % 3);
}

/* On 32 bits, the laps of a cheap band can get half way round. */
static void a_member_that_fell_far_behind_has_one_turn_like_the_others(struct kunit *test)
{
	static const unsigned long gaps[] = { 1000, LONG_MAX + 1000UL };

	for (int i = 0; i < ARRAY_SIZE(gaps); i++) {
		struct test_domain *domain = new_domain(test, 2, ONE_SHARD);

		price(domain, 0, DEAR, SIZE);
		atomic_long_set(&domain->lru.laps[CHEAP], gaps[i]);
		KUNIT_ASSERT_EQ(test, take_turn(domain, 0), 1);

		price(domain, 0, CHEAP, SIZE);
		KUNIT_EXPECT_EQ(test, take_turn(domain, 0), 0);
		KUNIT_EXPECT_EQ(test, atomic_long_read(&domain->lru.laps[CHEAP]), gaps[i]);
		KUNIT_EXPECT_EQ(test, take_turn(domain, 0), 1);
	}
}

static void a_brief_bargain_costs_dearer_members_no_turn(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, 4, ONE_SHARD);
	int turns[4] = {};

	price(domain, 2, NEAR, SIZE);
	for (int round = 0; round < 30; round++) {
		price(domain, 3, 0, SIZE);
		take_turn(domain, 0);
		take_turn(domain, 0);
		price(domain, 3, LRU_GEN_EMPTY_BAND, SIZE);
		turns[take_turn(domain, 0)]++;
	}
	for (int i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, turns[i], 10);
}

static int last_band_of_a_visit(struct test_domain *domain, int min_last_band)
{
	struct lru_gen_visit visit;

	hold_up_to(domain, min_last_band, 0, &visit);
	release(domain, &visit, 0);
	return visit.last_band;
}

static void a_visit_may_go_on_until_a_rival_is_cheaper(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, 1, ONE_SHARD);

	KUNIT_EXPECT_EQ(test, last_band_of_a_visit(domain, 0), LRU_GEN_EMPTY_BAND);
	price(domain, 1, DEAR, SIZE);
	KUNIT_EXPECT_EQ(test, last_band_of_a_visit(domain, 0), lru_gen_last_band_served(DEAR));
	price(domain, 1, CHEAP, SIZE);
	KUNIT_EXPECT_EQ(test, last_band_of_a_visit(domain, 0), NEAR);
	KUNIT_EXPECT_EQ(test, last_band_of_a_visit(domain, DEAR), DEAR);
}

static void a_quota_is_a_share_of_the_bands_that_are_served(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, 0, ONE_SHARD);
	struct lru_gen_visit visit;

	price(domain, 2, DEAR, SIZE);
	price(domain, 1, NEAR, 3000);
	price(domain, 0, CHEAP, 1000);
	KUNIT_ASSERT_EQ(test, hold(domain, 0, &visit), 0);
	KUNIT_EXPECT_EQ(test, visit.quota, lru_gen_quota(1000, 4000, 2));
	KUNIT_ASSERT_EQ(test, hold(domain, 0, &visit), 1);
	KUNIT_EXPECT_EQ(test, visit.quota, DIV_ROUND_UP(lru_gen_quota(3000, 4000, 2), 2));
}

static void expect_band(struct test_domain *domain, int band, int nr, long size)
{
	KUNIT_EXPECT_EQ(domain->test, atomic_read(&domain->lru.nr_members[band]), nr);
	KUNIT_EXPECT_EQ(domain->test, atomic_long_read(&domain->lru.sizes[band]), size);
}

static void the_counts_follow_a_member_through_the_bands(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, 2, ALL_SHARDS);
	struct lru_gen_visit visit;

	expect_band(domain, CHEAP, 2, 2 * SIZE);
	expect_band(domain, LRU_GEN_EMPTY_BAND, 0, 0);

	KUNIT_ASSERT_EQ(test, hold(domain, 0, &visit), 0);
	visit.size = 5;
	release(domain, &visit, 0);
	expect_band(domain, CHEAP, 2, SIZE + 5);

	price(domain, 0, DEAR, 7);
	expect_band(domain, CHEAP, 1, SIZE);
	expect_band(domain, DEAR, 1, 7);
	KUNIT_EXPECT_EQ(test, lru_gen_count_members(&domain->lru, NEAR), 1);
	KUNIT_EXPECT_EQ(test, lru_gen_next_band(&domain->lru, CHEAP), DEAR);

	lru_gen_member_leave(&domain->lru, nth(domain, 0));
	expect_band(domain, DEAR, 0, 0);
	KUNIT_EXPECT_EQ(test, lru_gen_next_band(&domain->lru, CHEAP), LRU_GEN_EMPTY_BAND);
}

static void a_changed_member_is_reviewed_once_from_any_shard(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, MAX_MEMBERS, ALL_SHARDS);

	for (int shard = 0; shard < LRU_GEN_NR_SHARDS; shard++) {
		lru_gen_member_changed(&domain->lru, nth(domain, 3));
		lru_gen_member_changed(&domain->lru, nth(domain, 3));
		KUNIT_EXPECT_EQ(test, atomic_read(&domain->lru.nr_changed), 1);
		KUNIT_EXPECT_EQ(test, next_changed(domain, shard), 3);
		KUNIT_EXPECT_EQ(test, next_changed(domain, shard), -1);
		KUNIT_EXPECT_EQ(test, domain->members[3].pins, shard + 1);
	}
}

static void reviews_reach_everyone_when_due_and_change_no_turn(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, MAX_MEMBERS, ONE_SHARD);

	KUNIT_EXPECT_EQ(test, next_due(domain, 0, INTERVAL - 1), -1);
	for (int i = 0; i < MAX_MEMBERS; i++) {
		int reviewed = MAX_MEMBERS - 1 - i;

		KUNIT_ASSERT_EQ(test, next_due(domain, 0, INTERVAL), reviewed);
		lru_gen_end_review(&domain->lru, nth(domain, reviewed), CHEAP, SIZE, true);
		KUNIT_ASSERT_EQ(test, take_turn(domain, 0), i);
	}
	KUNIT_EXPECT_EQ(test, next_due(domain, 0, INTERVAL), -1);
}

static void an_unfinished_review_goes_on_before_any_other(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, 2, ONE_SHARD);

	KUNIT_ASSERT_EQ(test, next_due(domain, 0, INTERVAL), 1);
	lru_gen_end_review(&domain->lru, nth(domain, 1), CHEAP, SIZE, false);
	KUNIT_EXPECT_EQ(test, next_due(domain, 0, INTERVAL), 1);
}

static void a_change_during_a_review_is_not_lost(struct kunit *test)
{
	for (int finished = 0; finished < 2; finished++) {
		struct test_domain *domain = new_domain(test, 1, ONE_SHARD);

		KUNIT_ASSERT_EQ(test, next_due(domain, 0, INTERVAL), 0);
		lru_gen_member_changed(&domain->lru, nth(domain, 0));
		lru_gen_end_review(&domain->lru, nth(domain, 0), CHEAP, SIZE, finished);
		KUNIT_EXPECT_EQ(test, next_changed(domain, 0), 0);
	}
}

static void a_review_does_not_bring_back_a_member_that_has_left(struct kunit *test)
{
	struct test_domain *domain = new_domain(test, 1, ONE_SHARD);

	KUNIT_ASSERT_EQ(test, next_due(domain, 0, INTERVAL), 0);
	lru_gen_member_leave(&domain->lru, nth(domain, 0));
	lru_gen_end_review(&domain->lru, nth(domain, 0), DEAR, SIZE, false);

	expect_band(domain, DEAR, 0, 0);
	KUNIT_EXPECT_EQ(test, next_due(domain, 0, 2 * INTERVAL), -1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_member_is_queued_only_between_joining_and_leaving),
	KUNIT_CASE(going_offline_is_for_good_even_while_held),
	KUNIT_CASE(consecutive_ids_fill_the_shards_evenly),
	KUNIT_CASE(a_reclaimer_begins_at_its_own_shard),
	KUNIT_CASE(a_shard_rotates_in_order_even_as_the_laps_wrap),
	KUNIT_CASE(each_member_has_one_turn_in_a_lap_from_any_shard),
	KUNIT_CASE(a_turn_spans_visits_until_the_quota_is_met),
	KUNIT_CASE(an_exhausted_member_ends_its_turn_and_owes_nothing),
	KUNIT_CASE(an_overdraft_is_repaid_in_turns_up_to_a_limit),
	KUNIT_CASE(reclaimers_share_a_member_only_when_all_are_held),
	KUNIT_CASE(two_holders_grant_one_quota_and_end_one_turn),
	KUNIT_CASE(a_late_holder_that_uses_up_the_next_quota_ends_that_turn),
	KUNIT_CASE(nobody_runs_a_lap_ahead_of_a_held_member),
	KUNIT_CASE(a_holder_that_was_overtaken_costs_its_member_no_turn),
	KUNIT_CASE(only_the_cheapest_bands_are_served_unless_more_are_asked_for),
	KUNIT_CASE(a_cheaper_member_is_served_alone_until_a_visit_finds_it_dear),
	KUNIT_CASE(a_change_of_band_neither_gives_nor_takes_a_turn),
	KUNIT_CASE(a_brief_bargain_costs_dearer_members_no_turn),
	KUNIT_CASE(a_member_that_fell_far_behind_has_one_turn_like_the_others),
	KUNIT_CASE(a_visit_may_go_on_until_a_rival_is_cheaper),
	KUNIT_CASE(a_quota_is_a_share_of_the_bands_that_are_served),
	KUNIT_CASE(the_counts_follow_a_member_through_the_bands),
	KUNIT_CASE(a_changed_member_is_reviewed_once_from_any_shard),
	KUNIT_CASE(reviews_reach_everyone_when_due_and_change_no_turn),
	KUNIT_CASE(an_unfinished_review_goes_on_before_any_other),
	KUNIT_CASE(a_change_during_a_review_is_not_lost),
	KUNIT_CASE(a_review_does_not_bring_back_a_member_that_has_left),
	{}
};

static struct kunit_suite memcg_queues_suite = {
	.name = "lru_gen_memcg_queues",
	.test_cases = cases,
};

kunit_test_suite(memcg_queues_suite);
