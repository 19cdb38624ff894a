/* SPDX-License-Identifier: GPL-2.0 */
/* Each test runs on a machine of its own, once for each of a few seeds. Sizes are in pages. */
#ifndef LRU_GEN_TEST_H
#define LRU_GEN_TEST_H

#include "../model/model.h"

#define MIB_PAGES(n)	((n) * 256)

void add_test(const char *name, void (*run)(void));
void expect_range(const char *where, int line, const char *what, long value, long least, long most);

#define TEST(name)								\
	static void run_##name(void);						\
	static void __attribute__((__constructor__)) add_##name(void)		\
	{									\
		add_test(#name, run_##name);					\
	}									\
	static void run_##name(void)

/* A test of @function with these arguments. The last line takes the semicolon. */
#define VARIANT(function, name, ...)						\
	static void run_##function##_##name(void);				\
	TEST(function##_##name) { function(__VA_ARGS__); }			\
	static void run_##function##_##name(void)

#define EXPECT_RANGE(value, least, most) \
	expect_range(__FILE__, __LINE__, #value, value, least, most)
#define EXPECT_LE(value, most)	EXPECT_RANGE(value, LONG_MIN, most)
#define EXPECT_GE(value, least)	EXPECT_RANGE(value, least, LONG_MAX)

/* Where the pressure comes from. */
enum pressure { AT_LIMIT, GLOBAL };

/* Boot with swap, and return a cgroup that has @memory, by its limit or by the machine's size. */
struct mem_cgroup *boot(enum pressure pressure, unsigned long memory);

/* A task in @memcg, and its view of a new region. */
struct view *job(struct mem_cgroup *memcg, enum memory_kind kind, unsigned int nr_pages);
/* Likewise, once it has gone through the region @times. */
struct view *used(struct mem_cgroup *memcg, enum memory_kind kind, unsigned int nr_pages,
		  int times);
/* A file that is read once, with the default readahead. */
struct view *stream(struct mem_cgroup *memcg, unsigned int nr_pages);

/* These return the pages that were read for them. */
long touch_range(struct view *view, unsigned int first, unsigned int nr_pages);
long touch_all(struct view *view);
long touch_random(struct view *view, long count);
long touch_skewed(struct view *view, long count);
long stream_on(struct view *view, unsigned int nr_pages);

long percent_resident(const struct view *view);
long stolen(struct mem_cgroup *memcg);
void sleep_msecs(unsigned long msecs);

#endif /* LRU_GEN_TEST_H */
