// SPDX-License-Identifier: GPL-2.0
/*
 * Writes a request to a memory.reclaim file again and again, from one or more
 * threads. Pauses at "ready", and then prints a line for each write: the
 * nanoseconds that it took, and those for which it had the CPU.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util.h"

struct timing {
	__u64 elapsed_ns;
	__u64 cpu_ns;
};

static const char *path, *request;
static __u64 nr_writes, interval_ms;
static pthread_barrier_t round_start;

static void *write_requests(void *timings)
{
	/* A file each: writes to one open file would wait for each other. */
	int fd = open(path, O_WRONLY);
	struct timing *timing = timings;

	if (fd < 0)
		err(1, "%s", path);
	for (__u64 i = 0; i < nr_writes; i++, timing++) {
		__u64 start, cpu_start;

		sleep_ms(interval_ms);
		pthread_barrier_wait(&round_start);
		start = clock_ns(CLOCK_MONOTONIC);
		cpu_start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		/* EAGAIN is a write that fell short, which the counters will show. */
		if (write(fd, request, strlen(request)) < 0 && errno != EAGAIN)
			err(1, "cannot write '%s' to %s", request, path);
		timing->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_start;
		timing->elapsed_ns = clock_ns(CLOCK_MONOTONIC) - start;
	}
	return NULL;
}

int main(int argc, char **argv)
{
	struct timing *timings;
	__u64 i, nr_writers;
	pthread_t *writers;

	if (argc != 6)
		errx(1, "usage: lru_gen_reclaimer FILE REQUEST WRITERS WRITES_EACH INTERVAL_MS");
	path = argv[1];
	request = argv[2];
	nr_writers = parse_number(argv[3], "WRITERS");
	nr_writes = parse_number(argv[4], "WRITES_EACH");
	interval_ms = parse_number(argv[5], "INTERVAL_MS");

	writers = alloc_array(nr_writers, sizeof(*writers));
	timings = alloc_array(nr_writers * nr_writes, sizeof(*timings));
	pthread_barrier_init(&round_start, NULL, nr_writers);
	if (mlockall(MCL_CURRENT))
		err(1, "mlockall");
	pause_at("ready");

	for (i = 0; i < nr_writers; i++) {
		errno = pthread_create(&writers[i], NULL, write_requests, timings + i * nr_writes);
		if (errno)
			err(1, "cannot start a thread");
	}
	for (i = 0; i < nr_writers; i++)
		pthread_join(writers[i], NULL);
	for (i = 0; i < nr_writers * nr_writes; i++)
		printf("%llu %llu\n", timings[i].elapsed_ns, timings[i].cpu_ns);
	return 0;
}
