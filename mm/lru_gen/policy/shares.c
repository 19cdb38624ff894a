// SPDX-License-Identifier: GPL-2.0
/*
 * Shares: of the lruvecs in a domain, of the zones in a list, and of the cache
 * that counts as inactive.
 */
#include <linux/math64.h>

#include "policy.h"

/*
 * Serving only the very cheapest would be unfair among equals: their estimates
 * are noisy, and a uniform load's price does not rise as it shrinks.
 */
int lru_gen_last_band_served(int cheapest)
{
	if (cheapest == LRU_GEN_EMPTY_BAND)
		return cheapest;
	return min_t(int, cheapest + LRU_GEN_BANDS_SERVED, LRU_GEN_EMPTY_BAND) - 1;
}

/**
 * lru_gen_quota - The pages that a member gives in one turn.
 * @size: What it has.
 * @all_sizes: What all members in the bands that are served have.
 * @nr_members: Their number.
 *
 * A lap takes the same fraction from each. It comes to about a batch from each,
 * and is at least what the classic LRU scans in its first pass.
 *
 * Return: the quota. It is never zero, so that no member is passed over for good.
 */
unsigned long lru_gen_quota(unsigned long size, unsigned long all_sizes, unsigned int nr_members)
{
	u64 lap = max_t(u64, (nr_members + 1ULL) * SWAP_CLUSTER_MAX, all_sizes >> DEF_PRIORITY);

	return max_t(u64, 1, mul_u64_u64_div_u64(size, lap, max3(all_sizes, size, 1UL)));
}

/* The dearest band that is served may be twice the price of the cheapest, and gives half. */
unsigned long lru_gen_quota_in_band(unsigned long quota, int band, int cheapest)
{
	return band == cheapest + LRU_GEN_BANDS_SERVED - 1 ? DIV_ROUND_UP(quota, 2) : quota;
}

bool lru_gen_review_due(unsigned long reviewed_at, unsigned long now)
{
	/* A range, since another reclaimer may have read the clock later. */
	unsigned long interval = LRU_GEN_TURNOVER / LRU_GEN_REVIEWS_PER_TURNOVER;

	return now - reviewed_at + interval >= 2 * interval;
}

/*
 * Whether a zone of @nr_pages replaces the one drawn from those before it. With
 * them it has @total. A page then waits equally long in any zone.
 */
bool lru_gen_draws_zone(unsigned long nr_pages, unsigned long total, u32 random)
{
	return mul_u64_u32_shr(total, random, 32) < nr_pages;
}

/**
 * lru_gen_inactive_change - How many more protected file pages should count as inactive.
 * @probation: File pages that count so in any case.
 * @protected: The others.
 * @inactive: Those of them that count so now.
 * @promoted: Pages that reclaim has just taken off probation.
 * @elapsed: The time since the last change.
 *
 * The change is in proportion to the pressure, so that the counters do not jump.
 *
 * Return: the change, which may be negative.
 */
long lru_gen_inactive_change(unsigned long probation, unsigned long protected,
			     unsigned long inactive, unsigned long promoted,
			     unsigned long elapsed)
{
	unsigned long cache = probation + protected;
	unsigned long wanted = div_u64((u64)cache * LRU_GEN_INACTIVE_PERCENT, 100);
	long most;

	/* Twice the pace of eviction, which takes the very pages that count so. */
	most = (u64)cache * min(2 * elapsed, LRU_GEN_STEP) >> LRU_GEN_TURNOVER_SHIFT;
	return clamp((long)(wanted - min(wanted, probation) - inactive), -most,
		     most + (long)promoted);
}
