// SPDX-License-Identifier: GPL-2.0
/*
 * The queues of the memcg LRU, which spreads global reclaim over a node's memcgs.
 *
 * Members with memory to spare form the old generation, and the rest the young.
 * Within each, members take turns by deficit round robin (Shreedhar and
 * Varghese): one turn in a lap, with a quota in proportion to size. A turn can
 * span many visits, so a reclaimer may stop the moment that it has enough, and
 * whoever comes next goes on with the same member.
 *
 * The queues are split into shards, and each reclaimer starts at a random one.
 * A lap ends only when no shard has a turn left in it, so that sharding costs
 * no fairness. A reclaimer that finds only held members due takes a turn from
 * the next lap, but from no later one.
 */
#include <linux/math64.h>
#include <linux/swap.h>

#include "memcg_lru.h"

/* Young members that one survey looks at: few for its lock, yet more than a visit takes. */
#define SURVEY_BATCH	4
/* The mean quota is at least this: two batches, so that a turn pays for its overhead. */
#define MIN_MEAN_QUOTA	(2 * SWAP_CLUSTER_MAX)
/* With few members, a lap is still worth one call of each of the root's shrinkers. */
#define MIN_LAP		(16 * SWAP_CLUSTER_MAX)
/* A huge folio can overdraw a small quota. The cap keeps its memcg from hiding for long. */
#define MAX_DEBT_LAPS	32

void lru_gen_init_memcg_lru(struct lru_gen_memcg_lru *lru)
{
	memset(lru, 0, sizeof(*lru));

	for (int i = 0; i < LRU_GEN_NR_SHARDS; i++) {
		struct lru_gen_shard *shard = &lru->shards[i];

		spin_lock_init(&shard->lock);
		INIT_LIST_HEAD(&shard->survey);
		for (int gen = 0; gen < LRU_GEN_NR_MEMCG_GENS; gen++)
			INIT_LIST_HEAD(&shard->queues[gen]);
	}
}

static bool lap_after(unsigned long a, unsigned long b)
{
	return (long)(a - b) > 0;
}

/*
 * Keep a queue sorted by lap. The tail is ahead only if members ran on while all
 * the due ones were held, and then there are as few of those as of reclaimers.
 */
static void insert_by_lap(struct list_head *queue, struct lru_gen_member *member)
{
	struct lru_gen_member *next = list_last_entry_or_null(queue, typeof(*next), queue_link);

	if (!next || !lap_after(next->lap, member->lap)) {
		list_add_tail(&member->queue_link, queue);
		return;
	}

	list_for_each_entry(next, queue, queue_link)
		if (!lap_after(member->lap, next->lap))
			break;
	list_add_tail(&member->queue_link, &next->queue_link);
}

static void enqueue(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member, int gen)
{
	struct lru_gen_shard *shard = &lru->shards[member->shard];

	member->gen = gen;
	member->lap = atomic_long_read(&lru->laps[gen]) + 1;
	member->credit = 0;
	insert_by_lap(&shard->queues[gen], member);
	if (gen == LRU_GEN_MEMCG_YOUNG)
		list_add_tail(&member->survey_link, &shard->survey);

	atomic_inc(&lru->nr_members[gen]);
	WRITE_ONCE(member->queued, true);
}

static void unlink_member(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member)
{
	list_del(&member->queue_link);
	if (member->gen == LRU_GEN_MEMCG_YOUNG)
		list_del(&member->survey_link);

	atomic_dec(&lru->nr_members[member->gen]);
}

static void dequeue(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member)
{
	unlink_member(lru, member);
	WRITE_ONCE(member->queued, false);
}

static void change_gen(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member, int gen)
{
	unlink_member(lru, member);
	enqueue(lru, member, gen);
}

/* Let a zeroed member join when it first has memory. IDs are dense, so shards fill evenly. */
void lru_gen_member_online(struct lru_gen_member *member, unsigned int id)
{
	member->shard = id % LRU_GEN_NR_SHARDS;
	WRITE_ONCE(member->online, true);
}

void lru_gen_member_offline(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member)
{
	guard(spinlock_irqsave)(&lru->shards[member->shard].lock);
	WRITE_ONCE(member->online, false);
	if (member->queued)
		dequeue(lru, member);
}

void lru_gen_member_join(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member)
{
	guard(spinlock_irqsave)(&lru->shards[member->shard].lock);
	if (member->online && !member->queued)
		enqueue(lru, member, LRU_GEN_MEMCG_YOUNG);
}

void lru_gen_member_leave(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member)
{
	guard(spinlock_irqsave)(&lru->shards[member->shard].lock);
	if (member->queued)
		dequeue(lru, member);
}

/*
 * Look for memory to spare among the next few young members. The survey has a
 * list of its own, so that being looked at does not change a member's turn.
 */
void lru_gen_survey(struct lru_gen_memcg_lru *lru, unsigned int shard_id, lru_gen_spare_fn *spare)
{
	struct lru_gen_shard *shard = &lru->shards[shard_id];
	struct lru_gen_member *member, *first = NULL;

	guard(spinlock_irqsave)(&shard->lock);
	for (int i = 0; i < SURVEY_BATCH && !list_empty(&shard->survey); i++) {
		member = list_first_entry(&shard->survey, struct lru_gen_member, survey_link);
		if (member == first)
			break;

		if (spare(member)) {
			change_gen(lru, member, LRU_GEN_MEMCG_OLD);
		} else {
			list_move_tail(&member->survey_link, &shard->survey);
			first = first ?: member;
		}
	}
}

