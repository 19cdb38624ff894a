// SPDX-License-Identifier: GPL-2.0
/*
 * The feedback loop: what an eviction buys, and which refaults to admit.
 *
 * Evicting a page frees its frame until the page is wanted again. Call that
 * time the respite. Reclaim does best to evict from the list with the longest,
 * so each list's is estimated from its own evictions, as one estimates the mean
 * time between failures: watch the evicted pages for a while, and divide the
 * time that they stayed away by the number that came back.
 *
 *	           exposure + PRIOR_WEIGHT * guess
 *	respite = ---------------------------------
 *	               refaults + PRIOR_WEIGHT
 *
 * Both sums decay. A list that reclaim leaves alone thus falls back on the
 * guess, which is LRU's: a page stays unused for about as long as it has been.
 *
 * No size is set for probation. It grows while its pages come back sooner than
 * the protected ones do, and a scan or a loop, whose pages do not, shrinks it.
 *
 * Time is counted in pages that arrive, and scaled by the lruvec's capacity.
 */
#include <linux/math64.h>

#include "internal.h"

/*
 * An evicted page is watched for a quarter of the capacity. A longer watch takes
 * a loop's return for a reason to keep its pages longer, which cannot help; a
 * shorter one overlooks reuse that a longer probation would catch.
 */
#define WATCH_SHARE		4
/* The sums decay this often in one watch... */
#define STEPS_PER_WATCH		4
/* ...and remember one turnover: more than a burst of refaults, less than a phase. */
#define MEMORY_STEPS		(WATCH_SHARE * STEPS_PER_WATCH)
/* The guess counts as much as this many refaults: half a batch. */
#define PRIOR_WEIGHT		16
/* A page that has been reused is guessed to return this many times sooner. */
#define PROTECTED_ODDS		8
/*
 * Silence during the watch says little about the time beyond it. The lower cap
 * keeps a stream, whose pages never return, from displacing protected pages.
 */
#define MAX_PROTECTED_RESPITE	8
#define MAX_PROBATION_RESPITE	64
/* A refault from further back than this many capacities is as good as new. */
#define MAX_DISTANCE		4

static unsigned long watch_time(unsigned long capacity)
{
	return capacity / WATCH_SHARE;
}

void lru_gen_note_eviction(struct lru_gen_feedback *feedback, int type, int class, long nr_pages)
{
	atomic_long_add(nr_pages, &feedback->records[type][class].new_evictions);
}

/**
 * lru_gen_judge_refault - Learn from a refault, and decide whether to admit it.
 * @feedback: Of the lruvec that evicted the pages. No lock is needed.
 * @type: Their type.
 * @nr_pages: Their number.
 * @ghost: What their shadow entry says.
 *
 * A page that was evicted from the protected class is not admitted: it has been
 * away for longer than any page that it would displace. Admitting it turns the
 * protected class into an LRU, which misses every page of a loop.
 *
 * Return: whether one more use should protect the pages.
 */
bool lru_gen_judge_refault(struct lru_gen_feedback *feedback, int type, long nr_pages,
			   const struct lru_gen_ghost *ghost)
{
	unsigned long capacity = READ_ONCE(feedback->capacity);

	if (ghost->distance / MAX_DISTANCE > capacity)
		return false;

	if (ghost->distance <= capacity && !lru_gen_is_within(READ_ONCE(feedback->busy_at), 0))
		WRITE_ONCE(feedback->busy_at, jiffies);

	if (ghost->distance < watch_time(capacity))
		atomic_long_add(nr_pages, &feedback->records[type][ghost->protected].new_refaults);

	return ghost->used && !ghost->protected && ghost->distance < READ_ONCE(feedback->horizon);
}

static void update_record(struct lru_gen_record *record, unsigned long nr_steps,
			  unsigned long step)
{
	if (atomic_long_read(&record->new_evictions))
		record->ghosts += atomic_long_xchg(&record->new_evictions, 0);
	if (atomic_long_read(&record->new_refaults))
		record->refaults += atomic_long_xchg(&record->new_refaults, 0);

	/* Round the decay up, so that the sums do reach zero. */
	for (; nr_steps; nr_steps--) {
		record->exposure += (u64)record->ghosts * step;
		record->exposure -= DIV_ROUND_UP_ULL(record->exposure, MEMORY_STEPS);
		record->refaults -= DIV_ROUND_UP(record->refaults, MEMORY_STEPS);
		record->ghosts -= DIV_ROUND_UP(record->ghosts, STEPS_PER_WATCH);
	}
}

