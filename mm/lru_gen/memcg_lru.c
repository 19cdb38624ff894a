// SPDX-License-Identifier: GPL-2.0
/*
 * The queues of a memcg LRU, which spreads reclaim over the lruvecs of a domain.
 *
 * Its generations are bands of price. Only the cheapest are served, and their
 * members take turns by deficit round robin (Shreedhar and Varghese): one turn
 * in a lap, with a quota in proportion to size. A turn can span many visits, so
 * a reclaimer may stop the moment that it has enough, and whoever comes next
 * goes on with the same member. In each queue, those that are due come first.
 *
 * A visit finds out if a member has become dearer. That one has become cheaper
 * is found by reviews, which go round all members in an order of their own.
 *
 * The queues are split into shards, and each reclaimer starts at a random one.
 * A lap ends only when no shard has a turn left in it, so that sharding costs
 * no fairness.
 *
 * Context: Any. Each function takes one shard's lock at a time.
 */
#include <linux/spinlock.h>

#include "memcg_lru.h"

/* A huge folio can overdraw a small quota. The cap keeps its member from hiding for long. */
#define MAX_DEBT_LAPS	32

void lru_gen_init_memcg_lru(struct lru_gen_memcg_lru *lru, struct lru_gen_shard *shards,
			    unsigned int nr_shards)
{
	*lru = (struct lru_gen_memcg_lru){ .shards = shards, .nr_shards = nr_shards };

	for (struct lru_gen_shard *shard = shards; shard < shards + nr_shards; shard++) {
		spin_lock_init(&shard->lock);
		INIT_LIST_HEAD(&shard->changed);
		INIT_LIST_HEAD(&shard->unchanged);
		for (int band = 0; band < LRU_GEN_NR_BANDS; band++)
			INIT_LIST_HEAD(&shard->bands[band]);
	}
}

static struct lru_gen_shard *nth_shard(const struct lru_gen_memcg_lru *lru, unsigned int n)
{
	return &lru->shards[n & (lru->nr_shards - 1)];
}

/* Only the next lap lies ahead, whatever has wrapped. */
static bool is_due(const struct lru_gen_memcg_lru *lru, const struct lru_gen_member *member)
{
	return member->lap != atomic_long_read(&lru->laps[member->band]) + 1;
}

static void place(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member, int band, bool due)
{
	struct list_head *queue = &nth_shard(lru, member->shard)->bands[band];

	member->band = band;
	member->lap = atomic_long_read(&lru->laps[band]) + !due;
	if (due)
		list_move(&member->band_link, queue);
	else
		list_move_tail(&member->band_link, queue);
}

static void count(struct lru_gen_memcg_lru *lru, const struct lru_gen_member *member, int band,
		  int sign)
{
	atomic_add(sign, &lru->nr_members[band]);
	atomic_long_add(sign * member->size, &lru->sizes[band]);
}

static void requeue(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member, int band,
		    unsigned long size)
{
	int old_band = member->band;

	if (size != member->size)
		atomic_long_add(size - member->size, &lru->sizes[old_band]);
	member->size = size;
	if (band == old_band)
		return;

	/* In this order, so that the member is never missing from the counts. */
	count(lru, member, band, 1);
	place(lru, member, band, is_due(lru, member));
	count(lru, member, old_band, -1);
}

static void set_changed(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member, bool changed)
{
	if (changed != member->changed)
		atomic_add(changed ? 1 : -1, &lru->nr_changed);
	WRITE_ONCE(member->changed, changed);
}

static void dequeue(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member)
{
	if (!member->queued)
		return;

	list_del_init(&member->band_link);
	list_del_init(&member->review_link);
	count(lru, member, member->band, -1);
	set_changed(lru, member, false);
	WRITE_ONCE(member->queued, false);
}

/* Let a zeroed member join when it first has memory. IDs are dense, so shards fill evenly. */
void lru_gen_member_online(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member,
			   unsigned int id)
{
	member->shard = id & (lru->nr_shards - 1);
	guard(spinlock_irqsave)(&nth_shard(lru, id)->lock);
	INIT_LIST_HEAD(&member->band_link);
	INIT_LIST_HEAD(&member->review_link);
	WRITE_ONCE(member->online, true);
}

void lru_gen_member_offline(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member)
{
	guard(spinlock_irqsave)(&nth_shard(lru, member->shard)->lock);
	WRITE_ONCE(member->online, false);
	dequeue(lru, member);
}

