// SPDX-License-Identifier: GPL-2.0
/*
 * Seeded random histories of one memcg LRU. Several reclaimers hold members across
 * steps, so their visits and reviews interleave as they would on many CPUs.
 *
 * The steady members keep their size and price throughout, and fairness is measured
 * among them. The others come, go, grow and change their band around them.
 */
#include "../memcg_lru.h"
#include "fixture.h"

#define MAX_MEMBERS	48
#define MAX_RECLAIMERS	8
#define NR_STEPS	12000
#define STEADY_BAND	6
/* With quotas of at least this, each depends on its own member's size alone. */
#define MIN_QUOTA	(2 * SWAP_CLUSTER_MAX)
#define MAX_BATCH	(2 * MIN_QUOTA)

struct history {
	const char *name;
	u64 seed;
	int nr_shards;
	int nr_steady;
	int nr_changing;
	int nr_reclaimers;
	/* A visit to the first member lasts this many times longer. */
	int slowness;
	unsigned long first_lap;
	/* The changing members can be so cheap that the steady ones are not served. */
	bool undercut;
};

struct model_member {
	struct lru_gen_member member;
	bool online;
	bool joined;
	bool changed;
	/* What a reclaimer would find, and what the last one has reported. */
	int band, known_band;
	unsigned long size, known_size;
	unsigned int holders;
	unsigned int pins;
	long turns;
	long given;
	long reviews;
};

/* It is at one of the two, or at neither. */
struct reclaimer {
	struct lru_gen_visit visit;
	struct lru_gen_member *reviewing;
};

struct model {
	struct kunit *test;
	const struct history *history;
	struct rnd_state random;
	struct lru_gen_memcg_lru lru;
	struct lru_gen_shard shards[LRU_GEN_NR_SHARDS];
	unsigned long now;
	int nr_members;
	struct model_member members[MAX_MEMBERS];
	struct reclaimer reclaimers[MAX_RECLAIMERS];
};

static struct model_member *model_member(struct lru_gen_member *member)
{
	return container_of(member, struct model_member, member);
}

static void pin(struct lru_gen_member *member)
{
	model_member(member)->pins++;
}

static bool one_in(struct model *model, unsigned int odds)
{
	return !random_below(&model->random, odds);
}

static void draw_price(struct model *model, struct model_member *m)
{
	int cheapest = STEADY_BAND;

	if (model->history->undercut && one_in(model, 4))
		cheapest = 0;
	m->band = cheapest + random_below(&model->random, 4);
	if (one_in(model, 8))
		m->band = LRU_GEN_EMPTY_BAND;
	m->size = MIN_QUOTA << DEF_PRIORITY << random_below(&model->random, 3);
}

/* IDs are random, so the shards fill unevenly. */
static void come_online(struct model *model, struct model_member *m)
{
	*m = (struct model_member){ .online = true };
	draw_price(model, m);
	lru_gen_member_online(&model->lru, &m->member, random_below(&model->random, U16_MAX));
}

static void grow(struct model *model, struct model_member *m)
{
	lru_gen_member_changed(&model->lru, &m->member);
	if (!m->joined)
		m->known_band = LRU_GEN_EMPTY_BAND;
	m->joined = m->online;
	m->changed = m->online;
}

static void change_member(struct model *model, struct model_member *m)
{
	switch (random_below(&model->random, 8)) {
	case 0:
		lru_gen_member_offline(&model->lru, &m->member);
		m->online = false;
		m->joined = false;
		m->changed = false;
		break;
	case 1:
		lru_gen_member_leave(&model->lru, &m->member);
		m->joined = false;
		m->changed = false;
		break;
	case 2 ... 3:
		draw_price(model, m);
		break;
	case 4 ... 5:
		/* The memory of a dead memcg is reused only once nobody pins it. */
		if (!m->online && !m->pins)
			come_online(model, m);
		break;
	default:
		grow(model, m);
	}
}

static void let_go(struct model_member *m)
{
	if (m->joined) {
		m->known_band = m->band;
		m->known_size = m->size;
	}
	m->pins--;
}

static struct lru_gen_member *begin_review(struct model *model, unsigned int shard)
{
	struct lru_gen_member *member = lru_gen_next_changed(&model->lru, shard, model->now, pin);

	if (member)
		KUNIT_ASSERT_TRUE(model->test, model_member(member)->changed);
	else
		KUNIT_ASSERT_EQ(model->test, atomic_read(&model->lru.nr_changed), 0);

