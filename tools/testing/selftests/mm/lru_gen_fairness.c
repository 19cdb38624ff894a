// SPDX-License-Identifier: GPL-2.0
/* The memcg LRU: which cgroups global reclaim takes from, and how much. */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/mempolicy.h>
#include <math.h>

#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define NR_JOBS	8
#define SIZE	MIB(8)

struct job {
	char *cgroup;
	struct worker *worker;
	long bytes;
};

static struct job job_start(const char *parent, int index, long bytes)
{
	struct job job = { cgroup_create(parent, format("job%d", index)), NULL, bytes };

	job.worker = worker_start(job.cgroup, MEMORY_ANON, bytes);
	return job;
}

/* Between two requests, each job touches a sixteenth of its memory. */
static void reclaim_among(struct job *jobs, int nr_jobs, int requests, long bytes)
{
	while (requests--) {
		for (int i = 0; i < nr_jobs; i++)
			worker_touch_random(jobs[i].worker, PAGES(jobs[i].bytes) / 16);
		cgroup_reclaim(cgroup_root, bytes, "");
	}
}

/* Reading the parent flushes changes that are too small for a job to flush itself. */
static long taken_from_all(const char *parent)
{
	long pages = cgroup_stat(parent, "pgsteal");

	if (!pages)
		die("nothing was reclaimed from %s", parent);
	return pages;
}

static long taken_from(const struct job *job)
{
	return cgroup_stat(job->cgroup, "pgsteal");
}

static void protect_all_but(const char *cgroup)
{
	const char *own = cg_control(cgroup, "memory.min");
	glob_t knobs;

	if (glob(cg_control(cgroup_root, "*/memory.min"), 0, NULL, &knobs))
		die("found no memory.min under %s", cgroup_root);
	for (size_t i = 0; i < knobs.gl_pathc; i++)
		if (strcmp(knobs.gl_pathv[i], own))
			knob_set(knobs.gl_pathv[i], "max");
	globfree(&knobs);
}

FIXTURE(shares) { char *cgroup; };

FIXTURE_SETUP(shares)
{
	const int *nodes;
	int nr_nodes = memory_nodes(&nodes);

	SANDBOX_SETUP(NEED_MACHINE | NEED_SWAP);
	empty_caches();
	/* The heaps of idle daemons would serve the requests in the jobs' place. */
	cgroup_reclaim(cgroup_root, machine_bytes(), "swappiness=max");
	/* So would the files that they read whenever they wake. */
	protect_all_but(self->cgroup);
	/* Each node reclaims by itself, so a share must not depend on where a job ran. */
	place_memory(MPOL_INTERLEAVE, nodes, nr_nodes);
}

FIXTURE_TEARDOWN_PARENT(shares) { sandbox_teardown(); }

TEST_F_TIMEOUT(shares, equal_for_equal_jobs, SLOW_TEST)
{
	struct job jobs[NR_JOBS];
	double mean, variance = 0;
	long spread_permille;

	for (int i = 0; i < NR_JOBS; i++)
		jobs[i] = job_start(self->cgroup, i, SIZE);
	/* In a third as many requests, chance alone sometimes makes the spread. */
	reclaim_among(jobs, NR_JOBS, 108, MIB(2));

	mean = (double)taken_from_all(self->cgroup) / NR_JOBS;
	for (int i = 0; i < NR_JOBS; i++)
		variance += pow(taken_from(&jobs[i]) - mean, 2) / NR_JOBS;
	spread_permille = 1000 * sqrt(variance) / mean;
	EXPECT_LE(spread_permille, 50);
}

TEST_F_TIMEOUT(shares, proportional_to_size, SLOW_TEST)
{
	struct job jobs[3];
	long taken, bytes = 0;

	for (int i = 0; i < ARRAY_SIZE(jobs); i++) {
		jobs[i] = job_start(self->cgroup, i, SIZE / 2 << i);
		bytes += jobs[i].bytes;
	}
	reclaim_among(jobs, ARRAY_SIZE(jobs), 72, MIB(1));

	taken = taken_from_all(self->cgroup);
	for (int i = 0; i < ARRAY_SIZE(jobs); i++) {
		long percent_of_due = 100.0 * taken_from(&jobs[i]) / taken * bytes / jobs[i].bytes;

		EXPECT_GE(percent_of_due, 85);
		EXPECT_LE(percent_of_due, 115);
	}
}

TEST_F_TIMEOUT(shares, idle_jobs_go_first, SLOW_TEST)
{
	/* The young generation gets its visits by chance, which takes many to even out. */
	const long size = 3 * SIZE;
	const int nr_busy = NR_JOBS / 2;
	long taken, from_busy = 0, busy_permille;
	struct job jobs[NR_JOBS];

	for (int i = 0; i < NR_JOBS; i++)
		jobs[i] = job_start(self->cgroup, i, size);
	/* Idleness takes time to show. Until then, all the jobs have just been running. */
	for (int second = 0; second < 3; second++) {
		for (int i = 0; i < nr_busy; i++)
			worker_touch_all(jobs[2 * i].worker);
		sleep(1);
	}
	/* Three quarters of the idle memory. */
	for (long asked = 0; asked < nr_busy * size * 3 / 4; asked += MIB(1)) {
		for (int i = 0; i < nr_busy; i++)
			worker_touch_all(jobs[2 * i].worker);
		cgroup_reclaim(cgroup_root, MIB(1), "");
		/* A request that they cannot serve must not make the idle ones look busy. */
		if (!asked)
			cgroup_reclaim(cgroup_root, SIZE, "swappiness=0");
	}

	taken = taken_from_all(self->cgroup);
	for (int i = 0; i < nr_busy; i++)
		from_busy += taken_from(&jobs[2 * i]);
	busy_permille = 1000 * from_busy / taken;
	EXPECT_LE(busy_permille, 20);
}

