// SPDX-License-Identifier: GPL-2.0
/*
 * Builds an access string, and prints, simulates or performs it. The replay
 * scenario is the front end.
 */
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "region.h"
#include "replay.h"

#define MAX_THREADS	256

static struct stream streams[MAX_STREAMS];
static struct region regions[MAX_STREAMS];
static int nr_streams;
static struct access_string string;
static struct trace_spacing spacing;

static const char *dir, *cgroup;
static __u64 seed, cache_pages = 1, nr_threads = 1, write_percent;
static bool read_ahead;

/* The threads take accesses from one queue, which keeps close to the string's order. */
static __u32 next_access, end_access;

static void refuse_arguments(void)
{
	errx(1, "usage: lru_gen_replay convert|dump|simulate|run [OPTION]...\n"
	     "  -s KIND:PATTERN:PAGES:WEIGHT:WINDOW  add a stream\n"
	     "  -n ACCESSES, -r SEED                 the length and seed of the streams' string\n"
	     "  -t FILE, -k KIND                     a trace, in place of streams\n"
	     "  -u BYTES                             what the trace's numbers count, if not pages\n"
	     "  -c PAGES                             the size of the simulated cache\n"
	     "  -d DIR, -g CGROUP                    where to keep files, and where to run\n"
	     "  -j THREADS, -w PERCENT               threads; share of anon accesses that write\n"
	     "  -a                                   read each file once beforehand");
}

static void add_stream(const char *text)
{
	struct stream *stream = &streams[nr_streams];
	struct region *region = &regions[nr_streams];
	char kind[16], pattern[16];
	__u32 pages;

	if (nr_streams++ == MAX_STREAMS)
		errx(1, "at most %d streams", MAX_STREAMS);
	if (sscanf(text, "%15[^:]:%15[^:]:%u:%u:%u", kind, pattern, &pages,
		   &stream->weight, &stream->window) != 5 ||
	    !stream->weight || !stream->window || stream->window > pages)
		errx(1, "'%s' is not a stream", text);
	if (pages > MAX_PAGES - string.nr_pages)
		errx(1, "the streams can have at most %u pages", MAX_PAGES);

	region->kind = find_region_kind(kind);
	region->nr_pages = pages;
	stream->nr_pages = pages;
	stream->pattern = find_pattern(pattern);
	if (!stream->pattern)
		errx(1, "'%s' is not a pattern", pattern);
	stream->first = string.nr_pages;
	string.nr_pages += pages;
}

static void parse_and_build_string(int argc, char **argv)
{
	const char *trace = NULL, *trace_kind = "read";
	__u64 length = 0, unit = 0;
	int option;

	while ((option = getopt(argc, argv, "s:n:r:t:k:u:c:d:g:j:w:a")) != -1) {
		switch (option) {
		case 's':
			add_stream(optarg);
			break;
		case 'n':
			length = parse_number(optarg, "-n");
			break;
		case 'r':
			seed = parse_number(optarg, "-r");
			break;
		case 't':
			trace = optarg;
			break;
		case 'k':
			trace_kind = optarg;
			break;
		case 'u':
			unit = parse_number(optarg, "-u");
			break;
		case 'c':
			cache_pages = parse_number(optarg, "-c");
			break;
		case 'd':
			dir = optarg;
			break;
		case 'g':
			cgroup = optarg;
			break;
		case 'j':
			nr_threads = parse_number(optarg, "-j");
			break;
		case 'w':
			write_percent = parse_number(optarg, "-w");
			break;
		case 'a':
			read_ahead = true;
			break;
		default:
			refuse_arguments();
		}
	}
	if (!trace == !nr_streams || !cache_pages || !nr_threads || nr_threads > MAX_THREADS)
		refuse_arguments();

	if (trace) {
		spacing = read_trace(&string, trace, unit);
		regions[0].kind = find_region_kind(trace_kind);
		regions[0].nr_pages = string.nr_pages;
		nr_streams = 1;
		return;
	}
	if (!length || length > MAX_ACCESSES)
		errx(1, "a string has 1 to %d accesses", MAX_ACCESSES);
	string.length = length;
	generate_string(&string, streams, nr_streams, seed);
}

static __u32 warm_up_length(void)
{
	return string.length / 3;
}

/* The output is itself a trace. */
static void print_accesses(void)
{
	for (__u32 i = 0; i < string.length; i++)
		printf("%u%s\n", string.accesses[i], is_traced_write(&string, i) ? " w" : "");
}

