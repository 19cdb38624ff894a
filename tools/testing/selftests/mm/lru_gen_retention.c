// SPDX-License-Identifier: GPL-2.0
/* What stays in a full cgroup: reused memory does, abandoned and use-once memory do not. */
#include <sys/mman.h>
#include <sys/resource.h>

#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define LIMIT	MIB(24)

FIXTURE_VARIANT(dead) {
	enum memory_kind dead;
};

FIXTURE(dead) { char *cgroup; };

FIXTURE_SETUP(dead)
{
	SANDBOX_SETUP_ON_ONE_NODE(memory_needs(variant->dead) | NEED_DISK);
}

FIXTURE_TEARDOWN_PARENT(dead) { sandbox_teardown(); }
FIXTURE_VARIANT_ADD(dead, mapped_beside_madv_random) { MEMORY_MAPPED };
FIXTURE_VARIANT_ADD(dead, anon_beside_madv_random) { MEMORY_ANON };

TEST_F_TIMEOUT(dead, gives_way_to_refaults, SLOW_TEST)
{
	struct region *working = region_create(MEMORY_MAPPED, LIMIT), *dead;
	int kept;

	cgroup_set(self->cgroup, "memory.max", LIMIT);
	cgroup_enter(self->cgroup);
	region_no_readahead(working);

	/* The working set needs all of the cgroup, so it refaults while any dead page stays. */
	region_touch_random(working, PAGES(LIMIT));
	dead = region_used(variant->dead, LIMIT / 3, 3);
	for (int pass = 0; pass < 16; pass++) {
		region_touch_random(working, PAGES(LIMIT));
		kept = region_percent_resident(dead);
		if (kept < 5)
			break;
	}
	EXPECT_LT(kept, 5);
}

FIXTURE_VARIANT(scan) {
	long file_size;
};

FIXTURE(scan) { char *cgroup; };
FIXTURE_SETUP(scan) { SANDBOX_SETUP_ON_ONE_NODE(NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(scan) { sandbox_teardown(); }
FIXTURE_VARIANT_ADD(scan, small_files) { 64 << 10 };
FIXTURE_VARIANT_ADD(scan, large_files) { LIMIT };

TEST_F_TIMEOUT(scan, leaves_reused_memory, SLOW_TEST)
{
	long nr_files = 3 * LIMIT / variant->file_size;
	struct rlimit open_files = { nr_files + 64, nr_files + 64 };
	struct region **files = calloc(nr_files, sizeof(*files)), *reused;

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &open_files));
	for (long i = 0; i < nr_files; i++)
		files[i] = region_create(MEMORY_READ, variant->file_size);

	cgroup_set(self->cgroup, "memory.max", LIMIT);
	cgroup_enter(self->cgroup);
	reused = region_used(MEMORY_READ, LIMIT / 3, 3);
	for (long i = 0; i < nr_files; i++)
		region_touch_all(files[i]);

	EXPECT_GT(cgroup_stat(self->cgroup, "pgsteal"), PAGES(LIMIT));
	EXPECT_GE(region_percent_resident(reused), 95);
}

FIXTURE(text) { char *cgroup; };
FIXTURE_SETUP(text) { SANDBOX_SETUP_ON_ONE_NODE(NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(text) { sandbox_teardown(); }

/* The rmap check promises this, so a walk that clears the accessed bits must too. */
TEST_F_TIMEOUT(text, outlasts_a_scan_after_one_use, SLOW_TEST)
{
	struct region *text = region_create(MEMORY_MAPPED, LIMIT / 3);

	SKIP_IF(mprotect(text->map, text->bytes, PROT_READ | PROT_EXEC), "the disk is noexec");
	cgroup_set(self->cgroup, "memory.max", LIMIT);
	cgroup_enter(self->cgroup);
	region_no_readahead(text);
	region_touch_all(text);
	region_used(MEMORY_READ, 3 * LIMIT, 1);

	EXPECT_GT(cgroup_stat(self->cgroup, "pgsteal"), PAGES(LIMIT));
	EXPECT_GE(region_percent_resident(text), 95);
}

FIXTURE(loop) { char *cgroup; };
FIXTURE_SETUP(loop) { SANDBOX_SETUP_ON_ONE_NODE(NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(loop) { sandbox_teardown(); }

/* Recency alone evicts each page of such a loop just before its turn. */
TEST_F_TIMEOUT(loop, a_little_larger_than_memory_mostly_hits, SLOW_TEST)
{
	struct region *loop = region_create(MEMORY_READ, LIMIT / 2 * 5 / 4);
	long pages = PAGES(loop->bytes), warm_up = 4, counted = 4, misses = 0;

	cgroup_set(self->cgroup, "memory.max", LIMIT / 2);
	cgroup_enter(self->cgroup);
	region_no_readahead(loop);
	for (int pass = 0; pass < warm_up + counted; pass++) {
		/* In a full cgroup each miss evicts one page. */
		if (pass == warm_up)
			misses -= cgroup_stat(self->cgroup, "pgsteal");
		for (long page = 0; page < pages; page++)
			region_touch(loop, page);
	}
	misses += cgroup_stat(self->cgroup, "pgsteal");
	EXPECT_GT(misses, 0);
	EXPECT_LE(100 * misses / (counted * pages), 40);
}

FIXTURE(churn) { char *cgroup; };
FIXTURE_SETUP(churn) { SANDBOX_SETUP_ON_ONE_NODE(NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(churn) { sandbox_teardown(); }

static void allocate_and_free(long bytes)
{
	void *heap = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (heap == MAP_FAILED || munmap(heap, bytes))
		die("mapping and unmapping a heap: %m");
}

/* Returns the misses. Sixteen pages of heap come and go for each one that is read. */
static long lap_beside_churn(struct region *set)
{
	long misses = 0;

	for (long page = 0; page < PAGES(set->bytes); page++) {
		unsigned char cached;

		if (mincore(set->map + page * getpagesize(), 1, &cached))
			die("mincore: %m");
		misses += !(cached & 1);
		region_touch(set, page);
		if ((page + 1) % PAGES(MIB(1) / 4))
			continue;
		for (int i = 0; i < 4; i++)
			allocate_and_free(MIB(1));
	}
	return misses;
}

/* Memory that is freed at once displaces nothing, so it must not make refaults look distant. */
TEST_F_TIMEOUT(churn, lets_a_new_set_settle, SLOW_TEST)
{
	struct region *dead = region_create(MEMORY_READ, MIB(13));
	struct region *set = region_create(MEMORY_READ, MIB(8));
	long percent_missed;

	cgroup_set(self->cgroup, "memory.max", MIB(16));
	cgroup_enter(self->cgroup);
	region_no_readahead(dead);
	region_no_readahead(set);
	region_touch_all(dead);
	region_touch_all(dead);
	/* This flushes the statistics. While they show no pages, the kernel prunes the shadows. */
	ASSERT_GE(cgroup_stat(self->cgroup, "file"), dead->bytes);

	for (int lap = 0; lap < 3; lap++)
		lap_beside_churn(set);
	percent_missed = 100 * lap_beside_churn(set) / PAGES(set->bytes);
	EXPECT_GT(cgroup_stat(self->cgroup, "pgsteal"), 0);
	EXPECT_LT(percent_missed, 2);
}

SANDBOX_MAIN
