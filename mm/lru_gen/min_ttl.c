// SPDX-License-Identifier: GPL-2.0
/*
 * min_ttl_ms: how recently used memory must be for reclaim to prefer a kill.
 */
#include "internal.h"

/* How long memory of unknown age is given to show that it is in use. */
#define MIN_TTL_GRACE		(2 * HZ)

unsigned long lru_gen_min_ttl __read_mostly;

/**
 * lru_gen_ttl_min_age - Find the generations that min_ttl_ms protects.
 * @gens: The generations.
 * @census: Their sizes.
 * @ttl: min_ttl_ms, in jiffies.
 * @now: The time, in jiffies.
 * @pending: Set if protected pages are held back that may be older than @ttl.
 *
 * A generation is held until @ttl after it closed. But one that was open for
 * longer than @ttl, as happens without pressure, says little about its pages.
 * Killing for their sake would be wrong, so they get only a short grace.
 *
 * Return: the youngest age whose protected pages may be evicted.
 */
int lru_gen_ttl_min_age(const struct lru_gen_gens *gens, const struct lru_gen_census *census,
			unsigned long ttl, unsigned long now, bool *pending)
{
	unsigned long closed = now;
	int age;

	/* Ranges, since on 32 bits a generation may be too old for time_before(). */
	for (age = 0; age < LRU_GEN_NR_GENS; age++) {
		unsigned long born = READ_ONCE(gens->birth[age].jiffies);
		bool vague = !time_in_range(closed, born - ttl, born + ttl);
		unsigned long hold = vague ? umin(ttl, MIN_TTL_GRACE) : ttl;

		if (!time_in_range_open(now, closed - hold, closed + hold))
			break;

		for_each_lru_gen_type(type)
			if (vague && census->pages[type][LRU_GEN_PROTECTED][age])
				*pending = true;
		closed = born;
	}
	return age;
}
