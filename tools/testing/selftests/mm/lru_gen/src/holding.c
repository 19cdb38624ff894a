// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "holding.h"
#include "util.h"

#define CHUNK_SIZE	(128 * 1024)	/* as cat(1) */

static const char *const kinds[] = {
	[HOLDING_HEAP] = "heap",
	[HOLDING_TEXT] = "text",
	[HOLDING_FILE] = "file",
	[HOLDING_HOLES] = "holes",
	[HOLDING_LOG] = "log",
	[HOLDING_NAMES] = "names",
};

static char buffer[CHUNK_SIZE];

static __u64 bytes(__u32 pages)
{
	return (__u64)pages * getpagesize();
}

__u32 items_per_chunk(void)
{
	return CHUNK_SIZE / getpagesize() ?: 1;
}

static enum holding_kind find_kind(const char *name)
{
	for (int kind = HOLDING_HEAP; kind <= HOLDING_NAMES; kind++) {
		if (!strcmp(name, kinds[kind]))
			return kind;
	}
	errx(1, "'%s' is not a kind of holding", name);
}

static const char *name_of(__u32 item)
{
	static char name[32];

	snprintf(name, sizeof(name), "name-%u", item);
	return name;
}

/* The part of the set-up that is not to be charged to the tenant's cgroup. */
void holding_prepare(struct holding *holding, const char *kind, __u32 nr_items, const char *dir)
{
	struct region *region = &holding->region;

	holding->kind = find_kind(kind);
	holding->nr_items = nr_items;
	holding->dir = open(dir, O_PATH);
	if (holding->dir < 0)
		err(1, "%s", dir);
	region->nr_pages = nr_items;
	region->kind = holding->kind == HOLDING_HEAP ? REGION_ANON : REGION_MMAP;

	switch (holding->kind) {
	case HOLDING_HOLES:
	case HOLDING_LOG:
		region->fd = open(dir, O_TMPFILE | O_RDWR | O_NOATIME, 0600);
		if (region->fd < 0 ||
		    (holding->kind == HOLDING_HOLES && ftruncate(region->fd, bytes(nr_items))))
			err(1, "cannot create a file in %s", dir);
		break;
	case HOLDING_NAMES:
		for (__u32 item = 0; item < nr_items; item++) {
			if (mknodat(holding->dir, name_of(item), S_IFREG | 0600, 0))
				err(1, "cannot create %u files in %s", nr_items, dir);
		}
		break;
	default:
		region_prepare(region, dir);
	}
}

/* Fills a heap. A file that is read or written is mapped only for mincore(). */
void holding_map(struct holding *holding)
{
	if (holding->kind != HOLDING_NAMES)
		region_map(&holding->region);
	if (holding->kind == HOLDING_TEXT &&
	    mprotect(holding->region.memory, bytes(holding->nr_items), PROT_READ | PROT_EXEC))
		err(1, "cannot map a file for execution");
}

static void transfer(const struct holding *holding, __u32 first, __u32 count)
{
	__u64 end = bytes(first + count);
	int fd = holding->region.fd;

	for (__u64 offset = bytes(first); offset < end; offset += CHUNK_SIZE) {
		ssize_t size = end - offset < CHUNK_SIZE ? end - offset : CHUNK_SIZE;
		ssize_t done = holding->kind == HOLDING_LOG ? pwrite(fd, buffer, size, offset) :
							      pread(fd, buffer, size, offset);

		if (done != size)
			err(1, "cannot read or write %zd bytes at %llu", size, offset);
	}
}

void holding_use(const struct holding *holding, __u32 first, __u32 count)
{
	struct stat status;

	switch (holding->kind) {
	case HOLDING_HEAP:
	case HOLDING_TEXT:
		for (__u32 page = first; page < first + count; page++)
			region_read(&holding->region, page, 0);
		break;
	case HOLDING_NAMES:
		for (__u32 item = first; item < first + count; item++) {
			if (fstatat(holding->dir, name_of(item), &status, 0))
				err(1, "%s", name_of(item));
		}
		break;
	default:
		transfer(holding, first, count);
	}
}

/* Unlike mincore(), this is a use of what it finds. */
static bool name_is_cached(int dir, const char *name)
{
	struct open_how how = { .flags = O_PATH, .resolve = RESOLVE_CACHED };
	int fd = syscall(SYS_openat2, dir, name, &how, sizeof(how));

	if (fd >= 0)
		close(fd);
	else if (errno != EAGAIN)
		err(1, "openat2: %s", name);
	return fd >= 0;
}

__u32 holding_absent(const struct holding *holding, __u32 first, __u32 count)
{
	unsigned char *cached = (unsigned char *)buffer;
	__u32 absent = 0, end = first + count;

	if (holding->kind == HOLDING_NAMES) {
		for (; first < end; first++)
			absent += !name_is_cached(holding->dir, name_of(first));
		return absent;
	}
	for (; first < end; first += count) {
		count = end - first < sizeof(buffer) ? end - first : sizeof(buffer);
		if (mincore(holding->region.memory + bytes(first), bytes(count), cached))
			err(1, "mincore");
		for (__u32 page = 0; page < count; page++)
			absent += !(cached[page] & 1);
	}
	return absent;
}