/* Have a member reviewed soon. If it has yet to join, it has nothing to give until then. */
void lru_gen_member_changed(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member)
{
	struct lru_gen_shard *shard = nth_shard(lru, member->shard);

	guard(spinlock_irqsave)(&shard->lock);
	if (!member->online)
		return;

	if (!member->queued) {
		member->credit = 0;
		count(lru, member, LRU_GEN_EMPTY_BAND, 1);
		place(lru, member, LRU_GEN_EMPTY_BAND, true);
		WRITE_ONCE(member->queued, true);
	}
	list_move_tail(&member->review_link, &shard->changed);
	set_changed(lru, member, true);
}

void lru_gen_member_leave(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member)
{
	guard(spinlock_irqsave)(&nth_shard(lru, member->shard)->lock);
	dequeue(lru, member);
}

static struct lru_gen_member *begin_review(struct lru_gen_memcg_lru *lru,
					   struct lru_gen_member *member, unsigned long now,
					   lru_gen_pin_fn *pin)
{
	pin(member);
	member->reviewed_at = now;
	set_changed(lru, member, false);
	list_move_tail(&member->review_link, &nth_shard(lru, member->shard)->unchanged);
	return member;
}

/* Begin the review of a member that has changed, in any shard from @first on. It is pinned. */
struct lru_gen_member *lru_gen_next_changed(struct lru_gen_memcg_lru *lru, unsigned int first,
					    unsigned long now, lru_gen_pin_fn *pin)
{
	for (unsigned int i = 0; i < lru->nr_shards && atomic_read(&lru->nr_changed); i++) {
		struct lru_gen_shard *shard = nth_shard(lru, first + i);
		struct lru_gen_member *member;

		if (list_empty(&shard->changed))
			continue;

		guard(spinlock_irqsave)(&shard->lock);
		member = list_first_entry_or_null(&shard->changed, typeof(*member), review_link);
		if (member)
			return begin_review(lru, member, now, pin);
	}
	return NULL;
}

/* Likewise for the member of one shard that has waited longest, if that is long enough. */
struct lru_gen_member *lru_gen_next_due(struct lru_gen_memcg_lru *lru, unsigned int n,
					unsigned long now, lru_gen_pin_fn *pin)
{
	struct lru_gen_shard *shard = nth_shard(lru, n);
	struct lru_gen_member *member;

	if (list_empty(&shard->unchanged))
		return NULL;

	guard(spinlock_irqsave)(&shard->lock);
	member = list_first_entry_or_null(&shard->unchanged, struct lru_gen_member, review_link);
	if (!member || !lru_gen_review_due(member->reviewed_at, now))
		return NULL;
	return begin_review(lru, member, now, pin);
}

/* Unless the review is @finished, the member is due for another at once. */
void lru_gen_end_review(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member, int band,
			unsigned long size, bool finished)
{
	struct lru_gen_shard *shard = nth_shard(lru, member->shard);

	guard(spinlock_irqsave)(&shard->lock);
	if (!member->queued)
		return;

	requeue(lru, member, band, size);
	if (!finished && !member->changed) {
		member->reviewed_at -= LRU_GEN_TURNOVER;
		list_move(&member->review_link, &shard->unchanged);
	}
}

unsigned int lru_gen_count_members(const struct lru_gen_memcg_lru *lru, int last_band)
{
	unsigned int nr_members = 0;

	for (int band = 0; band <= last_band; band++)
		nr_members += atomic_read(&lru->nr_members[band]);
	return nr_members;
}

/* The cheapest band beyond @after that has members, or else the last. */
int lru_gen_next_band(const struct lru_gen_memcg_lru *lru, int after)
{
	int band = min(after + 1, LRU_GEN_EMPTY_BAND);

	while (band < LRU_GEN_EMPTY_BAND && !atomic_read(&lru->nr_members[band]))
		band++;
	return band;
}

struct search {
	int first_band;
	int last_band;
	unsigned int first_shard;
	/* Take a member that someone else holds. */
	bool share;
	bool passed_held;
};

/* Passes over at most one member for each reclaimer at work. */
static struct lru_gen_member *search_queue(struct lru_gen_memcg_lru *lru, struct list_head *queue,
					   struct search *search)
{
	struct lru_gen_member *member;

