// SPDX-License-Identifier: GPL-2.0
/* Switching between the two LRUs under load loses no page, no data and no process. */
#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define SIZE		MIB(6)
#define SWITCHES	10
#define NR_KINDS	(MEMORY_READ + 1)

/* Busy workers, one for each kind of memory. */
FIXTURE(switching) {
	char *parent;
	char *cgroup;
	struct worker *workers[NR_KINDS];
};

FIXTURE_SETUP(switching)
{
	SANDBOX_SETUP(NEED_SWAP | NEED_THP | NEED_DISK);
	self->parent = self->cgroup;
	self->cgroup = cgroup_create(self->parent, "load");
	for (int kind = 0; kind < NR_KINDS; kind++)
		self->workers[kind] = worker_start(self->cgroup, kind, SIZE);
	worker_write_file(self->workers[MEMORY_MAPPED]);
	worker_write_file(self->workers[MEMORY_READ]);
	for (int kind = 0; kind < NR_KINDS; kind++)
		worker_keep_busy(self->workers[kind]);
}

FIXTURE_TEARDOWN_PARENT(switching) { sandbox_teardown(); }

static long lru_pages(const char *cgroup)
{
	return PAGES(cgroup_stat(cgroup, "active_anon") + cgroup_stat(cgroup, "inactive_anon") +
		     cgroup_stat(cgroup, "active_file") + cgroup_stat(cgroup, "inactive_file"));
}

/* Checks the workers' data, and that either LRU holds all of their pages. */
static void expect_intact(struct __test_metadata *_metadata, const char *cgroup,
			  struct worker **workers)
{
	cgroup_set(cgroup, "memory.max", 8 * SIZE);
	for (int kind = 0; kind < NR_KINDS; kind++)
		worker_touch_all(workers[kind]);
	EXPECT_EQ(0, cgroup_event(cgroup, "oom"));

	must_write(ENABLED, "n");
	EXPECT_EQ(0, listed_pages(cgroup));
	EXPECT_TRUE(values_close_report(lru_pages(cgroup), PAGES(4 * SIZE), 5));
	must_write(ENABLED, "y");
	EXPECT_TRUE(values_close_report(listed_pages(cgroup), lru_pages(cgroup), 3));
}

TEST_F_TIMEOUT(switching, at_a_cgroup_limit, SLOW_TEST)
{
	cgroup_set(self->cgroup, "memory.max", 3 * SIZE);
	for (int i = 0; i < SWITCHES; i++) {
		long stolen = cgroup_stat(self->cgroup, "pgsteal");

		must_write(ENABLED, i % 2 ? "y" : "n");
		/* The harness's timeout fails an LRU that stops reclaiming. */
		while (cgroup_stat(self->cgroup, "pgsteal") < stolen + PAGES(SIZE) / 8)
			usleep(10 * 1000);
	}
	expect_intact(_metadata, self->cgroup, self->workers);
}

static int keep_switching(const char *cgroup, void *arg)
{
	for (int i = 0; i < SWITCHES; i++) {
		must_write(ENABLED, i % 2 ? "y" : "n");
		usleep(50 * 1000);
	}
	return 0;
}

static pid_t start_switching(const char *parent)
{
	pid_t pid = cg_run_nowait(cgroup_create(parent, "switch"), keep_switching, NULL);

	if (pid < 0)
		die("starting the switcher: %m");
	return pid;
}

static bool still_switching(pid_t pid)
{
	int status;

	if (!waitpid(pid, &status, WNOHANG))
		return true;
	if (status)
		die("the switcher failed");
	return false;
}

TEST_F_TIMEOUT(switching, during_global_reclaim, SLOW_TEST)
{
	pid_t switcher;

	REQUIRE(NEED_MACHINE);
	empty_caches();
	switcher = start_switching(self->parent);
	do {
		cgroup_reclaim(cgroup_root, SIZE, "");
	} while (still_switching(switcher));
	EXPECT_GT(cgroup_stat(self->cgroup, "pgsteal"), 0);
	expect_intact(_metadata, self->cgroup, self->workers);
}

TEST_F_TIMEOUT(switching, while_cgroups_come_and_go, SLOW_TEST)
{
	pid_t switcher = start_switching(self->parent);
	char *brief = cgroup_create(self->parent, "brief");

	do {
		struct worker *worker = worker_start(brief, MEMORY_ANON, MIB(1));

		age_times(brief, 1);
		ASSERT_EQ(0, cg_enter(self->cgroup, worker->pid));
		ASSERT_EQ(0, cg_destroy(brief));
		worker_touch_all(worker);
		worker_stop(worker);
		ASSERT_EQ(0, cg_create(brief));
	} while (still_switching(switcher));
	expect_intact(_metadata, self->cgroup, self->workers);
}

FIXTURE(policy) { char *cgroup; };
FIXTURE_SETUP(policy) { SANDBOX_SETUP(0); }
FIXTURE_TEARDOWN_PARENT(policy) { sandbox_teardown(); }

TEST_F(policy, keeps_its_name_while_switched_off)
{
	const char *path = "/sys/kernel/mm/lru_gen/policy";

	EXPECT_STREQ("respite\n", read_file_text(path));
	must_write(ENABLED, "n");
	EXPECT_STREQ("respite\n", read_file_text(path));
	EXPECT_NE(0, try_write(path, "respite"));
}

SANDBOX_MAIN
