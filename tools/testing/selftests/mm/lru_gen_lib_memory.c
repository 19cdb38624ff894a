// SPDX-License-Identifier: GPL-2.0
/*
 * Memory for the tests to age and reclaim. Every touch checks the page's
 * contents, so each test also catches lost or mixed-up data.
 */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lru_gen_lib.h"
#include "vm_util.h"

#define PAGEMAP		"/proc/self/pagemap"
#define READ_SIZE	(128 << 10)	/* as cat(1) */
/* The least that MAX_SWAPFILES can be. */
#define FEWEST_SWAP_TYPES	24

static unsigned long buffer[READ_SIZE / sizeof(long)];

static bool is_file(enum memory_kind kind)
{
	return kind == MEMORY_MAPPED || kind == MEMORY_READ;
}

unsigned int memory_needs(enum memory_kind kind)
{
	if (is_file(kind))
		return NEED_DISK;
	return kind == MEMORY_THP ? NEED_SWAP | NEED_THP : NEED_SWAP;
}

static char *map(long bytes, int prot, int fd)
{
	char *addr = mmap(NULL, bytes, prot, fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED,
			  fd, 0);

	if (addr == MAP_FAILED)
		die("mmap: %m");
	return addr;
}

static char *map_aligned(long bytes)
{
	char *addr = map(bytes + HPAGE_SIZE, PROT_READ | PROT_WRITE, -1);
	long before = -(uintptr_t)addr % HPAGE_SIZE;

	munmap(addr, before);
	munmap(addr + before + bytes, HPAGE_SIZE - before);
	return addr + before;
}

/*
 * Reclaim clears accessed bits without a TLB flush, and an access through a
 * cached entry does not set them again. A real working set overflows the TLB;
 * a test's may not. Unmapping a wide range flushes the whole address space.
 */
static void flush_tlb(void)
{
	long bytes = 1024L * getpagesize();
	char *addr = map(bytes, PROT_READ, -1);

	madvise(addr, bytes, MADV_NOHUGEPAGE);
	__atomic_load_n(addr, __ATOMIC_RELAXED);
	__atomic_load_n(addr + bytes - 1, __ATOMIC_RELAXED);
	munmap(addr, bytes);
}

/* Each node has its own generations, and its own balance of anon and file. */
int stay_on_this_node(void)
{
	unsigned int cpu, node;
	cpu_set_t cpus = { };

	if (getcpu(&cpu, &node))
		die("getcpu: %m");
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		die("sched_setaffinity: %m");
	return node;
}

/* For new workers too. A kernel without NUMA has one node, and no policy to set. */
void place_memory(int policy, const int *nodes, int count)
{
	unsigned long mask[1024 / LONG_BIT] = { };

	for (int i = 0; i < count; i++)
		mask[nodes[i] / LONG_BIT] |= 1UL << nodes[i] % LONG_BIT;
	if (memory_nodes(&nodes) > 1 && syscall(__NR_set_mempolicy, policy, mask, 1024))
		die("set_mempolicy: %m");
}

static void stamp_page(struct region *region, long page, unsigned long *words)
{
	words[0] = region->stamp + page;
	words[getpagesize() / sizeof(long) - 1] = region->stamp + page;
}

static void check_page(struct region *region, long page, const unsigned long *words)
{
	unsigned long expected = region->stamp ? region->stamp + page : 0;

	if (words[0] != expected || words[getpagesize() / sizeof(long) - 1] != expected)
		die("page %ld is corrupt: starts with %#lx, expected %#lx at both ends",
		    page, words[0], expected);
}

static unsigned long *mapped_page(struct region *region, long page)
{
	return (unsigned long *)(region->map + page * getpagesize());
}

static unsigned long new_stamp(void)
{
	return (random() ^ getpid()) << 1 | 1;
}

/* A file of holes: it fills the page cache like any other, without waiting for I/O. */
int temp_file(long bytes)
{
	int fd = open(test_dir(), O_TMPFILE | O_RDWR, 0600);

	if (fd < 0 || ftruncate(fd, bytes))
		die("creating a file in %s: %m", test_dir());
	return fd;
}

/* No page is resident yet. */
struct region *region_create(enum memory_kind kind, long bytes)
{
	struct region *region = calloc(1, sizeof(*region));