static long taken_proactively(void)
{
	must_write("/proc/sys/vm/stat_refresh", "1");
	return read_key("/proc/vmstat", "pgsteal_proactive");
}

TEST_F_TIMEOUT(shares, add_up_to_what_was_asked, SLOW_TEST)
{
	const int requests = 12;
	long before, percent_of_asked;
	struct job jobs[NR_JOBS];

	for (int i = 0; i < NR_JOBS; i++)
		jobs[i] = job_start(self->cgroup, i, SIZE / 2);
	before = taken_proactively();
	reclaim_among(jobs, NR_JOBS, requests, MIB(2));

	percent_of_asked = 100 * (taken_proactively() - before) / (requests * PAGES(MIB(2)));
	EXPECT_GE(percent_of_asked, 98);
	EXPECT_LE(percent_of_asked, 103);
}

TEST_F_TIMEOUT(shares, of_empty_cgroups_cost_no_visits, SLOW_TEST)
{
	char *empty[NR_JOBS];
	struct job job;

	REQUIRE(NEED_STATS);
	job = job_start(self->cgroup, 0, SIZE);
	for (int i = 0; i < NR_JOBS; i++)
		empty[i] = cgroup_create(self->cgroup, format("empty%d", i));
	reclaim_among(&job, 1, 4, MIB(1));

	EXPECT_GT(full_counter(job.cgroup, "memcg_visits"), 0);
	for (int i = 0; i < NR_JOBS; i++)
		EXPECT_EQ(0, full_counter(empty[i], "memcg_visits"));
}

TEST_F_TIMEOUT(shares, of_a_small_pinned_job_cost_little_scanning, SLOW_TEST)
{
	const long pinned = MIB(1) / 2;
	char *cgroup = cgroup_create(NULL, "pinned");
	struct job jobs[NR_JOBS];
	int pipe_fds[2];

	REQUIRE(NEED_DISK);
	knob_set("/proc/sys/vm/swappiness", "100");
	for (int i = 0; i < NR_JOBS; i++)
		jobs[i] = job_start(self->cgroup, i, SIZE);

	/* A pipe holds a reference to the pages that are spliced into it. */
	cgroup_enter(cgroup);
	ASSERT_EQ(0, pipe(pipe_fds));
	ASSERT_GE(fcntl(pipe_fds[1], F_SETPIPE_SZ, pinned), pinned);
	ASSERT_EQ(pinned, splice(temp_file(pinned), NULL, pipe_fds[1], NULL, pinned, 0));
	/* In a third as many requests, chance alone sometimes makes the spread. */
	reclaim_among(jobs, NR_JOBS, 108, MIB(2));

	EXPECT_GT(cgroup_stat(cgroup, "pgscan"), 0);
	EXPECT_LE(cgroup_stat(cgroup, "pgscan"), taken_from_all(self->cgroup) / 12);
}

/* A memcg with nothing to give leaves the queue, and must find its way back. */
FIXTURE(not_forgotten) { char *cgroup; };
FIXTURE_SETUP(not_forgotten) { SANDBOX_SETUP(NEED_MACHINE | NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(not_forgotten) { sandbox_teardown(); }

/* Returns how much of a new, idle file is left after ample global reclaim. */
static int percent_left_of_new_file(const char *cgroup)
{
	struct worker *worker = worker_start(cgroup, MEMORY_READ, SIZE);
	int left = 100;

	for (long asked = 0; left && asked < 8 * SIZE; asked += MIB(2)) {
		cgroup_reclaim(cgroup_root, MIB(2), "swappiness=0");
		left = worker_percent_resident(worker);
	}
	worker_stop(worker);
	return left;
}

static void drain_all_cgroups(void)
{
	empty_caches();
	cgroup_reclaim(cgroup_root, machine_bytes(), "swappiness=0");
}

TEST_F_TIMEOUT(not_forgotten, empty_then_growing, SLOW_TEST)
{
	for (int i = 0; i < 2; i++) {
		drain_all_cgroups();
		EXPECT_LE(percent_left_of_new_file(self->cgroup), 5);
	}
}

TEST_F_TIMEOUT(not_forgotten, on_a_new_node, SLOW_TEST)
{
	const int *nodes;

	REQUIRE(NEED_NODES);
	memory_nodes(&nodes);
	for (int i = 0; i < 2; i++) {
		drain_all_cgroups();
		place_memory(MPOL_BIND, &nodes[i], 1);
		EXPECT_LE(percent_left_of_new_file(self->cgroup), 5)
			TH_LOG("on node %d", nodes[i]);
	}
}

static int look_up_missing_files(const char *cgroup, void *arg)
{
	char name[32];

	if (chdir(test_dir()))
		return 1;
	for (int i = 0; i < 15000; i++) {
		snprintf(name, sizeof(name), "missing%d", i);
		if (!access(name, F_OK))
			return 1;
	}
	return 0;
}

TEST_F_TIMEOUT(not_forgotten, holding_only_slab, SLOW_TEST)
{
	long before;

	drain_all_cgroups();
	ASSERT_EQ(0, cg_run(self->cgroup, look_up_missing_files, NULL));
	before = cgroup_stat(self->cgroup, "slab_reclaimable");
	SKIP_IF(before < MIB(1), "needs negative dentries that are charged to the cgroup");

	/* Shrinkers do little until the pages have run out. */
	cgroup_reclaim(cgroup_root, machine_bytes(), "swappiness=0");
	EXPECT_LE(cgroup_stat(self->cgroup, "slab_reclaimable"), before / 2);
}

SANDBOX_MAIN
