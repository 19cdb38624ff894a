// SPDX-License-Identifier: GPL-2.0
/* A removed cgroup leaves its pages and counts to its parent, and is then freed. */
#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define SIZE	MIB(4)

struct leftovers {
	struct region *anon;
	struct region *file;
};

static struct leftovers fill_and_leave(const char *cgroup, long bytes)
{
	/* Created in the cgroup, the dirty inode would pin it until writeback. */
	struct leftovers pages = { .file = region_create(MEMORY_READ, bytes) };

	cgroup_enter(cgroup);
	pages.anon = region_used(MEMORY_ANON, bytes, 1);
	for (int i = 0; i < 3; i++)
		region_touch_all(pages.file);
	cgroup_enter(cgroup_root);
	return pages;
}

/* Parent and child may be anywhere in their sequences. */
FIXTURE_VARIANT(reparenting) {
	int parent_agings;
	int child_agings;
};

FIXTURE(reparenting) { char *cgroup; };
FIXTURE_SETUP(reparenting) { SANDBOX_SETUP(NEED_SWAP | NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(reparenting) { sandbox_teardown(); }
FIXTURE_VARIANT_ADD(reparenting, in_step) { 0, 0 };
FIXTURE_VARIANT_ADD(reparenting, parent_ahead) { 5, 0 };
FIXTURE_VARIANT_ADD(reparenting, child_ahead) { 0, 7 };

TEST_F(reparenting, parent_reclaims_the_pages)
{
	char *child = cgroup_create(self->cgroup, "child");
	struct leftovers pages = fill_and_leave(child, SIZE);

	age_times(self->cgroup, variant->parent_agings);
	age_times(child, variant->child_agings);
	ASSERT_EQ(0, cg_destroy(child));

	/* The pages move when the memcg goes offline, after rmdir() has returned. */
	while (listed_pages(self->cgroup) < PAGES(2 * SIZE) * 9 / 10)
		usleep(10 * 1000);
	EXPECT_LE(listed_pages(self->cgroup), PAGES(2 * SIZE) * 11 / 10);

	cgroup_reclaim(self->cgroup, 4 * SIZE, "");
	EXPECT_LE(region_percent_resident(pages.anon), 5);
	EXPECT_LE(region_percent_resident(pages.file), 5);

	/* Sizes that moved wrongly would now be left over. */
	region_touch_all(pages.anon);
	region_destroy(pages.anon);
	region_destroy(pages.file);
	EXPECT_LE(listed_pages(self->cgroup), PAGES(SIZE) / 10);
	EXPECT_LE(cgroup_stat(self->cgroup, "active_file"), SIZE / 10);
	EXPECT_LE(cgroup_stat(self->cgroup, "inactive_file"), SIZE / 10);
}

FIXTURE(removal) { char *cgroup; };
FIXTURE_SETUP(removal) { SANDBOX_SETUP(NEED_DISK); }
FIXTURE_TEARDOWN_PARENT(removal) { sandbox_teardown(); }

static long dying_cgroups(const char *parent)
{
	return cg_read_key_long_poll(parent, "cgroup.stat", "nr_dying_descendants ", 0, 200,
				     DEFAULT_WAIT_INTERVAL_US);
}

TEST_F(removal, parent_inherits_the_counts)
{
	char *child = cgroup_create(self->cgroup, "child");
	long evicted;

	worker_start(child, MEMORY_READ, SIZE);
	cgroup_reclaim(child, SIZE, "swappiness=0");
	evicted = full_counter(child, "evicted");
	ASSERT_GT(evicted, 0);
	ASSERT_EQ(0, cg_destroy(child));
	while (!full_counter(self->cgroup, "evicted"))
		usleep(10 * 1000);
	EXPECT_EQ(evicted, full_counter(self->cgroup, "evicted"));
}

/* Neither the pages, nor the memcg LRU, nor a walk's cursor may pin a memcg. */
TEST_F_TIMEOUT(removal, dying_cgroups_are_freed, SLOW_TEST)
{
	char *children[16];

	for (int i = 0; i < ARRAY_SIZE(children); i++) {
		children[i] = cgroup_create(self->cgroup, format("child%d", i));
		fill_and_leave(children[i], MIB(1));
		cgroup_enter(children[i]);
		age(children[i], "1 0");
		cgroup_enter(cgroup_root);
	}
	cgroup_reclaim(cgroup_root, MIB(4), "swappiness=0");
	for (int i = 0; i < ARRAY_SIZE(children); i++)
		ASSERT_EQ(0, cg_destroy(children[i]));
	EXPECT_EQ(0, dying_cgroups(self->cgroup));
}

SANDBOX_MAIN
