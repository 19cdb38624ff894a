// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "util.h"

void *alloc_array(size_t count, size_t size)
{
	void *array = calloc(count ?: 1, size);

	if (!array)
		err(1, "cannot allocate %zu items of %zu bytes", count, size);
	return array;
}

static void *map_memory(size_t bytes, int sharing)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			    sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "cannot map %zu bytes", bytes);
	return memory;
}

void *map_anon(size_t bytes)
{
	return map_memory(bytes, MAP_PRIVATE);
}

void *map_shared(size_t bytes)
{
	return map_memory(bytes, MAP_SHARED);
}

__u64 parse_number(const char *text, const char *what)
{
	__u64 value;
	char *end;

	errno = 0;
	value = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno)
		errx(1, "%s: '%s' is not a whole number", what, text);
	return value;
}

/* Memory that the process already holds stays charged to its old cgroup. */
void join_cgroup(const char *path)
{
	int dir = open(path, O_PATH);
	int procs = dir < 0 ? -1 : openat(dir, "cgroup.procs", O_WRONLY);

	if (procs < 0 || write(procs, "0", 1) != 1)
		err(1, "cannot join %s", path);
	close(procs);
	close(dir);
}

__u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

void sleep_ms(__u64 ms)
{
	struct timespec time = { .tv_sec = ms / 1000, .tv_nsec = ms % 1000 * NSEC_PER_MSEC };

	nanosleep(&time, NULL);
}

/* Tells the scenario where we are, and waits for its line. Ends when it ends. */
void pause_at(const char *point)
{
	int c;

	puts(point);
	fflush(stdout);
	do {
		c = getchar();
		if (c == EOF)
			exit(0);
	} while (c != '\n');
}
