// SPDX-License-Identifier: GPL-2.0
/*
 * A job that fits in memory.max and memory.swap.max together must not be
 * killed, however slow the swap device is. One that does not fit must be, and
 * so must one whose writes to swap fail.
 */
#include <linux/limits.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/swap.h>

#include "kselftest_harness.h"
#include "cgroup_util.h"

#define NULL_BLK	"/sys/kernel/config/nullb"
#define SETTINGS	NULL_BLK "/slow_swap_test"
#define DEVICE		"/dev/slow_swap_test"
#define MEMORY_MAX	MB(32)
#define SWAP_MAX	MB(16)
#define MAX_THREADS	32
#define TIMEOUT		120

FIXTURE(slow_swap) {
	char cgroup[PATH_MAX];
};

struct job {
	long size;
	int threads;
	int flags;
};

FIXTURE_VARIANT(slow_swap) {
	struct job job;
	bool writes_fail;
};

FIXTURE_VARIANT_ADD(slow_swap, heap) { { MB(40), 1, MAP_PRIVATE } };
FIXTURE_VARIANT_ADD(slow_swap, threads) { { MB(40), MAX_THREADS, MAP_PRIVATE } };
FIXTURE_VARIANT_ADD(slow_swap, shmem) { { MB(40), 1, MAP_SHARED } };
FIXTURE_VARIANT_ADD(slow_swap, too_large) { { MB(56), 1, MAP_PRIVATE } };
FIXTURE_VARIANT_ADD(slow_swap, bad_device) { { MB(40), 1, MAP_PRIVATE }, true };

FIXTURE_SETUP(slow_swap)
{
	char root[PATH_MAX / 2];

	if (cg_find_unified_root(root, sizeof(root), NULL) ||
	    cg_write(root, "cgroup.subtree_control", "+memory"))
		SKIP(return, "needs root, and cgroup v2 with the memory controller");
	if (access("/proc/swaps", F_OK))
		SKIP(return, "needs CONFIG_SWAP");
	if (access(NULL_BLK, F_OK))
		SKIP(return, "needs null_blk loaded, and configfs mounted");

	snprintf(self->cgroup, sizeof(self->cgroup), "%s/slow_swap_test_%d", root, getpid());
}

FIXTURE_TEARDOWN_PARENT(slow_swap)
{
	cg_destroy(self->cgroup);
	swapoff(DEVICE);
	rmdir(SETTINGS);
}

/* io.max does not hold back swap, so the device has to be slow itself. */
static void add_slow_swap(struct __test_metadata *_metadata)
{
	ASSERT_EQ(0, mkdir(SETTINGS, 0700));
	ASSERT_EQ(0, cg_write(SETTINGS, "size", "32"));
	ASSERT_EQ(0, cg_write(SETTINGS, "memory_backed", "1"));
	ASSERT_EQ(0, cg_write(SETTINGS, "mbps", "4"));
	/* A request must fit in the bandwidth of one 20 ms tick. */
	ASSERT_EQ(0, cg_write(SETTINGS, "max_sectors", "128"));
	/* A full queue would hold reclaim back. */
	ASSERT_EQ(0, cg_write(SETTINGS, "hw_queue_depth", "4096"));
	ASSERT_EQ(0, cg_write(SETTINGS, "power", "1"));

	ASSERT_EQ(0, system("mkswap " DEVICE " >/dev/null"));
	ASSERT_EQ(0, swapon(DEVICE, SWAP_FLAG_PREFER | SWAP_FLAG_PRIO_MASK));
}

static void *fill(void *arg)
{
	const struct job *job = arg;
	long size = job->size / job->threads;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, job->flags | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		exit(EXIT_FAILURE);

	/* A page of zeroes would need no write. */
	for (long offset = 0; offset < size; offset += getpagesize())
		memory[offset] = 1;
	return NULL;
}

static int run_job(const char *cgroup, void *arg)
{
	const struct job *job = arg;
	pthread_t threads[MAX_THREADS];

	for (int i = 0; i < job->threads; i++)
		if (pthread_create(&threads[i], NULL, fill, arg))
			return EXIT_FAILURE;
	for (int i = 0; i < job->threads; i++)
		pthread_join(threads[i], NULL);
	return EXIT_SUCCESS;
}

TEST_F_TIMEOUT(slow_swap, kills_only_what_does_not_fit, TIMEOUT)
{
	bool fits = variant->job.size < MEMORY_MAX + SWAP_MAX && !variant->writes_fail;

	add_slow_swap(_metadata);
	if (variant->writes_fail)
		ASSERT_EQ(0, cg_write(SETTINGS, "badblocks", "+0-65535"));
	ASSERT_EQ(0, cg_create(self->cgroup));
	ASSERT_EQ(0, cg_write_numeric(self->cgroup, "memory.max", MEMORY_MAX));
	ASSERT_EQ(0, cg_write_numeric(self->cgroup, "memory.swap.max", SWAP_MAX));
	/* Only there with CONFIG_ZSWAP. */
	cg_write(self->cgroup, "memory.zswap.max", "0");

	EXPECT_EQ(fits ? EXIT_SUCCESS : -1, cg_run(self->cgroup, run_job, (void *)&variant->job));
	EXPECT_EQ(fits, cg_read_key_long(self->cgroup, "memory.events", "oom_kill ") == 0);
	EXPECT_GE(cg_read_long(self->cgroup, "memory.swap.peak"), SWAP_MAX / 4);
}

TEST_HARNESS_MAIN