static void dump(void)
{
	for (int s = 0; s < nr_streams; s++)
		printf("# %s: %u pages from %u\n", region_kinds[regions[s].kind],
		       regions[s].nr_pages, streams[s].first);
	print_accesses();
}

/* The first line is for traces/convert.py. */
static void convert(void)
{
	__u32 writes = 0;

	for (__u32 i = 0; i < string.length; i++)
		writes += is_traced_write(&string, i);
	printf("# %u %u %u %u %u %llu %llu\n", string.length, string.nr_pages, writes,
	       spacing.adjacent, spacing.near, spacing.gap_bits, spacing.largest);
	print_accesses();
}

static void print_references(void)
{
	struct reference_misses misses = simulate(&string, cache_pages, warm_up_length());

	printf("%u %u\n", misses.lru, misses.optimal);
}

/*
 * In a file this changes only the page's last word, which holds no stamp. The
 * kernel must read the rest first, so a miss is one page read here too.
 */
static void write_page(const struct region *region, __u32 page, __u32 turn)
{
	__u64 offset = (page + 1ULL) * getpagesize() - sizeof(turn);

	if (region->kind == REGION_ANON)
		region_write(region, page);
	else if (region->kind == REGION_MMAP)
		*(__u32 *)(region->memory + offset) = turn;
	else if (pwrite(region->fd, &turn, sizeof(turn), offset) != sizeof(turn))
		err(1, "cannot write byte %llu", offset);
}

static void allow_writes(const struct region *region)
{
	size_t size = (size_t)region->nr_pages * getpagesize();

	if (region->kind == REGION_MMAP && mprotect(region->memory, size, PROT_READ | PROT_WRITE))
		err(1, "cannot make the mapped file writable");
}

static void *perform_accesses(void *unused)
{
	__u32 i;

	while ((i = __atomic_fetch_add(&next_access, 1, __ATOMIC_RELAXED)) < end_access) {
		__u32 page = string.accesses[i];
		int s = nr_streams - 1;
		bool write;

		while (page < streams[s].first)
			s--;
		page -= streams[s].first;
		write = is_traced_write(&string, i) || (regions[s].kind == REGION_ANON &&
							scramble(seed + i) % 100 < write_percent);
		if (write)
			write_page(&regions[s], page, i);
		/* A second system call would be a second use of the page. */
		if (!write || regions[s].kind != REGION_READ)
			region_read(&regions[s], page, i);
	}
	return unused;
}

static void perform(__u32 start, __u32 end)
{
	pthread_t threads[MAX_THREADS];
	__u32 i;

	next_access = start;
	end_access = end;
	for (i = 1; i < nr_threads; i++) {
		errno = pthread_create(&threads[i], NULL, perform_accesses, NULL);
		if (errno)
			err(1, "cannot start a thread");
	}
	perform_accesses(NULL);
	for (i = 1; i < nr_threads; i++)
		pthread_join(threads[i], NULL);
}

static void run(void)
{
	int s;

	if (!dir || !cgroup)
		refuse_arguments();
	print_references();
	for (s = 0; s < nr_streams; s++) {
		regions[s].salt = scramble(seed * MAX_STREAMS + s + 1);
		region_prepare(&regions[s], dir);
	}
	/* From here on, only the regions take part in reclaim. */
	if (mlockall(MCL_CURRENT))
		err(1, "cannot lock the access string in memory");
	pause_at("prepared");

	join_cgroup(cgroup);
	for (s = 0; s < nr_streams; s++) {
		region_map(&regions[s]);
		if (string.writes)
			allow_writes(&regions[s]);
		if (read_ahead)
			region_read_ahead(&regions[s]);
	}
	perform(0, warm_up_length());
	pause_at("warm");
	perform(warm_up_length(), string.length);
	pause_at("done");
}

int main(int argc, char **argv)
{
	const char *action = argv[1];

	if (argc < 2)
		refuse_arguments();
	optind = 2;
	parse_and_build_string(argc, argv);

	if (!strcmp(action, "convert"))
		convert();
	else if (!strcmp(action, "dump"))
		dump();
	else if (!strcmp(action, "simulate"))
		print_references();
	else if (!strcmp(action, "run"))
		run();
	else
		refuse_arguments();
	if (fflush(stdout))
		err(1, "cannot write the output");
	return 0;
}
