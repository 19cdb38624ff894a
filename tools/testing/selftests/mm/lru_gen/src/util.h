/* SPDX-License-Identifier: GPL-2.0 */
/* Small helpers for the scenarios' programs. Each one exits on failure. */
#ifndef LRU_GEN_UTIL_H
#define LRU_GEN_UTIL_H

#include <linux/types.h>
#include <stddef.h>
#include <time.h>

#define MIB		(1024 * 1024UL)
#define NSEC_PER_MSEC	1000000ULL
#define NSEC_PER_SEC	1000000000ULL

/* The exit status that tells a scenario that a page lost its content. */
#define EXIT_WRONG_DATA	3

void *alloc_array(size_t count, size_t size);
void *map_anon(size_t bytes);
void *map_shared(size_t bytes);
__u64 parse_number(const char *text, const char *what);
void join_cgroup(const char *path);
__u64 clock_ns(clockid_t clock);
void sleep_ms(__u64 ms);
void pause_at(const char *point);

/* Steele, Lea and Flood's SplitMix64: every seed gives a good sequence. */
static inline __u64 scramble(__u64 x)
{
	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
	x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
	return x ^ x >> 31;
}

static inline __u64 random_next(__u64 *state)
{
	*state += 0x9e3779b97f4a7c15ULL;
	return scramble(*state);
}

static inline __u32 random_below(__u64 *state, __u32 limit)
{
	return (random_next(state) >> 32) * limit >> 32;
}

#endif /* LRU_GEN_UTIL_H */
