// SPDX-License-Identifier: GPL-2.0
/*
 * Every sector of a page starts with a stamp made of its region, page and
 * sector. That catches a lost, swapped or partly read page, and costs an
 * emulated CPU little.
 */
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "region.h"
#include "util.h"

#define SECTOR_SIZE	512
#define CHUNK_SIZE	MIB

const char *const region_kinds[] = {
	[REGION_ANON] = "anon",
	[REGION_MMAP] = "mmap",
	[REGION_READ] = "read",
};

enum region_kind find_region_kind(const char *name)
{
	for (int kind = REGION_ANON; kind <= REGION_READ; kind++) {
		if (!strcmp(name, region_kinds[kind]))
			return kind;
	}
	errx(1, "'%s' is not a kind of memory", name);
}

static __u64 page_offset(__u32 page)
{
	return (__u64)page * getpagesize();
}

static __u64 stamp(const struct region *region, __u64 offset)
{
	/* Never zero, which is what a lost page holds. */
	return (region->salt + offset) | 1;
}

static void write_stamps(const struct region *region, char *to, __u64 offset, size_t bytes)
{
	for (size_t at = 0; at < bytes; at += SECTOR_SIZE)
		*(__u64 *)(to + at) = stamp(region, offset + at);
}

static void check_stamp(const struct region *region, __u64 offset, __u64 found)
{
	if (found != stamp(region, offset))
		errx(EXIT_WRONG_DATA, "%s region, byte %llu: found %#llx, expected %#llx",
		     region_kinds[region->kind], offset, found, stamp(region, offset));
}

/* Direct I/O, so that the page cache has never seen the file. */
static void create_file(struct region *region, const char *dir)
{
	__u64 size = page_offset(region->nr_pages);
	char *chunk = map_anon(CHUNK_SIZE);

	region->fd = open(dir, O_TMPFILE | O_RDWR | O_DIRECT | O_NOATIME, 0600);
	if (region->fd < 0)
		err(1, "cannot create a file for direct I/O in %s", dir);
	/* Only a hint: one extent leaves no metadata to be read later. */
	fallocate(region->fd, 0, 0, size);

	for (__u64 offset = 0; offset < size; offset += CHUNK_SIZE) {
		ssize_t bytes = size - offset < CHUNK_SIZE ? size - offset : CHUNK_SIZE;
		ssize_t written;

		write_stamps(region, chunk, offset, bytes);
		written = write(region->fd, chunk, bytes);
		if (written < 0)
			err(1, "cannot write %llu MiB in %s", size / MIB, dir);
		if (written != bytes)
			errx(1, "no room for %llu MiB in %s", size / MIB, dir);
	}
	if (fsync(region->fd) || fcntl(region->fd, F_SETFL, O_NOATIME))
		err(1, "cannot finish a file in %s", dir);
	munmap(chunk, CHUNK_SIZE);
}

/* The part of the set-up that is not to be charged to the cgroup under test. */
void region_prepare(struct region *region, const char *dir)
{
	if (region->kind == REGION_ANON)
		region->versions = alloc_array(region->nr_pages, sizeof(*region->versions));
	else
		create_file(region, dir);
}

/* Anonymous pages are all written here, so that a miss is always a swap-in. */
void region_map(struct region *region)
{
	size_t size = page_offset(region->nr_pages);

	if (region->kind == REGION_ANON) {
		region->memory = map_anon(size);
		write_stamps(region, region->memory, 0, size);
	} else if (region->kind == REGION_MMAP) {
		region->memory = mmap(NULL, size, PROT_READ, MAP_SHARED, region->fd, 0);
		if (region->memory == MAP_FAILED)
			err(1, "cannot map a file of %zu MiB", size / MIB);
	}
}

static void read_stamp(const struct region *region, __u64 offset)
{
	__u64 found;

	if (pread(region->fd, &found, sizeof(found), offset) != sizeof(found))
		err(1, "cannot read byte %llu", offset);
	check_stamp(region, offset, found);
}

/* Reads a file from end to end: only readahead fills the cache with large folios. */
void region_read_ahead(const struct region *region)
{
	for (__u32 page = 0; region->kind != REGION_ANON && page < region->nr_pages; page++)
		read_stamp(region, page_offset(page));
}

static __u32 *version_in_page(const struct region *region, __u32 page)
{
	return (__u32 *)(region->memory + page_offset(page) + sizeof(__u64));
}

/* The page's count goes up first, so it is never behind unless a write was lost. */
void region_write(const struct region *region, __u32 page)
{
	__atomic_add_fetch(version_in_page(region, page), 1, __ATOMIC_SEQ_CST);
	__atomic_add_fetch(&region->versions[page], 1, __ATOMIC_SEQ_CST);
}

static void check_version(const struct region *region, __u32 page)
{
	__u32 expected = __atomic_load_n(&region->versions[page], __ATOMIC_ACQUIRE);
	__u32 found = __atomic_load_n(version_in_page(region, page), __ATOMIC_RELAXED);

	if (found < expected)
		errx(EXIT_WRONG_DATA, "anon region, page %u: found version %u, expected %u",
		     page, found, expected);
}

/* A system call checks one sector, which @turn picks; a mapping checks them all. */
void region_read(const struct region *region, __u32 page, __u32 turn)
{
	__u64 start = page_offset(page), end = page_offset(page + 1);

	if (region->kind == REGION_READ) {
		read_stamp(region, start + turn * SECTOR_SIZE % (end - start));
		return;
	}
	for (__u64 offset = start; offset < end; offset += SECTOR_SIZE)
		check_stamp(region, offset, *(__u64 *)(region->memory + offset));
	if (region->kind == REGION_ANON)
		check_version(region, page);
}
