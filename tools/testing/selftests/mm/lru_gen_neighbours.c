// SPDX-License-Identifier: GPL-2.0
/* Under a common limit the cheapest memory goes first, whichever cgroup holds it, slab too. */
#include <fcntl.h>
#include <sys/mman.h>

#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define LIMIT	MIB(32)
#define CHUNK	(128 << 10)

/* The test itself plays the neighbour. */
FIXTURE(shared_limit) {
	char *cgroup;
	char *service;
	char *neighbour;
};

FIXTURE_SETUP(shared_limit)
{
	SANDBOX_SETUP_ON_ONE_NODE(NEED_DISK);
	empty_caches();
	cgroup_set(self->cgroup, "memory.max", LIMIT);
	self->service = cgroup_create(self->cgroup, "service");
	self->neighbour = cgroup_create(self->cgroup, "neighbour");
}

FIXTURE_TEARDOWN_PARENT(shared_limit) { sandbox_teardown(); }

/* A disk's readahead may be a quarter of the limit. */
static struct region *file_without_readahead(enum memory_kind kind, long bytes)
{
	struct region *file = region_create(kind, bytes);

	region_no_readahead(file);
	return file;
}

/* The file stays open, so only reclaim takes its pages. */
static void read_once(long bytes)
{
	region_touch_all(file_without_readahead(MEMORY_READ, bytes));
}

static void write_once(long bytes)
{
	static char data[CHUNK];
	int fd = temp_file(0);

	for (long done = 0; done < bytes; done += CHUNK)
		if (write(fd, data, CHUNK) != CHUNK)
			die("writing a file in %s: %m", test_dir());
	/* Clean, since how fast the disk writes must not decide what else has to go. */
	if (fdatasync(fd))
		die("fdatasync: %m");
}

static struct worker *worker_with_reused(const char *cgroup, enum memory_kind kind, long bytes)
{
	struct worker *worker = worker_start(cgroup, kind, bytes);

	worker_touch_all(worker);
	worker_touch_all(worker);
	return worker;
}

/* Returns the percentage that was absent. */
static int use_again(struct worker *worker)
{
	int absent = 100 - worker_percent_resident(worker);

	worker_touch_all(worker);
	return absent;
}

/* Long enough to be taken for idle, which says nothing of what its memory is worth. */
static void let_the_service_sleep(void)
{
	sleep(3);
}

TEST_F_TIMEOUT(shared_limit, a_scan_takes_no_hot_cache, SLOW_TEST)
{
	struct worker *hot = worker_with_reused(self->service, MEMORY_READ, LIMIT * 3 / 8);
	int percent_absent = 0;

	cgroup_enter(self->neighbour);
	for (int pass = 0; pass < 16; pass++) {
		read_once(MIB(5));
		percent_absent += use_again(hot);
	}
	EXPECT_GT(cgroup_stat(self->cgroup, "pgsteal"), PAGES(LIMIT));
	EXPECT_LE(percent_absent, 8);
}

TEST_F_TIMEOUT(shared_limit, a_copy_swaps_no_heap_in_use, SLOW_TEST)
{
	struct worker *heap;

	REQUIRE(NEED_SWAP);
	heap = worker_with_reused(self->service, MEMORY_ANON, LIMIT / 2);
	cgroup_enter(self->neighbour);
	let_the_service_sleep();
	for (int pass = 0; pass < 2; pass++) {
		for (long copied = 0; copied < LIMIT / 2; copied += MIB(2)) {
			read_once(MIB(2));
			write_once(MIB(2));
		}
		worker_touch_all(heap);
	}
	EXPECT_GT(cgroup_stat(self->cgroup, "pgsteal"), PAGES(LIMIT));
	EXPECT_LE(cgroup_stat(self->service, "pswpout"), PAGES(LIMIT / 2) / 100);
}

