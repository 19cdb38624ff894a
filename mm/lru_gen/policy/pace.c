// SPDX-License-Identifier: GPL-2.0
/*
 * When a generation opens, and which ones min_ttl_ms holds back.
 */
#include <linux/jiffies.h>

#include "policy.h"

/* Whether the youngest generation should close. */
bool lru_gen_aging_due(const struct lru_gen_sizes *sizes)
{
	unsigned long new = 0;

	for_each_lru_gen_type(type)
		new += sizes->pages[type][LRU_GEN_PROBATION][0];

	/* The clock stands still while memory fills. */
	if (LRU_GEN_AGE_WHEN_NEW && new > sizes->capacity / 2 + SWAP_CLUSTER_MAX)
		return true;
	return sizes->capacity && sizes->since_aging >= LRU_GEN_SPAN;
}

static unsigned long walk_payment(unsigned long capacity)
{
	return LRU_GEN_ENTRIES_PER_PAGE * capacity + LRU_GEN_AGING_STEP;
}

/*
 * Whether a generation that is due gets a walk. Each pays off some of @debt. So page
 * tables that are large for the memory in them, as with many mappers, are walked less
 * often, and leave more to the rmap.
 */
bool lru_gen_affords_walk(unsigned long *debt, const struct lru_gen_sizes *sizes)
{
	unsigned long payment = walk_payment(sizes->capacity);

	*debt = clamp(*debt, payment, LRU_GEN_MAX_GENS_PER_WALK * payment) - payment;
	return !*debt;
}

/* Whether a walk has read all that generations will pay for. The next one goes on from there. */
bool lru_gen_walk_is_spent(unsigned long debt, unsigned long capacity)
{
	return debt >= LRU_GEN_MAX_GENS_PER_WALK * walk_payment(capacity);
}

/**
 * lru_gen_mark_due - Whether to set another mark in the oldest generation.
 * @span: The time that the generation's folios before the first mark stand for.
 * @forgotten: The idle time behind the last mark, which would be given up, or 0.
 *
 * The marks lie further apart the longer folios stay idle, so that their known
 * idle time keeps rising. How often generations open makes no difference to it.
 *
 * Return: whether to.
 */
bool lru_gen_mark_due(unsigned long span, unsigned long forgotten)
{
	return LRU_GEN_MARK_IDLE_TIME && span >= max(LRU_GEN_SPAN, forgotten / 2);
}

/**
 * lru_gen_ttl_min_age - Find the generations that min_ttl_ms holds back.
 * @birth: When each opened.
 * @sizes: Their sizes.
 * @ttl: min_ttl_ms, in jiffies.
 * @now: The time, in jiffies.
 * @pending: Set if protected pages are held back that may be older than @ttl.
 *
 * A generation is held until @ttl after it closed. But one that was open for
 * longer than @ttl, as happens without pressure, says little about its pages.
 * Killing for their sake would be wrong, so they are held only for a lull.
 *
 * Return: the youngest age whose protected pages may be evicted.
 */
int lru_gen_ttl_min_age(const struct lru_gen_birth *birth, const struct lru_gen_sizes *sizes,
			unsigned long ttl, unsigned long now, bool *pending)
{
	unsigned long closed = now;
	int age;

	/* Ranges, since on 32 bits a generation may be too old for time_before(). */
	for (age = 0; age < LRU_GEN_NR_GENS; age++) {
		unsigned long born = READ_ONCE(birth[age].jiffies);
		bool vague = !time_in_range(closed, born - ttl, born + ttl);
		unsigned long hold = vague ? min(ttl, LRU_GEN_LULL_JIFFIES) : ttl;

		if (!time_in_range_open(now, closed - hold, closed + hold))
			break;

		for_each_lru_gen_type(type)
			if (vague && sizes->pages[type][LRU_GEN_PROTECTED][age])
				*pending = true;
		closed = born;
	}
	return age;
}
