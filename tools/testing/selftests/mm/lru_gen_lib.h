/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the multi-gen LRU's tests share.
 *
 * A helper that cannot do its job fails the calling test, so callers check
 * only the results that a test is about.
 *
 * Environment:
 *   LRU_GEN_TEST_DIR      where page-cache files go (default: working directory)
 *   LRU_GEN_TEST_ENABLED  written to "enabled" before each test (default: y);
 *                         n shows how the classic LRU fares
 */
#ifndef SELFTESTS_MM_LRU_GEN_LIB_H
#define SELFTESTS_MM_LRU_GEN_LIB_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "kselftest.h"
#include "cgroup_util.h"

#define ENABLED		"/sys/kernel/mm/lru_gen/enabled"
#define MIN_TTL_MS	"/sys/kernel/mm/lru_gen/min_ttl_ms"
#define LRU_GEN		"/sys/kernel/debug/lru_gen"
#define LRU_GEN_FULL	"/sys/kernel/debug/lru_gen_full"
#define LRU_GEN_CHECK	"/sys/kernel/debug/lru_gen_check"

#define ENABLED_CORE	0x1
#define ENABLED_WALKS	0x2
#define ENABLED_NONLEAF	0x4

#define MIB(n)		((long)(n) << 20)
#define PAGES(bytes)	((long)(bytes) / getpagesize())

/* Seconds. Ends a hung test, and is far above what an emulated CPU needs. */
#define SLOW_TEST	300

/* lru_gen_lib_sandbox.c: prerequisites, knobs and cgroups, and undoing them */

enum need {
	NEED_DISK	= 1 << 0,	/* test files are page cache, not shmem */
	NEED_SWAP	= 1 << 1,
	NEED_THP	= 1 << 2,
	NEED_WALKS	= 1 << 3,
	NEED_NODES	= 1 << 4,	/* two nodes with memory */
	NEED_MACHINE	= 1 << 5,	/* small enough to fill, and to drain */
	NEED_STATS	= 1 << 6,	/* the event counters of lru_gen_full */
};

extern char cgroup_root[];

void __printf(1, 2) __noreturn die(const char *fmt, ...);
char *__printf(1, 2) format(const char *fmt, ...);

int sandbox_main(int (*harness)(int, char **), int argc, char **argv, bool uses_cgroups);
const char *sandbox_lacks(unsigned int needs);
void sandbox_setup(void);
void sandbox_teardown(void);
void on_teardown(int (*undo)(const char *path, const char *value),
		 const char *path, const char *value);

const char *test_dir(void);
int memory_nodes(const int **nodes);
int first_node(void);
long machine_bytes(void);
unsigned int supported_features(void);

char *read_file_text(const char *path);
long read_key(const char *path, const char *key);
int try_write(const char *path, const char *value);
void must_write(const char *path, const char *value);
void knob_set(const char *path, const char *value);
void empty_caches(void);

char *cgroup_create(const char *parent, const char *name);
int remove_cgroup(const char *cgroup, const char *unused);
void cgroup_enter(const char *cgroup);
void cgroup_set(const char *cgroup, const char *file, long value);
void cgroup_reclaim(const char *cgroup, long bytes, const char *options);
long cgroup_stat(const char *cgroup, const char *key);
long cgroup_event(const char *cgroup, const char *key);
unsigned long long cgroup_id(const char *cgroup);
const char *cgroup_path(const char *cgroup);

#define SKIP_IF(condition, reason) do {					\
	if (condition)							\
		SKIP(_exit(KSFT_SKIP), "%s", reason);			\
} while (0)

#define REQUIRE(needs) do {						\
	const char *lacking = sandbox_lacks(needs);			\
									\
	SKIP_IF(lacking, lacking);					\
} while (0)

/* A fixture's first step. It leaves an empty cgroup, which the test has not entered. */
#define SANDBOX_SETUP(needs) do {					\
	sandbox_setup();						\
	REQUIRE(needs);							\
	self->cgroup = cgroup_create(NULL, "main");			\
} while (0)

/* For tests of which pages go first: each node ranks its own. */
/* Cache that earlier tests left would fill the node, and bring in kswapd or another node. */
#define SANDBOX_SETUP_ON_ONE_NODE(needs) do {				\
	SANDBOX_SETUP(needs);						\
	empty_caches();							\
	stay_on_this_node();						\
} while (0)

#define __SANDBOX_MAIN(uses_cgroups)						\
	int main(int argc, char **argv)						\
	{									\
		exit(sandbox_main(test_harness_run, argc, argv, uses_cgroups));	\
	}

#define SANDBOX_MAIN			__SANDBOX_MAIN(true)
#define SANDBOX_MAIN_WITHOUT_CGROUPS	__SANDBOX_MAIN(false)

/* lru_gen_lib_memory.c: memory to reclaim, and processes that hold it */

enum memory_kind {
	MEMORY_ANON,
	MEMORY_THP,
	MEMORY_MAPPED,	/* a file, through page tables */
	MEMORY_READ,	/* a file, through read() */
};

struct region {
	enum memory_kind kind;
	long bytes;
	char *map;
	int fd;
	unsigned long stamp;	/* seeds the contents; 0 for a file of holes */
};

struct worker {
	pid_t pid;
	int socket;
};

unsigned int memory_needs(enum memory_kind kind);
int temp_file(long bytes);
int stay_on_this_node(void);
void place_memory(int policy, const int *nodes, int count);

struct region *region_create(enum memory_kind kind, long bytes);
struct region *region_used(enum memory_kind kind, long bytes, int times);
void region_write_file(struct region *region);
void region_advise(struct region *region, int advice);
void region_no_readahead(struct region *region);
void region_touch(struct region *region, long page);
void region_touch_all(struct region *region);
void region_touch_random(struct region *region, long count);
unsigned long region_pfn(struct region *region, long page);
int region_percent_resident(struct region *region);
void region_destroy(struct region *region);
void stream(long bytes);

struct worker *worker_start(const char *cgroup, enum memory_kind kind, long bytes);
void worker_write_file(struct worker *worker);
void worker_touch_all(struct worker *worker);
void worker_touch_random(struct worker *worker, long count);
void worker_keep_busy(struct worker *worker);
bool worker_lock_more(struct worker *worker, long bytes);
int worker_percent_resident(struct worker *worker);
void worker_stop(struct worker *worker);

/* lru_gen_lib_debugfs.c: the two debugfs files */

#define NR_GENS	4

struct generation {
	unsigned long seq;
	long age_ms;
	long anon;
	long file;
};

struct lruvec {
	unsigned long long memcg;
	int node;
	int nr_gens;
	struct generation gens[NR_GENS];	/* oldest first */
};

char *memcg_section(const char *file, const char *cgroup);
bool next_lruvec(char **text, struct lruvec *lruvec);
struct lruvec read_lruvec(const char *cgroup, int node);
unsigned long youngest_seq(const char *cgroup, int node);
long pages_at_depth(const char *cgroup, int first, int last);
long listed_pages(const char *cgroup);
long full_counter(const char *cgroup, const char *name);
bool lists_are_sound(void);
void age(const char *cgroup, const char *options);
void age_times(const char *cgroup, int times);
void evict(const char *cgroup, int depth, const char *options);

#endif /* SELFTESTS_MM_LRU_GEN_LIB_H */
