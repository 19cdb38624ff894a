// SPDX-License-Identifier: GPL-2.0
/* What monitoring reads is true: active and inactive, refaults, PSI, cachestat, idle pages. */
#include <fcntl.h>
#include <linux/mman.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#ifndef __NR_cachestat
#define __NR_cachestat	451
#endif

#define SIZE		MIB(16)
#define IDLE_BITMAP	"/sys/kernel/mm/page_idle/bitmap"

FIXTURE(activity) { char *cgroup; };
FIXTURE_SETUP(activity) { SANDBOX_SETUP(NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(activity) { sandbox_teardown(); }

static long meminfo_bytes(const char *key)
{
	must_write("/proc/sys/vm/stat_refresh", "1");
	return read_key("/proc/meminfo", key) << 10;
}

static void expect_counted_as(struct __test_metadata *_metadata, const char *cgroup, int reads,
			      const char *stat_key, const char *meminfo_key)
{
	long before;

	cgroup_enter(cgroup);
	empty_caches();
	before = meminfo_bytes(meminfo_key);
	region_used(MEMORY_READ, SIZE, reads);
	EXPECT_GE(cgroup_stat(cgroup, stat_key), SIZE * 9 / 10);
	EXPECT_GE(meminfo_bytes(meminfo_key) - before, SIZE * 9 / 10);
}

TEST_F(activity, file_read_three_times_is_active)
{
	expect_counted_as(_metadata, self->cgroup, 3, "active_file", "Active(file):");
}

TEST_F(activity, file_read_once_is_inactive)
{
	expect_counted_as(_metadata, self->cgroup, 1, "inactive_file", "Inactive(file):");
}

static long active_bytes(const char *cgroup)
{
	return cgroup_stat(cgroup, "active_anon") + cgroup_stat(cgroup, "active_file");
}

static long inactive_bytes(const char *cgroup)
{
	return cgroup_stat(cgroup, "inactive_anon") + cgroup_stat(cgroup, "inactive_file");
}

TEST_F(activity, opening_a_generation_moves_neither)
{
	const long total = 3 * SIZE / 2;

	cgroup_enter(self->cgroup);
	region_used(MEMORY_READ, SIZE / 2, 3);
	region_used(MEMORY_READ, SIZE / 2, 1);
	region_used(MEMORY_ANON, SIZE / 2, 1);
	/* This one finds the accesses above; the others have none to find. */
	age_times(self->cgroup, 1);

	for (int i = 0; i < NR_GENS + 1; i++) {
		long active = active_bytes(self->cgroup), inactive = inactive_bytes(self->cgroup);

		age_times(self->cgroup, 1);
		EXPECT_LE(labs(active_bytes(self->cgroup) - active), total / 20);
		EXPECT_LE(labs(inactive_bytes(self->cgroup) - inactive), total / 20);
	}
}

/* Rank pages * u^5, which is Zipf's law with a skew of 0.8. */
static long next_zipf(long pages, long step)
{
	double u = drand48();

	return pages * u * u * u * u * u;
}

static long next_in_loop(long pages, long step)
{
	return step % pages;
}

FIXTURE_VARIANT(pressure) {
	long (*next_page)(long pages, long step);
	long file_size;
};

FIXTURE(pressure) { char *cgroup; };
FIXTURE_SETUP(pressure) { SANDBOX_SETUP_ON_ONE_NODE(NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(pressure) { sandbox_teardown(); }
FIXTURE_VARIANT_ADD(pressure, zipf) { next_zipf, SIZE };
FIXTURE_VARIANT_ADD(pressure, loop) { next_in_loop, SIZE / 2 * 5 / 4 };

/* kubelet takes all but inactive_file for the working set, and evicts pods by that. */
TEST_F_TIMEOUT(pressure, leaves_a_third_of_the_cache_inactive, SLOW_TEST)
{
	struct region *file = region_create(MEMORY_READ, variant->file_size);
	long pages = PAGES(file->bytes), inactive, percent_inactive;

	cgroup_set(self->cgroup, "memory.max", SIZE / 2);
	cgroup_enter(self->cgroup);
	region_no_readahead(file);
	for (long step = 0; step < 6 * pages; step++)
		region_touch(file, variant->next_page(pages, step));

	inactive = cgroup_stat(self->cgroup, "inactive_file");
	percent_inactive = 100 * PAGES(inactive) /
			   PAGES(inactive + cgroup_stat(self->cgroup, "active_file"));
	EXPECT_GT(cgroup_stat(self->cgroup, "workingset_refault_file"), PAGES(SIZE / 4));
	EXPECT_GE(percent_inactive, 33);
}

FIXTURE_VARIANT(thrashing) {
	enum memory_kind kind;
	const char *type;
};

FIXTURE(thrashing) { char *cgroup; };
FIXTURE_SETUP(thrashing) { SANDBOX_SETUP(memory_needs(variant->kind)); }
FIXTURE_TEARDOWN_PARENT(thrashing) { sandbox_teardown(); }
FIXTURE_VARIANT_ADD(thrashing, anon) { MEMORY_ANON, "anon" };
FIXTURE_VARIANT_ADD(thrashing, mapped) { MEMORY_MAPPED, "file" };
FIXTURE_VARIANT_ADD(thrashing, read) { MEMORY_READ, "file" };

static long stalled_us(const char *cgroup)
{
	return atol(strstr(read_file_text(cg_control(cgroup, "memory.pressure")), "total=") + 6);
}

static long workingset(const char *cgroup, const char *event, const char *type)
{
	return cgroup_stat(cgroup, format("workingset_%s_%s", event, type));
}

TEST_F_TIMEOUT(thrashing, shows, SLOW_TEST)
{
	struct region *region = region_create(variant->kind, SIZE / 2);
	long evicted, stalled = 0;
	bool psi = !access(cg_control(self->cgroup, "memory.pressure"), F_OK);

	cgroup_enter(self->cgroup);
	region_no_readahead(region);
	if (variant->kind == MEMORY_ANON)
		region_touch_all(region);
	else
		region_touch_random(region, 4 * PAGES(region->bytes));
	cgroup_set(self->cgroup, "memory.high", region->bytes * 3 / 4);
	region_touch_random(region, 6 * PAGES(region->bytes));

	/* With the limit gone nothing stalls in reclaim, so what PSI sees is refaults. */
	must_write(cg_control(self->cgroup, "memory.high"), "max");
	if (psi)
		stalled = stalled_us(self->cgroup);
	for (long page = 0; page < PAGES(region->bytes); page++)
		region_touch(region, page);
	if (psi)
		EXPECT_GT(stalled_us(self->cgroup), stalled);

	/* By now every evicted page has come back. */
	evicted = cgroup_stat(self->cgroup, "pgsteal");
	EXPECT_GT(evicted, PAGES(region->bytes) / 2);
	EXPECT_TRUE(values_close_report(workingset(self->cgroup, "refault", variant->type),
					evicted, 10));
	EXPECT_GT(workingset(self->cgroup, "activate", variant->type), 0);
	EXPECT_GT(workingset(self->cgroup, "restore", variant->type), 0);
}

FIXTURE_VARIANT(second_read) { int percent_of_limit; };
FIXTURE(second_read) { char *cgroup; };
FIXTURE_SETUP(second_read) { SANDBOX_SETUP_ON_ONE_NODE(NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(second_read) { sandbox_teardown(); }
FIXTURE_VARIANT_ADD(second_read, larger) { 150 };
FIXTURE_VARIANT_ADD(second_read, much_larger) { 230 };

/* A page that was read once was in no working set, and systemd-oomd kills for such stalls. */
TEST_F_TIMEOUT(second_read, is_no_stall, SLOW_TEST)
{
	long pages = PAGES(SIZE) * variant->percent_of_limit / 100, stalled;
	struct region *file = region_create(MEMORY_READ, pages * getpagesize());

	SKIP_IF(access(cg_control(self->cgroup, "memory.pressure"), F_OK), "needs CONFIG_PSI");
	/* Global reclaim would be a stall, and so would compaction for a large folio. */
	empty_caches();
	region_no_readahead(file);
	cgroup_set(self->cgroup, "memory.max", SIZE);
	cgroup_enter(self->cgroup);
	region_touch_all(file);

	must_write(cg_control(self->cgroup, "memory.max"), "max");
	stalled = stalled_us(self->cgroup);
	region_touch_all(file);
	EXPECT_EQ(stalled, stalled_us(self->cgroup));
	EXPECT_GT(workingset(self->cgroup, "refault", "file"), PAGES(SIZE) / 4);
	EXPECT_EQ(0, workingset(self->cgroup, "restore", "file"));
}

FIXTURE(observers) { char *cgroup; };
FIXTURE_SETUP(observers) { SANDBOX_SETUP(NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(observers) { sandbox_teardown(); }

static struct cachestat cachestat_of(struct region *region)
{
	struct cachestat_range whole_file = { };
	struct cachestat stat;

	if (syscall(__NR_cachestat, region->fd, &whole_file, &stat, 0))
		die("cachestat: %m");
	return stat;
}

TEST_F_TIMEOUT(observers, cachestat_tells_recent_evictions, SLOW_TEST)
{
	struct cachestat stat;
	struct region *file;

	SKIP_IF(syscall(__NR_cachestat, -1, NULL, NULL, 0) && errno != EBADF,
		"needs CONFIG_CACHESTAT_SYSCALL");
	cgroup_enter(self->cgroup);
	file = region_used(MEMORY_READ, SIZE, 3);
	EXPECT_EQ(PAGES(SIZE), cachestat_of(file).nr_cache);

	cgroup_reclaim(self->cgroup, SIZE / 8, "swappiness=0");
	stat = cachestat_of(file);
	EXPECT_GT(stat.nr_evicted, 0);
	EXPECT_EQ(PAGES(SIZE), stat.nr_cache + stat.nr_evicted);
	EXPECT_GE(stat.nr_recently_evicted, stat.nr_evicted * 9 / 10);

	/* After the cgroup has turned over several times, none of that is recent. */
	cgroup_set(self->cgroup, "memory.max", SIZE);
	stream(4 * SIZE);
	stat = cachestat_of(file);
	EXPECT_GT(stat.nr_evicted, 0);
	EXPECT_LE(stat.nr_recently_evicted, stat.nr_evicted / 10);
}

static void set_idle(int bitmap, unsigned long pfn)
{
	__u64 word = 1ULL << pfn % 64;

	if (pwrite(bitmap, &word, sizeof(word), pfn / 64 * sizeof(word)) < 0)
		die("%s: %m", IDLE_BITMAP);
}

static bool is_idle(int bitmap, unsigned long pfn)
{
	/* The bitmap ends with the last whole word, short of the last few frames. */
	__u64 word = 0;

	if (pread(bitmap, &word, sizeof(word), pfn / 64 * sizeof(word)) < 0)
		die("%s: %m", IDLE_BITMAP);
	return word >> pfn % 64 & 1;
}

TEST_F(observers, idle_page_tracking_sees_read)
{
	int bitmap = open(IDLE_BITMAP, O_RDWR);
	long idle_of_read = 0, idle_of_unread = 0;
	unsigned long pfns[512];
	struct region *file;
	long half = ARRAY_SIZE(pfns) / 2;

	SKIP_IF(bitmap < 0, "needs CONFIG_IDLE_PAGE_TRACKING");
	cgroup_enter(self->cgroup);
	file = region_create(MEMORY_READ, ARRAY_SIZE(pfns) * getpagesize());
	region_no_readahead(file);
	for (long page = 0; page < ARRAY_SIZE(pfns); page++)
		pfns[page] = region_pfn(file, page);
	region_advise(file, MADV_DONTNEED);

	for (long page = 0; page < ARRAY_SIZE(pfns); page++)
		set_idle(bitmap, pfns[page]);
	for (long page = 0; page < half; page++)
		region_touch(file, page);
	for (long page = 0; page < half; page++) {
		/* Compaction may have given its frame to an unread page. */
		idle_of_read += is_idle(bitmap, pfns[page]) && region_pfn(file, page) == pfns[page];
		idle_of_unread += is_idle(bitmap, pfns[half + page]);
	}
	EXPECT_EQ(0, idle_of_read);
	/* The last few pages may still wait in a per-CPU batch. */
	EXPECT_GE(idle_of_unread, half * 3 / 4);
}

SANDBOX_MAIN
