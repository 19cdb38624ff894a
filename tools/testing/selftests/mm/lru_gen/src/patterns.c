// SPDX-License-Identifier: GPL-2.0
/* Access patterns, in integer arithmetic: a seed gives one string on every machine. */
#include <stdlib.h>
#include <strings.h>

#include "replay.h"

#define NR_PHASES	5
#define LAPS_TO_MOVE_ON	8

/* Where one stream stands. */
struct cursor {
	__u64 *random;
	__u32 nr_pages;
	__u32 window;
	/* Accesses that this stream has made. */
	__u32 step;
	/* Which of the run's NR_PHASES equal parts this is. */
	__u32 phase;
	/* A permutation that scatters ranks over the region. */
	__u32 *page_of_rank;
};

struct pattern {
	const char *name;
	/* The result is taken modulo the region's size. */
	__u64 (*next)(struct cursor *cursor);
	bool ranked;
};

static __u64 next_uniform(struct cursor *cursor)
{
	return random_below(cursor->random, cursor->nr_pages);
}

/* Rank nr_pages * u^5, which is Zipf's law with a skew of 0.8. */
static __u64 next_zipf(struct cursor *cursor)
{
	__u64 u = random_next(cursor->random) >> 32, power = u;

	for (int i = 1; i < 5; i++)
		power = power * u >> 32;
	return cursor->page_of_rank[power * cursor->nr_pages >> 32];
}

static __u64 next_shift(struct cursor *cursor)
{
	return next_zipf(cursor) + cursor->phase * (cursor->nr_pages / NR_PHASES);
}

/*
 * Twelve uniform numbers add up to a normal one with a mean of 6 and a
 * deviation of 1. The region spans three deviations on either side.
 */
static __u64 next_gauss(struct cursor *cursor)
{
	const __u64 one = 1 << 30;
	__u64 sum;

	do {
		sum = 0;
		for (int i = 0; i < 12; i++)
			sum += random_below(cursor->random, one);
	} while (sum < 3 * one || sum >= 9 * one);
	return (sum - 3 * one) * cursor->nr_pages / (6 * one);
}

static __u64 next_loop(struct cursor *cursor)
{
	return cursor->step;
}

/* Uniform in a window, which jumps by its own size at each phase. */
static __u64 next_switch(struct cursor *cursor)
{
	return cursor->phase * cursor->window + random_below(cursor->random, cursor->window);
}

/* A loop over a window, which has left all its pages behind after a few laps. */
static __u64 next_moving_loop(struct cursor *cursor)
{
	__u64 lap = cursor->step / cursor->window;

	return lap * cursor->window / LAPS_TO_MOVE_ON + cursor->step % cursor->window;
}

/* A scan, and by turns a second one that follows a window behind it. */
static __u64 next_twice(struct cursor *cursor)
{
	__u32 paired = cursor->step - cursor->window;

	if (cursor->step < cursor->window)
		return cursor->step;
	return paired / 2 + (paired % 2 ? cursor->window : 0);
}

static const struct pattern patterns[] = {
	{ "uniform", next_uniform, false },
	{ "zipf", next_zipf, true },
	{ "shift", next_shift, true },
	{ "gauss", next_gauss, false },
	{ "loop", next_loop, false },
	{ "switch", next_switch, false },
	{ "moving-loop", next_moving_loop, false },
	{ "twice", next_twice, false },
	{ }
};

const struct pattern *find_pattern(const char *name)
{
	for (const struct pattern *pattern = patterns; pattern->name; pattern++) {
		if (!strcasecmp(name, pattern->name))
			return pattern;
	}
	return NULL;
}

static __u32 *shuffled(__u32 count, __u64 *random)
{
	__u32 *order = alloc_array(count, sizeof(*order));

	for (__u32 i = 0; i < count; i++) {
		__u32 other = random_below(random, i + 1);

		order[i] = order[other];
		order[other] = i;
	}
	return order;
}

/* Fills in string->length accesses, each from a stream that is drawn by weight. */
void generate_string(struct access_string *string, const struct stream *streams,
		     int nr_streams, __u64 seed)
{
	struct cursor cursors[MAX_STREAMS] = { };
	__u64 random = scramble(seed);
	__u32 total_weight = 0;
	int s;

	for (s = 0; s < nr_streams; s++) {
		cursors[s].random = &random;
		cursors[s].nr_pages = streams[s].nr_pages;
		cursors[s].window = streams[s].window;
		if (streams[s].pattern->ranked)
			cursors[s].page_of_rank = shuffled(cursors[s].nr_pages, &random);
		total_weight += streams[s].weight;
	}

	string->accesses = alloc_array(string->length, sizeof(*string->accesses));
	for (__u32 i = 0; i < string->length; i++) {
		__u32 ticket = random_below(&random, total_weight);
		struct cursor *cursor;

		for (s = 0; ticket >= streams[s].weight; s++)
			ticket -= streams[s].weight;
		cursor = &cursors[s];
		cursor->phase = (__u64)i * NR_PHASES / string->length;
		string->accesses[i] = streams[s].first +
				      streams[s].pattern->next(cursor) % cursor->nr_pages;
		cursor->step++;
	}

	for (s = 0; s < nr_streams; s++)
		free(cursors[s].page_of_rank);
}