	region->kind = kind;
	region->bytes = bytes;
	region->fd = is_file(kind) ? temp_file(bytes) : -1;
	region->map = is_file(kind) ? map(bytes, PROT_READ, region->fd) : map_aligned(bytes);
	/* For a file too: khugepaged would replace its folios with ones that have no history. */
	madvise(region->map, bytes, kind == MEMORY_THP ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	return region;
}

struct region *region_used(enum memory_kind kind, long bytes, int times)
{
	struct region *region = region_create(kind, bytes);

	while (times--)
		region_touch_all(region);
	return region;
}

/* Replaces the holes with data on disk. */
void region_write_file(struct region *region)
{
	region->stamp = new_stamp();
	for (long page = 0; page < PAGES(region->bytes); page++) {
		stamp_page(region, page, buffer);
		if (pwrite(region->fd, buffer, getpagesize(), page * getpagesize()) < getpagesize())
			die("writing a file in %s: %m", test_dir());
	}
	if (fsync(region->fd))
		die("fsync: %m");
}

void region_advise(struct region *region, int advice)
{
	if (madvise(region->map, region->bytes, advice))
		die("madvise(%d): %m", advice);
}

/* With region_touch(), a miss is then one small folio. */
void region_no_readahead(struct region *region)
{
	region_advise(region, MADV_RANDOM);
	if (is_file(region->kind) && posix_fadvise(region->fd, 0, 0, POSIX_FADV_RANDOM))
		die("POSIX_FADV_RANDOM failed");
}

static void read_pages(struct region *region, long first, long count)
{
	long size = getpagesize();

	if (pread(region->fd, buffer, count * size, first * size) != count * size)
		die("reading a file in %s: %m", test_dir());
	for (long i = 0; i < count; i++)
		check_page(region, first + i, buffer + i * size / sizeof(long));
}

void region_touch(struct region *region, long page)
{
	if (region->kind == MEMORY_READ)
		read_pages(region, page, 1);
	else
		check_page(region, page, mapped_page(region, page));
}

/* The first call allocates anonymous memory. */
void region_touch_all(struct region *region)
{
	long pages = PAGES(region->bytes), step = PAGES(READ_SIZE);

	flush_tlb();
	if (region->kind == MEMORY_READ) {
		for (long page = 0; page < pages; page += step)
			read_pages(region, page, pages - page < step ? pages - page : step);
	} else if (is_file(region->kind) || region->stamp) {
		for (long page = 0; page < pages; page++)
			region_touch(region, page);
	} else {
		region->stamp = new_stamp();
		for (long page = 0; page < pages; page++)
			stamp_page(region, page, mapped_page(region, page));
	}
}

void region_touch_random(struct region *region, long count)
{
	for (long i = 0; i < count; i++) {
		if (i % 256 == 0)
			flush_tlb();
		region_touch(region, random() % PAGES(region->bytes));
	}
}

/* Maps the page, whatever the region's kind. */
unsigned long region_pfn(struct region *region, long page)
{
	int pagemap = open(PAGEMAP, O_RDONLY);
	unsigned long pfn;

	check_page(region, page, mapped_page(region, page));
	pfn = pagemap_get_pfn(pagemap, region->map + page * getpagesize());
	close(pagemap);
	return pfn;
}

/* An entry of a swap type that no device can have stands for a page that is migrating. */
static bool is_mapped(uint64_t entry)
{
	return PAGEMAP_PRESENT(entry) || (entry & PM_SWAP && entry % 32 >= FEWEST_SWAP_TYPES);
}

/*
 * Looking is not an access. Anonymous pages count only while mapped, as
 * mincore() would also count those that wait for their write to swap.
 */
int region_percent_resident(struct region *region)
{
	long pages = PAGES(region->bytes), resident = 0;

	if (is_file(region->kind)) {
		unsigned char *cached = malloc(pages);

		if (mincore(region->map, region->bytes, cached))
			die("mincore: %m");
		for (long page = 0; page < pages; page++)
			resident += cached[page] & 1;
		free(cached);
	} else {
		int pagemap = open(PAGEMAP, O_RDONLY);

		for (char *at = region->map; at < region->map + region->bytes; at += getpagesize())
			resident += is_mapped(pagemap_get_entry(pagemap, at));
		close(pagemap);
	}
	return 100 * resident / pages;
}

void region_destroy(struct region *region)
{
	munmap(region->map, region->bytes);
	if (is_file(region->kind))
		close(region->fd);
	free(region);
}

/* Reads @bytes that nobody reads again. */
void stream(long bytes)
{
	region_destroy(region_used(MEMORY_READ, bytes, 1));
}

/* A worker holds one region in a cgroup, and sleeps until it is asked to act. */

enum request_type { WRITE_FILE, TOUCH_ALL, TOUCH_RANDOM, KEEP_BUSY, LOCK_MORE, RESIDENT };

struct request {
	enum request_type type;
	long argument;
};

struct worker_setup {
	enum memory_kind kind;
	long bytes;
	int socket;
	unsigned int seed;
};

static long serve(struct region *region, struct request request)
{
	switch (request.type) {
	case WRITE_FILE:
		region_write_file(region);
		break;
	case TOUCH_ALL:
		region_touch_all(region);
		break;
	case TOUCH_RANDOM:
		region_touch_random(region, request.argument);
		break;
	case KEEP_BUSY:
		break;
	case LOCK_MORE:
		must_write("/proc/self/oom_score_adj", "1000");
		if (mlock(map(request.argument, PROT_READ | PROT_WRITE, -1), request.argument))
			die("mlock: %m");
		break;
	case RESIDENT:
		return region_percent_resident(region);
	}
	return 0;
}

static int worker_main(const char *cgroup, void *arg)
{
	struct worker_setup *setup = arg;
	struct pollfd next = { .fd = setup->socket, .events = POLLIN };
	struct region *region = region_create(setup->kind, setup->bytes);
	struct request request;

	srandom(setup->seed);
	while (recv(setup->socket, &request, sizeof(request), 0) > 0) {
		long reply = serve(region, request);

		send(setup->socket, &reply, sizeof(reply), 0);
		while (request.type == KEEP_BUSY && !poll(&next, 1, 0))
			region_touch_random(region, 64);
	}
	return 0;
}

/* Returns the reply, or -1 if the worker was killed. */
static long try_ask(struct worker *worker, enum request_type type, long argument)
{
	struct request request = { type, argument };
	long reply;
	int status;

	if (send(worker->socket, &request, sizeof(request), MSG_NOSIGNAL) > 0 &&
	    recv(worker->socket, &reply, sizeof(reply), 0) > 0)
		return reply;
	if (waitpid(worker->pid, &status, 0) < 0 || !WIFSIGNALED(status) ||
	    WTERMSIG(status) != SIGKILL)
		die("a worker failed");
	return -1;
}

static long ask(struct worker *worker, enum request_type type, long argument)
{
	long reply = try_ask(worker, type, argument);

	if (reply < 0)
		die("a worker was killed");
	return reply;
}

/* Returns when the worker has touched its region once. */
struct worker *worker_start(const char *cgroup, enum memory_kind kind, long bytes)
{
	struct worker_setup setup = { .kind = kind, .bytes = bytes, .seed = random() };
	struct worker *worker = malloc(sizeof(*worker));
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends))
		die("socketpair: %m");
	worker->socket = ends[0];
	setup.socket = ends[1];
	worker->pid = cg_run_nowait(cgroup, worker_main, &setup);
	if (worker->pid < 0)
		die("starting a worker in %s: %m", cgroup);
	close(setup.socket);
	worker_touch_all(worker);
	return worker;
}

void worker_write_file(struct worker *worker)
{
	ask(worker, WRITE_FILE, 0);
}

void worker_touch_all(struct worker *worker)
{
	ask(worker, TOUCH_ALL, 0);
}

void worker_touch_random(struct worker *worker, long count)
{
	ask(worker, TOUCH_RANDOM, count);
}

/* The worker touches random pages until the next request. */
void worker_keep_busy(struct worker *worker)
{
	ask(worker, KEEP_BUSY, 0);
}

/* Makes the worker the OOM killer's first choice. Returns whether it survived. */
bool worker_lock_more(struct worker *worker, long bytes)
{
	return try_ask(worker, LOCK_MORE, bytes) >= 0;
}

int worker_percent_resident(struct worker *worker)
{
	return ask(worker, RESIDENT, 0);
}

void worker_stop(struct worker *worker)
{
	kill(worker->pid, SIGKILL);
	waitpid(worker->pid, NULL, 0);
	close(worker->socket);
	free(worker);
}
