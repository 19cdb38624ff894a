// SPDX-License-Identifier: GPL-2.0
/*
 * The torture's load: does seeded random things to memory of every kind, and
 * checks each page that it reads.
 *
 *   lru_gen_churner DIR SEED STEPS [EXECS]
 *
 * Any call may fail, since faults are being injected. Only wrong data is an error.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <linux/mman.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util.h"

#define AREA_BYTES	(6 * MIB)
#define HUGE_BYTES	(2 * MIB)
#define MAX_SPAN	512
#define COUNT(array)	(sizeof(array) / sizeof(*(array)))

enum kind { ANON, HUGE, SHMEM, MAPPED, READ, NR_KINDS };

struct area {
	enum kind kind;
	char *map;
	int fd;
	/* Of each page's content. Zero stands for a page of zeroes. */
	__u64 *versions;
};

struct span {
	struct area *area;
	size_t first;
	size_t count;
};

static struct area areas[NR_KINDS];
static size_t page_size;
static __u64 *buffer;
static __u64 rng;
static int make_it_fail;

static bool is_private(const struct area *area)
{
	return area->kind <= HUGE;
}

static char *address(const struct span *span)
{
	return span->area->map + span->first * page_size;
}

static size_t length(const struct span *span)
{
	return span->count * page_size;
}

static void check_page(struct area *area, size_t page)
{
	const __u64 *words = area->map ? (__u64 *)(area->map + page * page_size) : buffer;

	if (!area->map && pread(area->fd, buffer, page_size, page * page_size) <= 0)
		return;

	for (size_t i = 0; i < page_size / sizeof(*words); i += 73)
		if (words[i] != area->versions[page] * (2 * i + 1))
			errx(EXIT_WRONG_DATA, "kind %d, page %zu, word %zu: %llx is not of %llx",
			     area->kind, page, i, words[i], area->versions[page]);
}

static void write_page(struct area *area, size_t page)
{
	__u64 *words = area->map ? (__u64 *)(area->map + page * page_size) : buffer;
	__u64 version = random_next(&rng);

	for (size_t i = 0; i < page_size / sizeof(*words); i += 73)
		words[i] = version * (2 * i + 1);

	if (area->map || pwrite(area->fd, buffer, page_size, page * page_size) > 0)
		area->versions[page] = version;
}

static void check(const struct span *span)
{
	for (size_t i = 0; i < span->count; i++)
		check_page(span->area, span->first + i);
}

static void rewrite(const struct span *span)
{
	for (size_t i = 0; i < span->count; i++)
		write_page(span->area, span->first + i);
}

static void advise(const struct span *span)
{
	static const int mapped[] = {
		MADV_COLD, MADV_PAGEOUT, MADV_WILLNEED, MADV_RANDOM, MADV_SEQUENTIAL, MADV_NORMAL
	};
	static const int read[] = {
		POSIX_FADV_DONTNEED, POSIX_FADV_WILLNEED, POSIX_FADV_NOREUSE, POSIX_FADV_NORMAL
	};

	if (span->area->map)
		madvise(address(span), length(span), mapped[random_below(&rng, COUNT(mapped))]);
	else
		posix_fadvise(span->area->fd, span->first * page_size, length(span),
			      read[random_below(&rng, COUNT(read))]);
}

/* Either way, a huge page that is cut at the span's edge gets split. */
static void discard(const struct span *span)
{
	if (!is_private(span->area))
		return;

	if (random_below(&rng, 2)) {
		madvise(address(span), length(span), MADV_FREE);
		sleep_ms(random_below(&rng, 20));
		rewrite(span);
	} else if (!madvise(address(span), length(span), MADV_DONTNEED)) {
		for (size_t i = 0; i < span->count; i++)
			span->area->versions[span->first + i] = 0;
	} else {
		/* It may have failed halfway, at a locked page. */
		rewrite(span);
	}
}

static void collapse(const struct span *span)
{
	if (span->area->kind != HUGE)
		return;

	/* Advice may have left it in many VMAs. */
	madvise(span->area->map, AREA_BYTES, MADV_NORMAL);
	madvise(span->area->map, AREA_BYTES, MADV_COLLAPSE);
}

