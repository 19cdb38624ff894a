// SPDX-License-Identifier: GPL-2.0
/*
 * Seeded random histories of one node's memcg LRU. Several reclaimers hold
 * members across steps, so their visits interleave as they would on many CPUs.
 *
 * The steady members stay queued and young throughout, and fairness is measured
 * among them. The others come, go, grow and change generation around them.
 */
#include "../memcg_lru.h"
#include "fixture.h"

#define MAX_MEMBERS	48
#define MAX_RECLAIMERS	8
#define NR_STEPS	12000
/* One turn from the current lap, and one from the next. */
#define MAX_LEAD	2

struct history {
	const char *name;
	u64 seed;
	int nr_steady;
	int nr_changing;
	int nr_reclaimers;
	/* A visit to the first member lasts this many times longer. */
	int slowness;
	unsigned long first_lap;
};

struct model_member {
	struct lru_gen_member member;
	bool online;
	bool joined;
	bool spare;
	unsigned int pins;
	long quota;
	long turns;
	long given;
};

struct model {
	struct kunit *test;
	const struct history *history;
	struct rnd_state random;
	struct lru_gen_memcg_lru lru;
	int nr_members;
	struct model_member members[MAX_MEMBERS];
	struct lru_gen_visit visits[MAX_RECLAIMERS];
};

static struct model_member *model_member(struct lru_gen_member *member)
{
	return container_of(member, struct model_member, member);
}

static void pin(struct lru_gen_member *member)
{
	model_member(member)->pins++;
}

static bool spare(struct lru_gen_member *member)
{
	return model_member(member)->spare;
}

static bool one_in(struct model *model, unsigned int odds)
{
	return !random_below(&model->random, odds);
}

/* IDs are random, so the shards fill unevenly. */
static void come_online(struct model *model, struct model_member *m)
{
	*m = (struct model_member){ .online = true };
	m->quota = SWAP_CLUSTER_MAX / 2 << random_below(&model->random, 3);
	lru_gen_member_online(&m->member, random_below(&model->random, U16_MAX));
}

static void grow(struct model *model, struct model_member *m)
{
	lru_gen_member_join(&model->lru, &m->member);
	m->joined = m->online;
}

static void change_member(struct model *model, struct model_member *m)
{
	switch (random_below(&model->random, 8)) {
	case 0:
		lru_gen_member_offline(&model->lru, &m->member);
		m->online = false;
		m->joined = false;
		break;
	case 1:
		lru_gen_member_leave(&model->lru, &m->member);
		m->joined = false;
		break;
	case 2:
		m->spare = !m->spare;
		break;
	case 3 ... 4:
		/* The memory of a dead memcg is reused only once nobody pins it. */
		if (!m->online && !m->pins)
			come_online(model, m);
		break;
	default:
		grow(model, m);
	}
}

static void begin_visit(struct model *model, struct lru_gen_visit *visit)
{
	int gen = one_in(model, 4) ? LRU_GEN_MEMCG_OLD : LRU_GEN_MEMCG_YOUNG;
	unsigned int shard = random_below(&model->random, LRU_GEN_NR_SHARDS);
	bool found;

	lru_gen_survey(&model->lru, shard, spare);
	found = lru_gen_pick(&model->lru, gen, shard, pin, visit);
	KUNIT_ASSERT_EQ(model->test, found, atomic_read(&model->lru.nr_members[gen]) > 0);
	if (!found)
		return;

	KUNIT_ASSERT_TRUE(model->test, model_member(visit->member)->joined);
	KUNIT_ASSERT_EQ(model->test, visit->member->gen, gen);
}

static void end_visit(struct model *model, struct lru_gen_visit *visit)
{
	struct model_member *m = model_member(visit->member);

	/* As in reclaim, a batch may be more than the member owes. */
	visit->granted = visit->credit <= 0 ? m->quota : 0;
	if (visit->credit + visit->granted > 0)
		visit->taken = 1 + random_below(&model->random, SWAP_CLUSTER_MAX);
	visit->forfeit = !m->joined;

	m->given += visit->taken;
	m->turns += lru_gen_put_back(&model->lru, visit,
				     m->spare ? visit->gen : LRU_GEN_MEMCG_YOUNG);
	m->pins--;
	visit->member = NULL;
}

static void take_random_step(struct model *model)
{
	const struct history *history = model->history;
	struct lru_gen_visit *visit;

	if (history->nr_changing && one_in(model, 4)) {
		int i = history->nr_steady + random_below(&model->random, history->nr_changing);

		change_member(model, &model->members[i]);
		return;
	}

	visit = &model->visits[random_below(&model->random, history->nr_reclaimers)];
	if (!visit->member)
		begin_visit(model, visit);
	else if (visit->member != &model->members[0].member || one_in(model, history->slowness))
		end_visit(model, visit);
}