	list_for_each_entry(member, queue, band_link) {
		if (!is_due(lru, member))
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
	for (unsigned int i = 0; i < lru->nr_shards; i++) {
		struct lru_gen_shard *shard = nth_shard(lru, search->first_shard + i);

		for (int band = search->first_band; band <= search->last_band; band++) {
			struct lru_gen_member *member;

			if (list_empty(&shard->bands[band]))
				continue;

			guard(spinlock_irqsave)(&shard->lock);
			visit->locks++;
			member = search_queue(lru, &shard->bands[band], search);
			if (!member)
				continue;

			pin(member);
			member->holders++;
			visit->member = member;
			visit->lap = member->lap;
			visit->credit = member->credit;
			visit->band = band;
			visit->size = member->size;
			return true;
		}
	}
	return false;
}

/* Tell @visit how much its member owes, and at what price it may stop. */
static void set_dues(struct lru_gen_memcg_lru *lru, const struct search *search,
		     int min_last_band, struct lru_gen_visit *visit)
{
	int rival = search->first_band;
	unsigned int nr_members = 0;
	long sizes = 0;

	for (int band = search->first_band; band <= search->last_band; band++) {
		nr_members += atomic_read(&lru->nr_members[band]);
		sizes += atomic_long_read(&lru->sizes[band]);
	}
	if (visit->credit <= 0) {
		unsigned long quota = lru_gen_quota(visit->size, max(sizes, 0L), nr_members);

		visit->quota = lru_gen_quota_in_band(quota, visit->band, search->first_band);
	}

	if (visit->band == rival && atomic_read(&lru->nr_members[rival]) <= 1)
		rival = lru_gen_next_band(lru, rival);
	visit->last_band = max(lru_gen_last_band_served(rival), min_last_band);
}

/**
 * lru_gen_pick - Find the member whose turn it is, and hold it.
 * @lru: The memcg LRU.
 * @min_last_band: Serve the bands up to this one, even if there are much cheaper ones.
 * @shard: Where to start.
 * @pin: Keeps the member from being freed. The caller undoes it after lru_gen_put_back().
 * @visit: Receives the hold.
 *
 * Return: false if there is no member, or they change too fast to find one.
 */
bool lru_gen_pick(struct lru_gen_memcg_lru *lru, int min_last_band, unsigned int shard,
		  lru_gen_pin_fn *pin, struct lru_gen_visit *visit)
{
	*visit = (struct lru_gen_visit){};

	/* This lap, the next, and one for a race. */
	for (int tries = 0; tries < 3; tries++) {
		struct search search = { .first_shard = shard };
		long laps[LRU_GEN_NR_BANDS];
		bool found;

		search.first_band = lru_gen_next_band(lru, -1);
		search.last_band = max(lru_gen_last_band_served(search.first_band), min_last_band);
		for (int band = search.first_band; band <= search.last_band; band++)
			laps[band] = atomic_long_read(&lru->laps[band]);

		found = search_shards(lru, &search, pin, visit);
		if (!found && search.passed_held) {
			search.share = true;
			found = search_shards(lru, &search, pin, visit);
		}
		if (found) {
			set_dues(lru, &search, min_last_band, visit);
			return true;
		}

		/* The other bands keep theirs, or a brief bargain would cost them turns. */
		for (int band = search.first_band; band <= search.last_band; band++)
			atomic_long_cmpxchg(&lru->laps[band], laps[band], laps[band] + 1);
	}
	return false;
}

/**
 * lru_gen_put_back - End a visit.
 * @lru: The memcg LRU.
 * @visit: The hold, and what came of it.
 *
 * Return: whether this ended the member's turn.
 */
bool lru_gen_put_back(struct lru_gen_memcg_lru *lru, struct lru_gen_visit *visit)
{
	struct lru_gen_member *member = visit->member;
	bool same_turn;

	guard(spinlock_irqsave)(&nth_shard(lru, member->shard)->lock);
	visit->locks++;
	member->holders--;

	/* It may have gone offline, or run empty, while it was held. */
	if (!member->queued)
		return false;

	same_turn = member->lap == visit->lap;
	requeue(lru, member, visit->band, visit->size);

	/* Of several holders, only the first one back grants the quota. */
	if (same_turn && visit->credit <= 0 && member->credit <= 0)
		member->credit = max(member->credit, -MAX_DEBT_LAPS * visit->quota) + visit->quota;

	/* Whoever uses up the credit ends the turn, even if its own ended meanwhile. */
	same_turn |= member->credit > 0 && member->credit <= visit->taken;
	member->credit -= visit->taken;
	if (!same_turn || (member->credit > 0 && !visit->exhausted))
		return false;

	member->credit = min(member->credit, 0L);
	place(lru, member, member->band, false);
	return true;
}
