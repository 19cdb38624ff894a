// SPDX-License-Identifier: GPL-2.0
/* min_ttl_ms keeps reused memory from global reclaim, and kills only as a last resort. */
#include <fcntl.h>

#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define SIZE		MIB(16)
#define WHOLE_TEST_MS	"600000"

static long kills_since(long before)
{
	must_write("/proc/sys/vm/stat_refresh", "1");
	return read_key("/proc/vmstat", "oom_kill") - before;
}

/* A worker with a file that it has just reused. */
FIXTURE(min_ttl) {
	char *cgroup;
	struct worker *reused;
	long kills_before;
};

FIXTURE_SETUP(min_ttl)
{
	SANDBOX_SETUP(NEED_MACHINE | NEED_DISK);
	empty_caches();
	self->reused = worker_start(self->cgroup, MEMORY_READ, 2 * SIZE);
	worker_touch_all(self->reused);
	worker_touch_all(self->reused);
	self->kills_before = kills_since(0);
}

FIXTURE_TEARDOWN_PARENT(min_ttl) { sandbox_teardown(); }

/* Locks memory until half of the reused file is gone. Returns whether it got that far. */
static bool hog_displaces(struct worker *reused)
{
	struct worker *hog = worker_start(cgroup_create(NULL, "hog"), MEMORY_ANON, getpagesize());

	while (worker_lock_more(hog, MIB(2))) {
		if (worker_percent_resident(reused) <= 50)
			return true;
	}
	return false;
}

static bool kernel_logged(int kmsg, const char *text)
{
	char record[2048];
	ssize_t len;

	while ((len = read(kmsg, record, sizeof(record))) > 0 || errno == EPIPE) {
		if (len > 0 && memmem(record, len, text, strlen(text)))
			return true;
	}
	return false;
}

TEST_F_TIMEOUT(min_ttl, kills_rather_than_evict_younger_memory, SLOW_TEST)
{
	struct worker *used_once = worker_start(cgroup_create(NULL, "once"), MEMORY_READ, SIZE);
	int kmsg = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);

	ASSERT_EQ(0, lseek(kmsg, 0, SEEK_END));
	must_write(MIN_TTL_MS, WHOLE_TEST_MS);
	EXPECT_FALSE(hog_displaces(self->reused));
	must_write(MIN_TTL_MS, "0");

	EXPECT_EQ(1, kills_since(self->kills_before));
	EXPECT_GE(worker_percent_resident(self->reused), 95);
	EXPECT_LE(worker_percent_resident(used_once), 10);
	EXPECT_TRUE(kernel_logged(kmsg, "min_ttl_ms"));
}

TEST_F_TIMEOUT(min_ttl, lets_older_memory_go, SLOW_TEST)
{
	must_write(MIN_TTL_MS, "100");
	sleep(1);
	EXPECT_TRUE(hog_displaces(self->reused));
	EXPECT_EQ(0, kills_since(self->kills_before));
}

static int stream_past_memory(const char *cgroup, void *unused)
{
	must_write("/proc/self/oom_score_adj", "1000");
	stream(3 * machine_bytes() / 2);
	return 0;
}

TEST_F_TIMEOUT(min_ttl, is_not_set_off_by_a_stream, SLOW_TEST)
{
	char *streaming = cgroup_create(NULL, "stream");

	must_write(MIN_TTL_MS, WHOLE_TEST_MS);
	EXPECT_EQ(0, cg_run(streaming, stream_past_memory, NULL));
	must_write(MIN_TTL_MS, "0");

	EXPECT_EQ(0, kills_since(self->kills_before));
	EXPECT_GT(cgroup_stat(streaming, "pgsteal"), 0);
	EXPECT_GE(worker_percent_resident(self->reused), 95);
}

TEST_F(min_ttl, does_not_bind_a_cgroup_limit)
{
	must_write(MIN_TTL_MS, WHOLE_TEST_MS);
	cgroup_set(self->cgroup, "memory.max", SIZE);
	EXPECT_LE(worker_percent_resident(self->reused), 50);
	EXPECT_EQ(0, kills_since(self->kills_before));
}

SANDBOX_MAIN