	member = member ?: lru_gen_next_due(&model->lru, shard, model->now, pin);
	if (member)
		model_member(member)->changed = false;
	return member;
}

static void end_review(struct model *model, struct lru_gen_member *member)
{
	struct model_member *m = model_member(member);

	lru_gen_end_review(&model->lru, member, m->band, m->size, !one_in(model, 4));
	m->reviews++;
	let_go(m);
}

static void begin_visit(struct model *model, unsigned int shard, struct lru_gen_visit *visit)
{
	int min_last_band = one_in(model, 8) ? LRU_GEN_EMPTY_BAND - 1 : 0;
	int cheapest = LRU_GEN_EMPTY_BAND;
	struct model_member *m;

	for (m = model->members; m < model->members + model->nr_members; m++)
		if (m->joined)
			cheapest = min(cheapest, m->known_band);

	KUNIT_ASSERT_TRUE(model->test, lru_gen_pick(&model->lru, min_last_band, shard, pin, visit));
	m = model_member(visit->member);
	m->holders++;
	KUNIT_ASSERT_TRUE(model->test, m->joined);
	KUNIT_ASSERT_EQ(model->test, visit->band, m->known_band);
	KUNIT_ASSERT_LE(model->test, visit->band,
			max(lru_gen_last_band_served(cheapest), min_last_band));
}

static void end_visit(struct model *model, struct lru_gen_visit *visit)
{
	struct model_member *m = model_member(visit->member);

	/* As in reclaim, a batch may be more than the member owes. */
	if (visit->credit + visit->quota > 0)
		visit->taken = 1 + random_below(&model->random, MAX_BATCH);
	visit->exhausted = !m->joined || m->band > visit->band;
	visit->band = m->band;
	visit->size = m->size;

	model->now += LRU_GEN_TURNOVER / 1024;
	m->given += visit->taken;
	m->turns += lru_gen_put_back(&model->lru, visit);
	m->holders--;
	let_go(m);
	visit->member = NULL;
}

static void take_random_step(struct model *model)
{
	const struct history *history = model->history;
	unsigned int shard = random_below(&model->random, LRU_GEN_NR_SHARDS);
	struct reclaimer *reclaimer;

	if (history->nr_changing && one_in(model, 4)) {
		int i = history->nr_steady + random_below(&model->random, history->nr_changing);

		change_member(model, &model->members[i]);
		return;
	}

	reclaimer = &model->reclaimers[random_below(&model->random, history->nr_reclaimers)];
	if (reclaimer->reviewing) {
		end_review(model, reclaimer->reviewing);
		reclaimer->reviewing = NULL;
	} else if (reclaimer->visit.member) {
		if (reclaimer->visit.member != &model->members[0].member ||
		    one_in(model, history->slowness))
			end_visit(model, &reclaimer->visit);
	} else if (one_in(model, 4)) {
		reclaimer->reviewing = begin_review(model, shard);
	} else {
		begin_visit(model, shard, &reclaimer->visit);
	}
}

/* Returns the number of members in the queue. */
static int check_queue(struct model *model, int shard, int band)
{
	unsigned long next_lap = atomic_long_read(&model->lru.laps[band]) + 1;
	struct lru_gen_member *member;
	bool had_turn = false;
	int nr = 0;

	list_for_each_entry(member, &model->shards[shard].bands[band], band_link) {
		KUNIT_ASSERT_TRUE(model->test, model_member(member)->joined);
		KUNIT_ASSERT_EQ(model->test, member->shard, shard);
		KUNIT_ASSERT_EQ(model->test, member->band, band);
		KUNIT_ASSERT_EQ(model->test, model_member(member)->known_band, band);
		KUNIT_ASSERT_GE(model->test, (long)(next_lap - member->lap), 0);

		/* A search stops at the first who has had its turn. */
		if (had_turn)
			KUNIT_ASSERT_EQ(model->test, member->lap, next_lap);
		had_turn = member->lap == next_lap;
		nr++;
	}
	return nr;
}

