/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LRU_GEN_REPLAY_H
#define LRU_GEN_REPLAY_H

#include <stdbool.h>

#include "util.h"

#define MAX_ACCESSES	20000000
#define MAX_PAGES	0x10000000U
#define MAX_STREAMS	16

struct pattern;

/* A share of the accesses, which follows one pattern over a region of its own. */
struct stream {
	const struct pattern *pattern;
	__u32 nr_pages;
	__u32 weight;
	/* In pages, for the patterns that use only part of the region at a time. */
	__u32 window;
	/* The number that the region's first page has in the access string. */
	__u32 first;
};

/* The pages of all streams are numbered end to end. */
struct access_string {
	__u32 *accesses;
	/* For each access of a trace, whether it writes. NULL if none does. */
	bool *writes;
	__u32 length;
	__u32 nr_pages;
};

static inline bool is_traced_write(const struct access_string *string, __u32 position)
{
	return string->writes && string->writes[position];
}

/* How a trace's distinct numbers lie, which hints at whether they are pages at all. */
struct trace_spacing {
	/* Those that follow another at once; those that would, as bytes, share its page. */
	__u32 adjacent, near;
	/* The gaps between them, ORed together. */
	__u64 gap_bits;
	__u64 largest;
};

const struct pattern *find_pattern(const char *name);
void generate_string(struct access_string *string, const struct stream *streams,
		     int nr_streams, __u64 seed);
struct trace_spacing read_trace(struct access_string *string, const char *path, __u64 unit);

struct reference_misses {
	__u32 lru;
	__u32 optimal;
};

struct reference_misses simulate(const struct access_string *string, __u32 cache_pages,
				 __u32 warm_up);

#endif /* LRU_GEN_REPLAY_H */