static bool is_streaming(const struct lru_gen_feedback *feedback,
			 const struct lru_gen_census *census)
{
	const struct lru_gen_record *record = &feedback->records[LRU_GEN_FILE][LRU_GEN_PROBATION];

	return census->totals[LRU_GEN_FILE][LRU_GEN_PROBATION] > census->capacity / 2 &&
	       record->exposure >
	       (u64)(record->refaults + PRIOR_WEIGHT) * MAX_PROTECTED_RESPITE * census->capacity;
}

/* Bring the estimates up to @clock. The caller holds the lru_lock. */
void lru_gen_update_feedback(struct lru_gen_feedback *feedback,
			     const struct lru_gen_census *census, unsigned long clock)
{
	unsigned long step = watch_time(census->capacity) / STEPS_PER_WATCH + 1;
	unsigned long nr_steps = (clock - feedback->decayed_at) / step;

	feedback->decayed_at += nr_steps * step;
	/* That many leave less than a thousandth of the sums. */
	nr_steps = min(nr_steps, 8UL * MEMORY_STEPS);

	for_each_lru_gen_type(type)
		for (int class = 0; class < LRU_GEN_NR_CLASSES; class++)
			update_record(&feedback->records[type][class], nr_steps, step);

	WRITE_ONCE(feedback->capacity, census->capacity);
	WRITE_ONCE(feedback->streaming, is_streaming(feedback, census));
}

/* Whether pages of @type left in about the last turnover. */
bool lru_gen_evicted_lately(const struct lru_gen_feedback *feedback, int type)
{
	const struct lru_gen_record *records = feedback->records[type];

	/* A stale answer only changes the pace of one run. */
	return data_race(records[LRU_GEN_PROBATION].ghosts || records[LRU_GEN_PROTECTED].ghosts);
}

/* Whether file pages that leave probation come back: one in 64 is more than strays. */
bool lru_gen_misses_new_cache(const struct lru_gen_feedback *feedback)
{
	const struct lru_gen_record *record = &feedback->records[LRU_GEN_FILE][LRU_GEN_PROBATION];

	/* The refaults span WATCH_SHARE watches. A stale answer misplaces one run. */
	return data_race(record->refaults > record->ghosts * WATCH_SHARE / 64);
}

/* For how long a page evicted from this list is expected to stay away. */
u64 lru_gen_respite(const struct lru_gen_feedback *feedback,
		    const struct lru_gen_census *census, int type, int class)
{
	const struct lru_gen_record *record = &feedback->records[type][class];
	int age = lru_gen_oldest_age(census, type, class);
	u64 idle = census->idle[age];
	u64 capacity = READ_ONCE(feedback->capacity);
	unsigned long refaults = record->refaults;
	u64 guess, cap;

	if (class == LRU_GEN_PROTECTED) {
		/*
		 * Such a page comes back unprotected, and may well miss again. This also
		 * breaks the tie in a loop, whose pages all return after the same time.
		 */
		refaults += refaults / 2;
		guess = idle / PROTECTED_ODDS;
		/* A page that was in use a moment ago has not been seen to stay away. */
		cap = min(capacity + 2 * idle, capacity * MAX_PROTECTED_RESPITE);
	} else {
		/* The rest of its generation came after the oldest page. */
		guess = idle + census->pages[LRU_GEN_ANON][class][age];
		/* Anon gets the benefit of the doubt: one accessed bit can hide many uses. */
		if (type == LRU_GEN_FILE)
			guess += census->pages[LRU_GEN_FILE][class][age];
		cap = capacity * MAX_PROBATION_RESPITE;
	}

	return min(cap, div64_ul(record->exposure + PRIOR_WEIGHT * guess, refaults + PRIOR_WEIGHT));
}
