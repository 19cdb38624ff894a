// SPDX-License-Identifier: GPL-2.0
/*
 * Steady jobs. Each is a process in a cgroup, which touches the pages of its
 * region at random and at a fixed rate, and checks their content.
 *
 * Pauses at "prepared", and at "running" once every job has filled its region.
 * Each later line of input is answered with the longest time, in nanoseconds,
 * that a job has taken over one round of touches since the line before.
 */
#include <err.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "region.h"
#include "util.h"

#define ROUND_MS	100

struct job {
	struct region region;
	const char *cgroup;
	__u32 pages_per_second;
	/* Written by the job's process. */
	bool filled;
	__u64 longest_round_ns;
};

static void parse_job(struct job *job, const char *text)
{
	int cgroup_at = 0;
	char kind[16];

	if (sscanf(text, "%15[^:]:%u:%u:%n", kind, &job->region.nr_pages,
		   &job->pages_per_second, &cgroup_at) != 3 || !cgroup_at)
		errx(1, "'%s' is not a job", text);
	job->region.kind = find_region_kind(kind);
	job->cgroup = text + cgroup_at;
}

static void run_job(struct job *job)
{
	struct region *region = &job->region;
	__u64 random = region->salt;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	join_cgroup(job->cgroup);
	region_map(region);
	for (__u32 page = 0; page < region->nr_pages; page++)
		region_read(region, page, 0);
	__atomic_store_n(&job->filled, true, __ATOMIC_RELAXED);

	/* Jobs that woke together would run in the same order every time. */
	sleep_ms(random_below(&random, ROUND_MS));
	for (;;) {
		__u64 start = clock_ns(CLOCK_MONOTONIC), took;

		for (__u32 i = 0; i < job->pages_per_second * ROUND_MS / 1000; i++)
			region_read(region, random_below(&random, region->nr_pages), i);
		took = clock_ns(CLOCK_MONOTONIC) - start;
		if (took > __atomic_load_n(&job->longest_round_ns, __ATOMIC_RELAXED))
			__atomic_store_n(&job->longest_round_ns, took, __ATOMIC_RELAXED);
		if (took < ROUND_MS * NSEC_PER_MSEC)
			sleep_ms(ROUND_MS - took / NSEC_PER_MSEC);
	}
}

/* Jobs never end by themselves, so one that has ended takes the rest with it. */
static void check_jobs(void)
{
	int status;

	if (waitpid(-1, &status, WNOHANG) <= 0)
		return;
	if (WIFSIGNALED(status))
		errx(1, "a job was killed by signal %d", WTERMSIG(status));
	exit(WEXITSTATUS(status));
}

static __u64 take_longest_round(struct job *jobs, int nr_jobs)
{
	__u64 longest = 0;

	for (int i = 0; i < nr_jobs; i++) {
		__u64 took = __atomic_exchange_n(&jobs[i].longest_round_ns, 0, __ATOMIC_RELAXED);

		if (took > longest)
			longest = took;
	}
	return longest;
}

int main(int argc, char **argv)
{
	int i, nr_jobs = argc - 3;
	char answer[32] = "running";
	struct job *jobs;
	__u64 seed;

	if (nr_jobs < 1)
		errx(1, "usage: lru_gen_toucher SEED DIR KIND:PAGES:PAGES_PER_SECOND:CGROUP...");
	seed = scramble(parse_number(argv[1], "SEED"));
	jobs = map_shared(nr_jobs * sizeof(*jobs));
	for (i = 0; i < nr_jobs; i++) {
		parse_job(&jobs[i], argv[3 + i]);
		jobs[i].region.salt = random_next(&seed);
		region_prepare(&jobs[i].region, argv[2]);
	}
	/* Locks the jobs' code too. They do not inherit the lock, but share the pages. */
	if (mlockall(MCL_CURRENT))
		err(1, "mlockall");
	pause_at("prepared");

	for (i = 0; i < nr_jobs; i++) {
		pid_t pid = fork();

		if (pid < 0)
			err(1, "fork");
		if (!pid)
			run_job(&jobs[i]);
	}
	for (i = 0; i < nr_jobs; i++) {
		while (!__atomic_load_n(&jobs[i].filled, __ATOMIC_RELAXED)) {
			sleep_ms(10);
			check_jobs();
		}
	}
	for (;;) {
		pause_at(answer);
		check_jobs();
		snprintf(answer, sizeof(answer), "%llu", take_longest_round(jobs, nr_jobs));
	}
}