static void check_invariants(struct model *model)
{
	int nr_members[LRU_GEN_NR_BANDS] = {}, joined = 0, changed = 0;
	unsigned long sizes[LRU_GEN_NR_BANDS] = {};
	struct lru_gen_memcg_lru *lru = &model->lru;
	struct kunit *test = model->test;

	for (int i = 0; i < model->nr_members; i++) {
		struct model_member *m = &model->members[i];

		KUNIT_ASSERT_EQ(test, m->member.queued, m->joined);
		KUNIT_ASSERT_EQ(test, m->member.holders, m->holders);
		KUNIT_ASSERT_GE(test, m->pins, m->holders);
		joined += m->joined;
		changed += m->changed;
		nr_members[m->known_band] += m->joined;
		sizes[m->known_band] += m->joined ? m->known_size : 0;
	}
	KUNIT_ASSERT_EQ(test, lru_gen_count_members(lru, LRU_GEN_EMPTY_BAND), joined);
	KUNIT_ASSERT_EQ(test, atomic_read(&lru->nr_changed), changed);

	for (int band = 0; band < LRU_GEN_NR_BANDS; band++) {
		int queued = 0;

		for (int shard = 0; shard < lru->nr_shards; shard++)
			queued += check_queue(model, shard, band);
		KUNIT_ASSERT_EQ(test, queued, nr_members[band]);
		KUNIT_ASSERT_EQ(test, atomic_read(&lru->nr_members[band]), nr_members[band]);
		KUNIT_ASSERT_EQ(test, atomic_long_read(&lru->sizes[band]), sizes[band]);
	}

	/* Each member is on one list for review. */
	for (int shard = 0; shard < lru->nr_shards; shard++) {
		int nr = list_count_nodes(&model->shards[shard].changed);

		changed -= nr;
		joined -= nr + list_count_nodes(&model->shards[shard].unchanged);
	}
	KUNIT_ASSERT_EQ(test, changed, 0);
	KUNIT_ASSERT_EQ(test, joined, 0);
}

/*
 * Unfairness does not grow with time. Turns differ by one at most, and a member has
 * given a quota for each of its turns, but for the turn under way and one batch for
 * each reclaimer. Returns the fewest turns.
 */
static long check_fairness(struct model *model)
{
	long overdraft = model->history->nr_reclaimers * MAX_BATCH;
	long fewest = LONG_MAX, most = 0;

	for (int i = 0; i < model->history->nr_steady; i++) {
		struct model_member *m = &model->members[i];
		long quota = m->size >> DEF_PRIORITY;

		KUNIT_ASSERT_GE(model->test, m->given, m->turns * quota);
		KUNIT_ASSERT_LE(model->test, m->given, (m->turns + 1) * quota + overdraft);
		fewest = min(fewest, m->turns);
		most = max(most, m->turns);
	}

	KUNIT_ASSERT_LE(model->test, most - fewest, 1);
	return fewest;
}

static struct model *new_model(struct kunit *test, const struct history *history)
{
	struct model *model = must_alloc(test, sizeof(*model));

	model->test = test;
	model->history = history;
	model->nr_members = history->nr_steady + history->nr_changing;
	prandom_seed_state(&model->random, history->seed);
	lru_gen_init_memcg_lru(&model->lru, model->shards, history->nr_shards);
	for (int band = 0; band < LRU_GEN_NR_BANDS; band++)
		atomic_long_set(&model->lru.laps[band], history->first_lap);

	for (int i = 0; i < model->nr_members; i++) {
		struct model_member *m = &model->members[i];

		come_online(model, m);
		if (i < history->nr_steady)
			m->band = STEADY_BAND;
		grow(model, m);
		end_review(model, begin_review(model, 0));
	}
	return model;
}

static const struct history histories[] = {
	/* name, seed, shards, steady, changing, reclaimers, slowness, first lap, undercut */
	{ "one reclaimer", 1, 8, 12, 12, 1, 1 },
	{ "four reclaimers", 2, 8, 24, 24, 4, 1 },
	{ "more reclaimers than members", 3, 8, 3, 2, 8, 1 },
	{ "a slow member", 4, 8, 20, 0, 4, 50 },
	{ "laps that wrap", 5, 8, 8, 8, 3, 4, ULONG_MAX - 10 },
	{ "laps that change sign", 6, 8, 8, 8, 3, 4, LONG_MAX - 10 },
	{ "one shard and one reclaimer", 7, 1, 12, 12, 1, 1 },
	{ "one shard and four reclaimers", 8, 1, 24, 24, 4, 1 },
	{ "one shard and more reclaimers than members", 9, 1, 3, 2, 8, 4 },
	{ "one shard and cheaper members", 10, 1, 8, 4, 1, 1, 0, true },
	{ "cheaper members", 11, 8, 8, 4, 1, 1, 0, true },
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
	KUNIT_EXPECT_GT(test, check_fairness(model), 10);
	for (int i = 0; i < model->history->nr_steady; i++)
		KUNIT_EXPECT_GT(test, model->members[i].reviews, 1);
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