TEST_F_TIMEOUT(shared_limit, a_sleeper_keeps_its_cache_beside_a_stream_and_a_dead_heap, SLOW_TEST)
{
	struct worker *sleeper;

	REQUIRE(NEED_SWAP);
	sleeper = worker_with_reused(self->service, MEMORY_READ, LIMIT / 4);
	cgroup_enter(self->neighbour);
	region_used(MEMORY_ANON, LIMIT * 5 / 8, 1);
	let_the_service_sleep();
	read_once(LIMIT * 3 / 2);

	EXPECT_GT(cgroup_stat(self->cgroup, "pgsteal"), PAGES(LIMIT));
	EXPECT_GE(worker_percent_resident(sleeper), 90);
}

TEST_F_TIMEOUT(shared_limit, swappiness_200_takes_no_hot_text_or_heap, SLOW_TEST)
{
	struct region *text, *heap;
	int percent_absent = 0;

	REQUIRE(NEED_SWAP);
	knob_set("/proc/sys/vm/swappiness", "200");
	cgroup_set(self->service, "memory.swap.max", 0);
	text = file_without_readahead(MEMORY_MAPPED, LIMIT / 8);
	SKIP_IF(mprotect(text->map, text->bytes, PROT_READ | PROT_EXEC), "the disk is noexec");

	/* Pages stay with the cgroup that brought them in. */
	cgroup_enter(self->service);
	region_touch_all(text);
	cgroup_enter(self->neighbour);
	heap = region_used(MEMORY_ANON, LIMIT / 8, 1);
	for (int pass = 0; pass < 32; pass++) {
		write_once(LIMIT / 16);
		region_touch_all(heap);
		percent_absent += 100 - region_percent_resident(text);
		cgroup_enter(self->service);
		region_touch_all(text);
		cgroup_enter(self->neighbour);
	}
	EXPECT_GT(cgroup_stat(self->cgroup, "pgsteal"), PAGES(LIMIT));
	EXPECT_LE(percent_absent, 12);
	EXPECT_LE(cgroup_stat(self->neighbour, "pswpin"), PAGES(heap->bytes) / 8);
}

FIXTURE_VARIANT(dead_dentries) { bool apart; };
FIXTURE(dead_dentries) { char *cgroup; };
FIXTURE_SETUP(dead_dentries) { SANDBOX_SETUP_ON_ONE_NODE(NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(dead_dentries) { sandbox_teardown(); }
FIXTURE_VARIANT_ADD(dead_dentries, own) { false };
FIXTURE_VARIANT_ADD(dead_dentries, of_a_neighbour) { true };

static void look_up_missing_names(int dir, int count)
{
	static unsigned int serial;
	char name[256];

	while (count--) {
		/* A long name is allocated apart, which fills memory in fewer lookups. */
		snprintf(name, sizeof(name), "missing-%d-%0200u", getpid(), serial++);
		if (!faccessat(dir, name, F_OK, 0))
			die("%s exists", name);
	}
}

TEST_F_TIMEOUT(dead_dentries, leave_hot_cache, SLOW_TEST)
{
	const long limit = LIMIT / 4;
	char *reader = cgroup_create(self->cgroup, "reader");
	char *prober = variant->apart ? cgroup_create(self->cgroup, "prober") : reader;
	struct region *hot = file_without_readahead(MEMORY_READ, limit / 2);
	int dir = open(test_dir(), O_PATH);

	ASSERT_GE(dir, 0);
	cgroup_set(self->cgroup, "memory.max", limit);
	cgroup_enter(reader);
	region_touch_all(hot);
	region_touch_all(hot);
	for (int round = 0; round < 40; round++) {
		cgroup_enter(prober);
		look_up_missing_names(dir, 1000);
		cgroup_enter(reader);
		region_touch_random(hot, 250);
	}
	SKIP_IF(!cgroup_event(self->cgroup, "max"),
		"needs negative dentries that are charged to the cgroup");
	EXPECT_LE(cgroup_stat(reader, "workingset_refault_file"), PAGES(hot->bytes) / 8);
}

SANDBOX_MAIN
