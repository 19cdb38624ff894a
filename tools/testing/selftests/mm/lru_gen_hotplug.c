// SPDX-License-Identifier: GPL-2.0
/*
 * Offlining memory can take any time. The LRU's files wait for it only if there
 * are no memcgs, and never make cgroups wait. Boot with movablecore= for these.
 */
#include <fcntl.h>
#include <limits.h>
#include <sys/uio.h>

#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define MEMORY	"/sys/devices/system/memory"

FIXTURE(offlining) {
	unsigned long long root_id;	/* 0 without memcgs */
	pid_t offliner;
};

static pid_t must_fork(void)
{
	pid_t pid = fork();

	if (pid < 0)
		die("fork: %m");
	return pid;
}

static bool has_ended(pid_t pid)
{
	int status;

	if (!waitpid(pid, &status, WNOHANG))
		return false;
	if (status)
		die("a child failed");
	return true;
}

static int bring_online(const char *state, const char *how)
{
	return strcmp(read_file_text(state), "offline\n") ? 0 : try_write(state, how);
}

/* Returns a process that goes on trying, or 0 if the kernel refuses the block at once. */
static pid_t offline_for_ever(const char *block, char *page_in_block)
{
	long failures = read_key("/proc/vmstat", "pgmigrate_fail");
	struct iovec page = { page_in_block, 1 };
	char *state = format("%s/state", block);
	int ends[2];
	pid_t pid;

	on_teardown(bring_online, state, "online_movable");
	pid = must_fork();
	if (!pid) {
		/* The pipe's reference keeps the page from moving. */
		if (pipe(ends) || vmsplice(ends[1], &page, 1, 0) != 1)
			die("vmsplice: %m");
		try_write(state, "offline");
		_exit(0);
	}

	while (!has_ended(pid)) {
		if (read_key("/proc/vmstat", "pgmigrate_fail") > failures + 10)
			return pid;
	}
	return 0;
}

static pid_t start_offlining(void)
{
	long block_pages = PAGES(strtol(read_file_text(MEMORY "/block_size_bytes"), NULL, 16));
	struct region *region = region_create(MEMORY_ANON, machine_bytes() / 2);
	pid_t pid = 0;

	for (long page = 0; !pid && page < PAGES(region->bytes); page++) {
		char *address = region->map + page * getpagesize(), *block;

		*address = 0;
		if (page % PAGES(MIB(8)))
			continue;

		block = format(MEMORY "/memory%lu", region_pfn(region, page) / block_pages);
		if (!cg_read_strcmp(block, "valid_zones", "Movable\n"))
			pid = offline_for_ever(block, address);
	}
	return pid;
}

FIXTURE_SETUP(offlining)
{
	struct lruvec root;
	char *listing;

	sandbox_setup();
	REQUIRE(NEED_MACHINE);
	SKIP_IF(access("/proc/self/wchan", F_OK), "needs CONFIG_KALLSYMS");
	must_write(ENABLED, "y");
	listing = read_file_text(LRU_GEN);
	ASSERT_TRUE(next_lruvec(&listing, &root));
	self->root_id = root.memcg;
	self->offliner = access(MEMORY, F_OK) ? 0 : start_offlining();
	SKIP_IF(!self->offliner, "needs a memory block in ZONE_MOVABLE");
}

FIXTURE_TEARDOWN_PARENT(offlining)
{
	if (self->offliner)
		kill(self->offliner, SIGKILL);
	sandbox_teardown();
}

/* Whether another process that writes @value, or else reads, sleeps on the hotplug lock. */
static bool waits(const char *path, const char *value)
{
	pid_t pid = must_fork();
	char *proc = format("/proc/%d", pid);

	if (!pid) {
		if (value)
			must_write(path, value);
		else
			read_file_text(path);
		_exit(0);
	}

	while (!has_ended(pid)) {
		/* Which of the two it names depends on inlining. */
		if (!cg_read_strstr(proc, "wchan", "percpu_rwsem_wait") ||
		    !cg_read_strstr(proc, "wchan", "get_online_mems"))
			return true;
	}
	return false;
}

TEST_F_TIMEOUT(offlining, a_switch_holds_up_no_cgroup, SLOW_TEST)
{
	char root[PATH_MAX], *cgroup;

	SKIP_IF(cg_find_unified_root(root, sizeof(root), NULL), "needs cgroup v2");
	ASSERT_EQ(!self->root_id, waits(ENABLED, "n"));

	/* The harness's timeout fails this if the switch waits with cgroup_mutex. */
	cgroup = format("%s/lru_gen_test_%d", root, getpid());
	on_teardown(remove_cgroup, cgroup, "");
	EXPECT_EQ(0, cg_create(cgroup));
	EXPECT_FALSE(has_ended(self->offliner));
}

TEST_F_TIMEOUT(offlining, debugfs_keeps_off_an_lruvec_that_may_be_wiped, SLOW_TEST)
{
	EXPECT_EQ(!self->root_id, waits(LRU_GEN, NULL));
	EXPECT_EQ(!self->root_id, waits(LRU_GEN, format("- %llu %d 0 0 1", self->root_id,
							first_node())));
	EXPECT_FALSE(has_ended(self->offliner));
}

SANDBOX_MAIN_WITHOUT_CGROUPS