struct search {
	int gen;
	unsigned int first_shard;
	unsigned long last_lap;
	bool share;
	bool passed_held;
};

/* Passes over at most one member for each reclaimer at work. */
static struct lru_gen_member *search_shard(struct lru_gen_shard *shard, struct search *search)
{
	struct lru_gen_member *member;

	list_for_each_entry(member, &shard->queues[search->gen], queue_link) {
		if (lap_after(member->lap, search->last_lap))
			break;
		if (!member->holders || search->share)
			return member;
		search->passed_held = true;
	}
	return NULL;
}

static bool search_shards(struct lru_gen_memcg_lru *lru, struct search *search,
			  lru_gen_pin_fn *pin, struct lru_gen_visit *visit)
{
	for (int i = 0; i < LRU_GEN_NR_SHARDS; i++) {
		struct lru_gen_shard *shard;
		struct lru_gen_member *member;

		shard = &lru->shards[(search->first_shard + i) % LRU_GEN_NR_SHARDS];
		if (list_empty(&shard->queues[search->gen]))
			continue;

		guard(spinlock_irqsave)(&shard->lock);
		visit->locks++;
		member = search_shard(shard, search);
		if (!member)
			continue;

		pin(member);
		member->holders++;
		visit->member = member;
		visit->lap = member->lap;
		visit->credit = member->credit;
		return true;
	}
	return false;
}

/**
 * lru_gen_pick - Find the member whose turn it is, and hold it.
 * @lru: The node's memcg LRU.
 * @gen: The generation to look in.
 * @shard: Where to start.
 * @pin: Keeps the member from being freed. The caller undoes it after lru_gen_put_back().
 * @visit: Receives the hold.
 *
 * Return: false if the generation is empty, or changes too fast to find a member.
 */
bool lru_gen_pick(struct lru_gen_memcg_lru *lru, int gen, unsigned int shard,
		  lru_gen_pin_fn *pin, struct lru_gen_visit *visit)
{
	*visit = (struct lru_gen_visit){ .gen = gen };

	/* No member is more than two laps ahead. */
	for (int tries = 0; tries < 4 && atomic_read(&lru->nr_members[gen]); tries++) {
		long lap = atomic_long_read(&lru->laps[gen]);
		struct search search = { .gen = gen, .first_shard = shard, .last_lap = lap };

		if (search_shards(lru, &search, pin, visit))
			return true;

		if (!search.passed_held) {
			atomic_long_cmpxchg(&lru->laps[gen], lap, lap + 1);
			continue;
		}

		search.last_lap++;
		if (search_shards(lru, &search, pin, visit))
			return true;

		search.last_lap--;
		search.share = true;
		if (search_shards(lru, &search, pin, visit))
			return true;
	}
	return false;
}

/**
 * lru_gen_put_back - End a visit.
 * @lru: The node's memcg LRU.
 * @visit: The hold, and what came of it.
 * @gen: The generation in which the member now belongs.
 *
 * Return: whether this ended the member's turn.
 */
bool lru_gen_put_back(struct lru_gen_memcg_lru *lru, struct lru_gen_visit *visit, int gen)
{
	struct lru_gen_member *member = visit->member;
	struct lru_gen_shard *shard = &lru->shards[member->shard];
	bool same_turn;

	guard(spinlock_irqsave)(&shard->lock);
	visit->locks++;
	member->holders--;

	/* It may have gone offline, or been moved, while it was held. */
	if (!member->queued || member->gen != visit->gen)
		return false;

	if (gen != member->gen) {
		change_gen(lru, member, gen);
		return true;
	}

	/* Of several holders, only the first one back grants the quota. */
	same_turn = member->lap == visit->lap;
	if (same_turn && visit->credit <= 0 && member->credit <= 0)
		member->credit = max(member->credit, -MAX_DEBT_LAPS * visit->granted) +
				 visit->granted;

	/* Whoever uses up the credit ends the turn, even if its own ended meanwhile. */
	same_turn |= member->credit > 0 && member->credit <= visit->taken;
	member->credit -= visit->taken;
	if (!same_turn || (member->credit > 0 && !visit->forfeit))
		return false;

	member->credit = min(member->credit, 0L);
	member->lap++;
	list_del(&member->queue_link);
	insert_by_lap(&shard->queues[gen], member);
	return true;
}

/**
 * lru_gen_quota - The pages that a member gives in one turn.
 * @size: What it has.
 * @node_size: What all members have.
 * @nr_members: Their number.
 *
 * A lap takes the same fraction from everyone. It is the smallest that keeps
 * turns efficient, and at least what the classic LRU scans in its first pass.
 *
 * Return: the quota. It is never zero, so that no member is passed over for good.
 */
unsigned long lru_gen_quota(unsigned long size, unsigned long node_size, unsigned int nr_members)
{
	u64 lap = max_t(u64, (u64)nr_members * MIN_MEAN_QUOTA,
			max(node_size >> DEF_PRIORITY, MIN_LAP));

	return max_t(u64, 1, mul_u64_u64_div_u64(size, lap, max3(node_size, size, 1UL)));
}
