// SPDX-License-Identifier: GPL-2.0
/*
 * Faults on a mapped file that does not fit in its cgroup, on a device with a
 * large readahead window. The file is made in the current directory.
 */
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "kselftest_harness.h"
#include "cgroup_util.h"

#define MEMORY_MAX	MB(32)
#define FILE_SIZE	MB(64)
#define READ_AHEAD_KB	"8192"
#define NR_RANDOM	500
#define TIMEOUT		300

struct reader {
	char cgroup[PATH_MAX];
	char *map;
	long page_size;
	long nr_pages;
};

FIXTURE(refault) {
	struct reader reader;
};

/* The readahead setting of the disk, or partition, that has the current directory. */
static bool find_read_ahead_kb(char *path, size_t size)
{
	static const char * const places[] = { "bdi", "../bdi" };
	struct stat st;

	if (stat(".", &st))
		return false;

	for (int i = 0; i < ARRAY_SIZE(places); i++) {
		snprintf(path, size, "/sys/dev/block/%u:%u/%s/read_ahead_kb",
			 major(st.st_dev), minor(st.st_dev), places[i]);
		if (!access(path, W_OK))
			return true;
	}
	return false;
}

/* A file copies the device's window when it is opened, so that is changed only briefly. */
static int open_with_large_window(const char *setting)
{
	char saved[32];
	int fd;

	if (read_text(setting, saved, sizeof(saved)) <= 0 ||
	    write_text(setting, READ_AHEAD_KB, strlen(READ_AHEAD_KB)) <= 0)
		return -1;

	fd = open(".", O_TMPFILE | O_RDWR, 0600);
	return write_text(setting, saved, strlen(saved)) > 0 ? fd : -1;
}

static void touch(struct reader *reader, long page)
{
	/* The compiler must not drop the read. */
	asm volatile("" : : "r" (reader->map[page * reader->page_size]));
}

/* Each of them is still cached, or has been reclaimed. */
static long pages_read(struct reader *reader)
{
	return cg_read_key_long(reader->cgroup, "memory.stat", "\nfile ") / reader->page_size +
	       cg_read_key_long(reader->cgroup, "memory.stat", "\npgsteal ");
}

static long pages_refaulted(struct reader *reader)
{
	return cg_read_key_long(reader->cgroup, "memory.stat", "\nworkingset_refault_file ");
}

static long major_faults(struct reader *reader)
{
	return cg_read_key_long(reader->cgroup, "memory.stat", "\npgmajfault ");
}

FIXTURE_SETUP(refault)
{
	struct reader *reader = &self->reader;
	char root[PATH_MAX / 2], setting[PATH_MAX];
	int fd;

	if (cg_find_unified_root(root, sizeof(root), NULL) ||
	    cg_write(root, "cgroup.subtree_control", "+memory"))
		SKIP(return, "needs root, and cgroup v2 with the memory controller");
	if (!find_read_ahead_kb(setting, sizeof(setting)))
		SKIP(return, "needs the current directory to be on a block device");

	fd = open_with_large_window(setting);
	ASSERT_GE(fd, 0);
	/* Holes take the same paths as data, and spare the disk. */
	ASSERT_EQ(0, ftruncate(fd, FILE_SIZE));
	reader->map = mmap(NULL, FILE_SIZE, PROT_READ, MAP_SHARED, fd, 0);
	ASSERT_NE(MAP_FAILED, reader->map);
	reader->page_size = getpagesize();
	reader->nr_pages = FILE_SIZE / reader->page_size;

	snprintf(reader->cgroup, sizeof(reader->cgroup), "%s/filemap_test_%d", root, getpid());
	ASSERT_EQ(0, cg_create(reader->cgroup));
	ASSERT_EQ(0, cg_enter_current(reader->cgroup));

	/* Leave a shadow entry for each page. memory.reclaim would drop those too. */
	for (long page = 0; page < reader->nr_pages; page++)
		touch(reader, page);
	ASSERT_EQ(0, madvise(reader->map, FILE_SIZE, MADV_PAGEOUT));
	ASSERT_EQ(0, cg_write_numeric(reader->cgroup, "memory.max", MEMORY_MAX));
}

FIXTURE_TEARDOWN_PARENT(refault)
{
	cg_destroy(self->reader.cgroup);
}

static void touch_at_random(struct reader *reader)
{
	for (int i = 0; i < NR_RANDOM; i++)
		touch(reader, random() % reader->nr_pages);
}

/* Returns the major faults of one pass over the file. */
static long scan(struct __test_metadata *_metadata, struct reader *reader, bool backward)
{
	long pages = -pages_refaulted(reader), faults = -major_faults(reader);

	for (long i = 0; i < reader->nr_pages; i++)
		touch(reader, backward ? reader->nr_pages - 1 - i : i);

	pages += pages_refaulted(reader);
	faults += major_faults(reader);
	TH_LOG("%ld pages refaulted in %ld major faults", pages, faults);
	/* Once the cgroup is full, reclaim may drop the other shadow entries. */
	EXPECT_GE(pages * reader->page_size, MEMORY_MAX / 2);
	return faults;
}

TEST_F_TIMEOUT(refault, random_faults_read_little, TIMEOUT)
{
	struct reader *reader = &self->reader;
	long pages = -pages_read(reader), faults = -major_faults(reader);

	touch_at_random(reader);
	pages += pages_read(reader);
	faults += major_faults(reader);
	TH_LOG("%ld pages read in %ld major faults", pages, faults);
	EXPECT_GE(faults, NR_RANDOM / 10);
	EXPECT_LE(pages * reader->page_size / NR_RANDOM, MB(1) / 2);
}

TEST_F_TIMEOUT(refault, a_scan_is_read_ahead, TIMEOUT)
{
	EXPECT_LE(scan(_metadata, &self->reader, false), FILE_SIZE / MB(1));
}

TEST_F_TIMEOUT(refault, a_backward_scan_is_read_around, TIMEOUT)
{
	EXPECT_LE(scan(_metadata, &self->reader, true), FILE_SIZE / MB(1));
}

/* The random faults turn read-around off, so the scan begins page by page. */
TEST_F_TIMEOUT(refault, a_scan_after_random_faults_is_read_ahead, TIMEOUT)
{
	touch_at_random(&self->reader);
	EXPECT_LE(scan(_metadata, &self->reader, false), self->reader.nr_pages / 16);
}

TEST_HARNESS_MAIN
