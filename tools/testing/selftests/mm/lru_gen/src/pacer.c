// SPDX-License-Identifier: GPL-2.0
/*
 * Offers memcached evenly spaced gets of Gaussian keys. A request's latency
 * counts from when it was due, so a stall delays all that are behind it.
 * Prints the requests that were served, and their p99 in nanoseconds.
 */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "replay.h"
#include "util.h"

#define REPLY_END	"\r\nEND\r\n"
#define MAX_REPLY	8192
/* Time for all threads to start. */
#define LEAD_NS		(200 * NSEC_PER_MSEC)

/* It makes every nr_connections'th request. */
struct connection {
	pthread_t thread;
	int fd;
	__u32 first;
};

static struct access_string keys;
static __u32 rate, nr_connections;
static __u64 start;
/* For each request; zero if time ran out before its turn. */
static __u64 *latencies;

static __u64 due_time(__u32 request)
{
	return start + request * NSEC_PER_SEC / rate;
}

static int connect_to(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)))
		err(1, "%s", path);
	return fd;
}

/* The keys are those that memtier_benchmark stores. */
static void fetch(int fd, __u32 key)
{
	size_t size = 0, tail = strlen(REPLY_END);
	char reply[MAX_REPLY];

	if (dprintf(fd, "get memtier-%u\r\n", key) < 0)
		err(1, "cannot send a request");
	do {
		ssize_t got = read(fd, reply + size, sizeof(reply) - size);

		if (got <= 0)
			errx(1, "the reply for key %u broke off", key);
		size += got;
		if (*reply != 'V')
			errx(EXIT_WRONG_DATA, "key %u has no value", key);
	} while (size < tail || memcmp(reply + size - tail, REPLY_END, tail));
}

static void *offer(void *argument)
{
	struct connection *connection = argument;

	for (__u64 request = connection->first; request < keys.length; request += nr_connections) {
		__u64 due = due_time(request);
		struct timespec wake = { due / NSEC_PER_SEC, due % NSEC_PER_SEC };

		if (clock_ns(CLOCK_MONOTONIC) >= due_time(keys.length))
			break;
		while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL) == EINTR)
			;
		fetch(connection->fd, 1 + keys.accesses[request]);
		latencies[request] = clock_ns(CLOCK_MONOTONIC) - due ?: 1;
	}
	return NULL;
}

static int longest_first(const void *a, const void *b)
{
	const __u64 *left = a, *right = b;

	return (*left < *right) - (*left > *right);
}

int main(int argc, char **argv)
{
	struct stream stream = { .pattern = find_pattern("gauss"), .weight = 1 };
	struct connection *connections;
	__u64 requests;
	__u32 served;

	if (argc != 7)
		errx(1, "usage: lru_gen_pacer SEED SOCKET OBJECTS CONNECTIONS RATE SECONDS");
	stream.nr_pages = parse_number(argv[3], "OBJECTS");
	nr_connections = parse_number(argv[4], "CONNECTIONS");
	rate = parse_number(argv[5], "RATE");
	requests = rate * parse_number(argv[6], "SECONDS");
	keys.length = requests;
	if (!stream.nr_pages || !nr_connections || !requests || keys.length != requests)
		errx(1, "needs an object, a connection, and fewer than 2^32 requests");

	generate_string(&keys, &stream, 1, parse_number(argv[1], "SEED"));
	latencies = alloc_array(keys.length, sizeof(*latencies));
	connections = alloc_array(nr_connections, sizeof(*connections));
	for (__u32 i = 0; i < nr_connections; i++)
		connections[i] = (struct connection){ .fd = connect_to(argv[2]), .first = i };

	/* A late wake-up would pass for the server's latency. */
	prctl(PR_SET_TIMERSLACK, 1);
	start = clock_ns(CLOCK_MONOTONIC) + LEAD_NS;
	for (__u32 i = 0; i < nr_connections; i++) {
		errno = pthread_create(&connections[i].thread, NULL, offer, &connections[i]);
		if (errno)
			err(1, "cannot start a thread");
	}
	for (__u32 i = 0; i < nr_connections; i++)
		pthread_join(connections[i].thread, NULL);

	qsort(latencies, keys.length, sizeof(*latencies), longest_first);
	for (served = 0; served < keys.length && latencies[served]; served++)
		;
	printf("%u %llu\n", served, latencies[served / 100]);
	return 0;
}