static void lock(const struct span *span)
{
	munlockall();
	if (span->area->map && random_below(&rng, 2))
		mlock(address(span), length(span));
}

static void migrate(const struct span *span)
{
	int nodes[MAX_SPAN], statuses[MAX_SPAN], node = random_below(&rng, 2);
	void *pages[MAX_SPAN];

	if (!span->area->map)
		return;

	for (size_t i = 0; i < span->count; i++) {
		pages[i] = address(span) + i * page_size;
		nodes[i] = node;
	}
	syscall(SYS_move_pages, 0, span->count, pages, nodes, statuses, MPOL_MF_MOVE);
}

/* The child breaks copy-on-write, which must not show in the parent. */
static void share(const struct span *span)
{
	pid_t child = fork();
	int status;

	if (!child) {
		check(span);
		if (is_private(span->area))
			rewrite(span);
		_exit(0);
	}

	if (child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) &&
	    WEXITSTATUS(status))
		exit(WEXITSTATUS(status));
	check(span);
}

static void allow_faults(bool allow)
{
	if (make_it_fail >= 0 && pwrite(make_it_fail, allow ? "1" : "0", 1, 0) < 0)
		err(1, "make-it-fail");
}

static void create_area(struct area *area, enum kind kind, const char *dir)
{
	area->kind = kind;
	area->versions = alloc_array(AREA_BYTES / page_size, sizeof(*area->versions));

	if (is_private(area)) {
		area->map = map_anon(AREA_BYTES + HUGE_BYTES);
		area->map += -(unsigned long)area->map % HUGE_BYTES;
		madvise(area->map, AREA_BYTES, kind == HUGE ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	} else if (kind == SHMEM) {
		area->map = map_shared(AREA_BYTES);
	} else {
		area->fd = open(dir, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
		if (area->fd < 0 || ftruncate(area->fd, AREA_BYTES))
			err(1, "cannot make a file in %s", dir);
		if (kind == MAPPED)
			area->map = mmap(NULL, AREA_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
					 area->fd, 0);
		if (area->map == MAP_FAILED)
			err(1, "cannot map a file in %s", dir);
	}
}

static void take_step(void)
{
	static void (*const actions[])(const struct span *) = {
		check, check, check, check, check, check, rewrite, rewrite, rewrite,
		advise, advise, discard, collapse, lock, migrate, share,
	};
	size_t nr_pages = AREA_BYTES / page_size;
	struct span span = { .area = &areas[random_below(&rng, NR_KINDS)] };

	/* Early pages are used more often, so that there is a working set to find. */
	span.first = random_below(&rng, random_below(&rng, nr_pages) + 1);
	span.count = random_below(&rng, MAX_SPAN) % (nr_pages - span.first) + 1;
	actions[random_below(&rng, COUNT(actions))](&span);
}

/* So that only a failed execve() can end in SIGSEGV. */
static void report_wild_access(int signal)
{
	errx(EXIT_WRONG_DATA, "segmentation fault");
}

int main(int argc, char **argv)
{
	__u64 steps, execs;

	if (argc < 4 || argc > 5)
		errx(1, "usage: lru_gen_churner DIR SEED STEPS [EXECS]");
	rng = parse_number(argv[2], "SEED");
	steps = parse_number(argv[3], "STEPS");
	execs = argv[4] ? parse_number(argv[4], "EXECS") : 0;

	signal(SIGSEGV, report_wild_access);
	page_size = getpagesize();
	buffer = alloc_array(1, page_size);
	make_it_fail = open("/proc/self/make-it-fail", O_WRONLY | O_CLOEXEC);
	for (int kind = 0; kind < NR_KINDS; kind++)
		create_area(&areas[kind], kind, argv[1]);

	allow_faults(true);
	while (steps--)
		take_step();
	allow_faults(false);

	for (int kind = 0; kind < NR_KINDS; kind++)
		check(&(struct span){ &areas[kind], 0, AREA_BYTES / page_size });
	if (!execs)
		return 0;

	if (asprintf(&argv[2], "%llu", random_next(&rng)) >= 0 &&
	    asprintf(&argv[4], "%llu", execs - 1) >= 0)
		execv("/proc/self/exe", argv);
	err(1, "cannot start again");
}
