// SPDX-License-Identifier: GPL-2.0
/* What needs no cgroup, and so also runs with cgroup v1 or without the memory controller. */
#include <sys/param.h>

#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define SIZE	MIB(8)

FIXTURE_VARIANT(global) { enum memory_kind kind; };
FIXTURE(global) { struct region *used; };
FIXTURE_VARIANT_ADD(global, anon) { MEMORY_ANON };
FIXTURE_VARIANT_ADD(global, mapped) { MEMORY_MAPPED };
FIXTURE_VARIANT_ADD(global, read) { MEMORY_READ };

FIXTURE_SETUP(global)
{
	sandbox_setup();
	REQUIRE(NEED_MACHINE | NEED_DISK | memory_needs(variant->kind));
	empty_caches();
	self->used = region_used(variant->kind, SIZE, 2);
}

FIXTURE_TEARDOWN_PARENT(global) { sandbox_teardown(); }

/* Sends @command to every lruvec, for its generation at @depth. */
static void command_all(char command, int depth)
{
	char *text = read_file_text(LRU_GEN);
	struct lruvec lruvec;

	/* A dying memcg is listed, but takes no command. */
	while (next_lruvec(&text, &lruvec))
		try_write(LRU_GEN, format("%c %llu %d %lu 100", command, lruvec.memcg, lruvec.node,
					  lruvec.gens[NR_GENS - 1 - depth].seq));
}

static long all_lru_pages(void)
{
	must_write("/proc/sys/vm/stat_refresh", "1");
	return PAGES((read_key("/proc/meminfo", "Active:") +
		      read_key("/proc/meminfo", "Inactive:")) << 10);
}

TEST_F_TIMEOUT(global, a_stream_leaves_memory_that_is_in_use, SLOW_TEST)
{
	long part = machine_bytes() / MIB(8) * MIB(1);
	struct region *first = region_used(MEMORY_READ, part, 1);
	int percent_lost = 0, lost, worst = 0;

	for (int i = 0; i < 12; i++) {
		region_touch_all(self->used);
		region_used(MEMORY_READ, part, 1);
		lost = 100 - region_percent_resident(self->used);
		percent_lost += lost;
		worst = MAX(worst, lost);
	}
	/* If the heaps of earlier tests never came back, a new one is swapped out once. */
	if (variant->kind == MEMORY_ANON)
		percent_lost -= worst;
	/* In all. What earlier tests taught this lruvec can cost a few batches at first. */
	EXPECT_LE(percent_lost, 30);
	EXPECT_LT(region_percent_resident(first), 100);
}

TEST_F_TIMEOUT(global, debugfs_evicts_only_idle_memory, SLOW_TEST)
{
	struct region *idle = region_used(variant->kind, SIZE, 2);

	REQUIRE(NEED_WALKS);
	command_all('+', 0);
	command_all('+', 0);
	region_touch_all(self->used);
	command_all('+', 0);
	command_all('-', 2);
	EXPECT_GE(region_percent_resident(self->used), 95);
	EXPECT_LE(region_percent_resident(idle), 10);
	/* This checks the data. */
	region_touch_all(idle);
}

TEST_F_TIMEOUT(global, a_switch_moves_every_page, SLOW_TEST)
{
	must_write(ENABLED, "n");
	EXPECT_EQ(0, listed_pages(NULL));
	region_touch_all(self->used);
	must_write(ENABLED, "y");
	EXPECT_GE(listed_pages(NULL), PAGES(SIZE));
	EXPECT_TRUE(values_close_report(listed_pages(NULL), all_lru_pages(), 3));
}

SANDBOX_MAIN_WITHOUT_CGROUPS
