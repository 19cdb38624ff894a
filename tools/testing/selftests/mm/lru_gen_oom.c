// SPDX-License-Identifier: GPL-2.0
/* The OOM killer runs only when nothing can be reclaimed, and then once. */
#include <sched.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <time.h>

#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define LIMIT		MIB(16)
#define SLOW_DISK_BPS	MIB(4)

/*
 * blk-throttle starts a parent's slice at jiffies 0. On 32 bits that lies in the future
 * for the first five minutes, and throtl_trim_slice() then hits its BUG_ON().
 */
static void await_jiffies_wrap(void)
{
	struct timespec uptime = { .tv_sec = 5 * 60 + 5 };

	if (sizeof(long) == 4)
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &uptime, NULL);
}

static void slow_down_writes(struct __test_metadata *_metadata, const char *cgroup, dev_t dev)
{
	const char *control = cg_control(cgroup_root, "cgroup.subtree_control");
	char *sysfs = format("/sys/dev/block/%u:%u", major(dev), minor(dev)), *disk;

	SKIP_IF(access(sysfs, F_OK), "needs a block device to slow down");
	if (!strstr(read_file_text(control), "io") &&
	    !cg_read_strstr(cgroup_root, "cgroup.controllers", "io")) {
		on_teardown(try_write, control, "-io");
		must_write(control, "+io");
	}
	SKIP_IF(access(cg_control(cgroup, "io.max"), F_OK), "needs CONFIG_BLK_DEV_THROTTLING");

	if (!access(format("%s/partition", sysfs), F_OK))
		sysfs = format("%s/..", sysfs);
	disk = read_file_text(format("%s/dev", sysfs));
	must_write(cg_control(cgroup, "io.max"),
		   format("%s wbps=%ld", strsep(&disk, "\n"), SLOW_DISK_BPS));
}

static int write_and_sync(const char *cgroup, void *bytes)
{
	static char chunk[MIB(1)];
	int fd = temp_file(0);

	for (long done = 0; done < *(long *)bytes; done += sizeof(chunk)) {
		if (write(fd, chunk, sizeof(chunk)) != sizeof(chunk))
			die("writing a file in %s: %m", test_dir());
	}
	return fsync(fd) || close(fd);
}

FIXTURE(slowed) { char *cgroup; };
FIXTURE_SETUP(slowed) { SANDBOX_SETUP(0); }
FIXTURE_TEARDOWN_PARENT(slowed) { sandbox_teardown(); }

TEST_F_TIMEOUT(slowed, dirty_writer, 2 * SLOW_TEST)
{
	long fast = 4 * LIMIT, slow = 3 * LIMIT / 2;
	struct stat dir;

	REQUIRE(NEED_DISK);
	await_jiffies_wrap();
	ASSERT_EQ(0, stat(test_dir(), &dir));
	/* Dirty throttling learns that the disk is fast, and then lets too much through. */
	ASSERT_EQ(0, write_and_sync(NULL, &fast));

	slow_down_writes(_metadata, self->cgroup, dir.st_dev);
	cgroup_set(self->cgroup, "memory.max", LIMIT / 2);
	try_write(cg_control(self->cgroup, "memory.swap.max"), "0");
	EXPECT_EQ(0, cg_run(self->cgroup, write_and_sync, &slow));
	EXPECT_GT(cgroup_event(self->cgroup, "max"), 0);
	EXPECT_EQ(0, cgroup_event(self->cgroup, "oom_kill"));
}

static int overfill(const char *cgroup, void *unused)
{
	region_used(MEMORY_ANON, 4 * LIMIT, 1);
	return 0;
}

/* io.max does not hold back swap, but a disk is slower than page faults anyway. */
TEST_F_TIMEOUT(slowed, anon_on_its_way_to_swap, SLOW_TEST)
{
	REQUIRE(NEED_SWAP);
	SKIP_IF(strstr(read_file_text("/proc/swaps"), "zram"), "needs swap on a disk only");
	try_write(cg_control(self->cgroup, "memory.zswap.max"), "0");
	cgroup_set(self->cgroup, "memory.max", LIMIT / 2);
	EXPECT_EQ(0, cg_run(self->cgroup, overfill, NULL));
	EXPECT_GT(cgroup_stat(self->cgroup, "pswpout"), 0);
	EXPECT_EQ(0, cgroup_event(self->cgroup, "oom_kill"));
}

FIXTURE(kills) { char *cgroup; };
FIXTURE_SETUP(kills) { SANDBOX_SETUP(0); }
FIXTURE_TEARDOWN_PARENT(kills) { sandbox_teardown(); }

static int allocate_in_bursts(const char *cgroup, void *unused)
{
	for (int round = 0; round < 500; round++)
		region_destroy(region_used(MEMORY_ANON, MIB(1) / 2, 1));
	return 0;
}

TEST_F_TIMEOUT(kills, none_while_clean_cache_is_left, SLOW_TEST)
{
	REQUIRE(NEED_DISK);
	cgroup_set(self->cgroup, "memory.max", MIB(3));
	try_write(cg_control(self->cgroup, "memory.swap.max"), "0");
	worker_keep_busy(worker_start(self->cgroup, MEMORY_MAPPED, MIB(5) / 2));

	EXPECT_EQ(0, cg_run(self->cgroup, allocate_in_bursts, NULL));
	EXPECT_GT(cgroup_stat(self->cgroup, "pgsteal"), 0);
	EXPECT_EQ(0, cgroup_event(self->cgroup, "oom_kill"));
}

/*
 * exit_mmap() lets the OOM killer move on before it has freed the victim's pages.
 * Whatever the LRU, a bystander that runs in between is killed too. One that shares
 * the victim's CPU at a lower priority gets to run only while the victim sleeps.
 */
static int run_away(const char *cgroup, void *unused)
{
	struct sched_param lowest = { .sched_priority = 1 };

	if (sched_setscheduler(0, SCHED_FIFO, &lowest))
		ksft_print_msg("without SCHED_FIFO this test may fail now and then\n");
	must_write("/proc/self/oom_score_adj", "1000");
	region_used(MEMORY_ANON, 8 * LIMIT, 1);
	return 0;
}

TEST_F_TIMEOUT(kills, one_for_a_runaway, SLOW_TEST)
{
	struct worker *bystander;

	REQUIRE(NEED_SWAP);
	stay_on_this_node();
	cgroup_set(self->cgroup, "memory.max", LIMIT);
	cgroup_set(self->cgroup, "memory.swap.max", LIMIT);
	bystander = worker_start(self->cgroup, MEMORY_ANON, LIMIT / 8);
	worker_keep_busy(bystander);

	EXPECT_EQ(-1, cg_run(self->cgroup, run_away, NULL));
	worker_touch_all(bystander);
	EXPECT_EQ(1, cgroup_event(self->cgroup, "oom_kill"));
	EXPECT_GE(cg_read_long(self->cgroup, "memory.swap.peak"), LIMIT * 9 / 10);
}

SANDBOX_MAIN
