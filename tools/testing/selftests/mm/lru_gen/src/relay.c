// SPDX-License-Identifier: GPL-2.0
/*
 * Performs an access string with each of its streams in a cgroup of its own.
 * The string is what "lru_gen_replay dump" prints. Memory is charged to the
 * process that touches it, so each stream has one, and they take turns.
 *
 * Pauses at "prepared", at "warm" after a third of the string, and at "done".
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "region.h"
#include "util.h"

/* No access moves further than this, which is nothing beside the size of memory. */
#define LEG_LENGTH	200

struct runner {
	struct region region;
	const char *cgroup;
	/* The number that the region's first page has in the string. */
	__u32 first;
	pid_t pid;
	int socket;
};

struct leg {
	__u32 start;
	__u32 end;
};

static struct runner *runners;
static int nr_runners;
static __u32 *accesses;

static void parse_runner(struct runner *runner, const char *text)
{
	int cgroup_at = 0;
	char kind[16];

	if (sscanf(text, "%15[^:]:%u:%n", kind, &runner->region.nr_pages, &cgroup_at) != 2 ||
	    !cgroup_at)
		errx(1, "'%s' is not a stream", text);
	runner->region.kind = find_region_kind(kind);
	runner->cgroup = text + cgroup_at;
}

static void read_string(const char *path, __u32 length)
{
	FILE *file = fopen(path, "r");
	char line[128];
	__u32 i = 0;

	if (!file)
		err(1, "%s", path);
	accesses = alloc_array(length, sizeof(*accesses));
	while (i < length && fgets(line, sizeof(line), file)) {
		if (*line != '#')
			accesses[i++] = strtoul(line, NULL, 10);
	}
	if (i < length)
		errx(1, "the string has only %u accesses", i);
	fclose(file);
}

static void run_legs(struct runner *runner, int socket)
{
	struct region *region = &runner->region;
	struct leg leg;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	join_cgroup(runner->cgroup);
	while (recv(socket, &leg, sizeof(leg), 0) == sizeof(leg)) {
		if (!leg.start)
			region_map(region);
		for (__u32 i = leg.start; i < leg.end; i++) {
			if (accesses[i] - runner->first < region->nr_pages)
				region_read(region, accesses[i] - runner->first, i);
		}
		send(socket, &leg, sizeof(leg), 0);
	}
	exit(0);
}

static void start_runner(struct runner *runner)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends))
		err(1, "socketpair");
	runner->pid = fork();
	if (runner->pid < 0)
		err(1, "fork");
	if (!runner->pid)
		run_legs(runner, ends[1]);
	close(ends[1]);
	runner->socket = ends[0];
}

/* Until a runner has been reaped, its mapping may keep the disk from being unmounted. */
static void stop_runners(void)
{
	for (int i = 0; i < nr_runners; i++)
		shutdown(runners[i].socket, SHUT_WR);
	while (wait(NULL) > 0)
		;
}

static void hand_over(const struct runner *runner, struct leg leg)
{
	int status;

	if (send(runner->socket, &leg, sizeof(leg), MSG_NOSIGNAL) > 0 &&
	    recv(runner->socket, &leg, sizeof(leg), 0) > 0)
		return;
	if (waitpid(runner->pid, &status, 0) < 0)
		err(1, "waitpid");
	if (WIFSIGNALED(status))
		errx(1, "a stream was killed by signal %d", WTERMSIG(status));
	exit(WEXITSTATUS(status));
}

static void perform(__u32 start, __u32 end)
{
	for (; start < end; start += LEG_LENGTH) {
		struct leg leg = { start, end - start < LEG_LENGTH ? end : start + LEG_LENGTH };

		for (int i = 0; i < nr_runners; i++)
			hand_over(&runners[i], leg);
	}
}

int main(int argc, char **argv)
{
	__u32 length, nr_pages = 0;
	__u64 seed;
	int i;

	nr_runners = argc - 5;
	if (nr_runners < 1)
		errx(1, "usage: lru_gen_relay SEED DIR STRING ACCESSES KIND:PAGES:CGROUP...");
	seed = scramble(parse_number(argv[1], "SEED"));
	length = parse_number(argv[4], "ACCESSES");
	read_string(argv[3], length);
	runners = alloc_array(nr_runners, sizeof(*runners));
	for (i = 0; i < nr_runners; i++) {
		parse_runner(&runners[i], argv[5 + i]);
		runners[i].first = nr_pages;
		nr_pages += runners[i].region.nr_pages;
		runners[i].region.salt = random_next(&seed);
		region_prepare(&runners[i].region, argv[2]);
	}
	/* The runners do not inherit the lock, but share the pages. */
	if (mlockall(MCL_CURRENT))
		err(1, "cannot lock the access string in memory");
	pause_at("prepared");

	for (i = 0; i < nr_runners; i++)
		start_runner(&runners[i]);
	atexit(stop_runners);
	perform(0, length / 3);
	pause_at("warm");
	perform(length / 3, length);
	pause_at("done");
	return 0;
}