/* Returns the number of members in the queue. */
static int check_queue(struct model *model, int shard_id, int gen)
{
	struct lru_gen_shard *shard = &model->lru.shards[shard_id];
	unsigned long lap = atomic_long_read(&model->lru.laps[gen]);
	struct lru_gen_member *member;
	/* Nobody is left behind by a lap, and a search may stop at the first who is ahead. */
	long least_lead = 0;
	int nr = 0;

	list_for_each_entry(member, &shard->queues[gen], queue_link) {
		long lead = member->lap - lap;

		KUNIT_ASSERT_TRUE(model->test, model_member(member)->joined);
		KUNIT_ASSERT_EQ(model->test, member->shard, shard_id);
		KUNIT_ASSERT_EQ(model->test, member->gen, gen);
		KUNIT_ASSERT_GE(model->test, lead, least_lead);
		KUNIT_ASSERT_LE(model->test, lead, MAX_LEAD);
		least_lead = lead;
		nr++;
	}

	if (gen == LRU_GEN_MEMCG_YOUNG)
		KUNIT_ASSERT_EQ(model->test, list_count_nodes(&shard->survey), nr);
	return nr;
}

static void check_invariants(struct model *model)
{
	int joined = 0;

	for (int i = 0; i < model->nr_members; i++) {
		struct model_member *m = &model->members[i];

		KUNIT_ASSERT_EQ(model->test, m->member.queued, m->joined);
		KUNIT_ASSERT_EQ(model->test, m->member.holders, m->pins);
		joined += m->joined;
	}
	KUNIT_ASSERT_EQ(model->test, lru_gen_nr_members(&model->lru), joined);

	for (int gen = 0; gen < LRU_GEN_NR_MEMCG_GENS; gen++) {
		int queued = 0;

		for (int shard = 0; shard < LRU_GEN_NR_SHARDS; shard++)
			queued += check_queue(model, shard, gen);
		KUNIT_ASSERT_EQ(model->test, atomic_read(&model->lru.nr_members[gen]), queued);
	}
}

/*
 * Unfairness does not grow with time. Turns differ by little more than the lead,
 * and a member has given a quota for each of its turns, but for the turn under
 * way and one batch for each reclaimer. Returns the fewest turns.
 */
static long check_fairness(struct model *model)
{
	long overdraft = model->history->nr_reclaimers * SWAP_CLUSTER_MAX;
	long fewest = LONG_MAX, most = 0;

	for (int i = 0; i < model->history->nr_steady; i++) {
		struct model_member *m = &model->members[i];

		KUNIT_ASSERT_GE(model->test, m->given, m->turns * m->quota);
		KUNIT_ASSERT_LE(model->test, m->given, (m->turns + 1) * m->quota + overdraft);
		fewest = min(fewest, m->turns);
		most = max(most, m->turns);
	}

	KUNIT_ASSERT_LE(model->test, most - fewest, MAX_LEAD + 1);
	return fewest;
}

static struct model *new_model(struct kunit *test, const struct history *history)
{
	struct model *model = must_alloc(test, sizeof(*model));

	model->test = test;
	model->history = history;
	model->nr_members = history->nr_steady + history->nr_changing;
	prandom_seed_state(&model->random, history->seed);
	lru_gen_init_memcg_lru(&model->lru);
	for (int gen = 0; gen < LRU_GEN_NR_MEMCG_GENS; gen++)
		atomic_long_set(&model->lru.laps[gen], history->first_lap);

	for (int i = 0; i < model->nr_members; i++) {
		come_online(model, &model->members[i]);
		grow(model, &model->members[i]);
	}
	return model;
}

static const struct history histories[] = {
	/* name, seed, steady, changing, reclaimers, slowness, first lap */
	{ "one reclaimer", 1, 12, 12, 1, 1 },
	{ "four reclaimers", 2, 24, 24, 4, 1 },
	{ "more reclaimers than members", 3, 3, 2, 8, 1 },
	{ "a slow member", 4, 20, 0, 4, 50 },
	{ "laps that wrap", 5, 8, 8, 3, 4, ULONG_MAX - 10 },
	{ "laps that change sign", 6, 8, 8, 3, 4, LONG_MAX - 10 },
};

KUNIT_ARRAY_PARAM_DESC(histories, histories, name);

static void queues_stay_sound_and_fair(struct kunit *test)
{
	struct model *model = new_model(test, test->param_value);

	for (int step = 0; step < NR_STEPS; step++) {
		take_random_step(model);
		check_invariants(model);
		check_fairness(model);
		cond_resched();
	}

	/* Enough laps for a drift to have shown. */
	KUNIT_EXPECT_GT(test, check_fairness(model), 5 * MAX_LEAD);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(queues_stay_sound_and_fair, histories_gen_params),
	{}
};

static struct kunit_suite memcg_model_suite = {
	.name = "lru_gen_memcg_model",
	.test_cases = cases,
};

kunit_test_suite(memcg_model_suite);
