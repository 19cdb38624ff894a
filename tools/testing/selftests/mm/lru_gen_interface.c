// SPDX-License-Identifier: GPL-2.0
/* The multi-gen LRU's sysfs and debugfs files: what they print, accept and refuse. */
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define MAX_WRITE	MIB(1)

static int file_mode(const char *path)
{
	struct stat st;

	return stat(path, &st) ? -errno : st.st_mode & 07777;
}

FIXTURE(sysfs) { char *cgroup; };
FIXTURE_SETUP(sysfs) { SANDBOX_SETUP(0); }
FIXTURE_TEARDOWN_PARENT(sysfs) { sandbox_teardown(); }

TEST_F(sysfs, modes)
{
	EXPECT_EQ(0644, file_mode(ENABLED));
	EXPECT_EQ(0644, file_mode(MIN_TTL_MS));
}

TEST_F(sysfs, enabled_accepts)
{
	static const struct {
		const char *text;
		unsigned int bits;
	} writes[] = {
		{ "0", 0 }, { "2", 2 }, { "4", 4 }, { "6", 6 }, { "1", 1 }, { "3", 3 },
		{ "5", 5 }, { "7\n", 7 }, { "0x5", 5 }, { "013", 3 }, { "0xfffffff9", 1 },
		{ "n", 0 }, { "y", 7 }, { "N\n", 0 }, { "Y\n", 7 }, { "no", 0 }, { "yes", 7 },
	};
	unsigned int supported = supported_features();

	for (int i = 0; i < ARRAY_SIZE(writes); i++) {
		EXPECT_EQ(0, try_write(ENABLED, writes[i].text));
		EXPECT_STREQ(format("0x%04x\n", writes[i].bits & supported),
			     read_file_text(ENABLED))
			TH_LOG("after \"%s\"", writes[i].text);
	}
}

TEST_F(sysfs, min_ttl_accepts)
{
	static const char * const seconds[] = { "1000", "1000\n", "0x3e8", "01750" };

	for (int i = 0; i < ARRAY_SIZE(seconds); i++) {
		EXPECT_EQ(0, try_write(MIN_TTL_MS, seconds[i]));
		EXPECT_STREQ("1000\n", read_file_text(MIN_TTL_MS));
		EXPECT_EQ(0, try_write(MIN_TTL_MS, "0"));
		EXPECT_STREQ("0\n", read_file_text(MIN_TTL_MS));
	}
}

TEST_F(sysfs, bad_values_change_nothing)
{
	static const char * const bad[] = {
		"\n", "on", "-1", " 1", "1 2", "1.5", "10ms", "0x", "08", "4294967296",
	};

	must_write(ENABLED, "1");
	must_write(MIN_TTL_MS, "1000");
	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(-EINVAL, try_write(ENABLED, bad[i]))
			TH_LOG("for \"%s\"", bad[i]);
		EXPECT_EQ(-EINVAL, try_write(MIN_TTL_MS, bad[i]))
			TH_LOG("for \"%s\"", bad[i]);
	}
	EXPECT_STREQ("0x0001\n", read_file_text(ENABLED));
	EXPECT_STREQ("1000\n", read_file_text(MIN_TTL_MS));
}

FIXTURE(listing) { char *cgroup; };
FIXTURE_SETUP(listing) { SANDBOX_SETUP(0); }
FIXTURE_TEARDOWN_PARENT(listing) { sandbox_teardown(); }

TEST_F(listing, modes)
{
	EXPECT_EQ(0644, file_mode(LRU_GEN));
	EXPECT_EQ(0444, file_mode(LRU_GEN_FULL));
}

/* Prints each line again from its own numbers, which must give the same bytes. */
TEST_F(listing, format)
{
	const int *nodes;
	int nr_nodes = memory_nodes(&nodes), next_node = nr_nodes;
	char *text, *line;

	worker_start(self->cgroup, MEMORY_ANON, MIB(1));
	text = read_file_text(LRU_GEN);
	ASSERT_TRUE(text == strstr(text, format("memcg %llu /\n", cgroup_id(cgroup_root))));

	while ((line = strsep(&text, "\n")) && text) {
		unsigned long seq, age_ms, anon, file;
		unsigned long long id;

		if (sscanf(line, "memcg %llu", &id) == 1) {
			EXPECT_STREQ(format("memcg %llu %s", id, strchrnul(line, '/')), line);
			EXPECT_EQ(nr_nodes, next_node);
			next_node = 0;
		} else if (sscanf(line, "%lu %lu %lu %lu", &seq, &age_ms, &anon, &file) == 4) {
			EXPECT_STREQ(format(" %10lu %10lu %10lu  %10lu ", seq, age_ms, anon, file),
				     line);
		} else {
			ASSERT_LT(next_node, nr_nodes);
			EXPECT_STREQ(format(" node %5d", nodes[next_node++]), line);
		}
	}
	EXPECT_EQ(nr_nodes, next_node);
	EXPECT_STREQ("", line);
}

TEST_F(listing, follows_the_tree)
{
	char *first = cgroup_create(self->cgroup, "first");
	char *second = cgroup_create(self->cgroup, "second");
	const char * const order[] = {
		self->cgroup, first, cgroup_create(first, "a child"), second,
	};
	char *text = read_file_text(LRU_GEN);

	for (int i = 0; i < ARRAY_SIZE(order); i++) {
		text = strstr(text, format("\nmemcg %llu %s\n", cgroup_id(order[i]),
					   cgroup_path(order[i])));
		ASSERT_TRUE(!!text)
			TH_LOG("%s is missing or out of order", order[i]);
	}
}

TEST_F(listing, skips_nobody_when_a_memcg_goes_between_reads)
{
	char *gone = cgroup_create(self->cgroup, "gone");
	char *next = cgroup_create(self->cgroup, "next");
	char *gone_id = format("memcg %llu ", cgroup_id(gone));
	char *next_id = format("memcg %llu ", cgroup_id(next));
	FILE *file = fopen(LRU_GEN, "r");
	char line[PATH_MAX];

	/* Small reads, so that the kernel prepares one memcg at a time. */
	ASSERT_TRUE(!!file);
	setbuf(file, NULL);
	do {
		ASSERT_TRUE(!!fgets(line, sizeof(line), file));
	} while (!strstr(line, gone_id));

	ASSERT_EQ(0, cg_destroy(gone));
	while (strstr(read_file_text(LRU_GEN), gone_id))
		usleep(10 * 1000);

	do {
		ASSERT_TRUE(!!fgets(line, sizeof(line), file));
	} while (!strstr(line, next_id));
}

TEST_F(listing, new_memcg_has_four_empty_generations)
{
	const int *nodes;

	for (int i = 0; i < memory_nodes(&nodes); i++) {
		struct lruvec lruvec = read_lruvec(self->cgroup, nodes[i]);

		ASSERT_EQ(NR_GENS, lruvec.nr_gens);
		for (int seq = 0; seq < NR_GENS; seq++) {
			EXPECT_EQ(seq, lruvec.gens[seq].seq);
			EXPECT_EQ(0, lruvec.gens[seq].anon + lruvec.gens[seq].file);
		}
	}
}

TEST_F(listing, oldest_comes_first)
{
	struct lruvec lruvec;

	for (int i = 0; i < NR_GENS + 1; i++) {
		age_times(self->cgroup, 1);
		/* Longer than any tick, so that the birth times differ. */
		usleep(30 * 1000);
	}
	lruvec = read_lruvec(self->cgroup, first_node());
	ASSERT_EQ(NR_GENS, lruvec.nr_gens);
	for (int i = 1; i < NR_GENS; i++) {
		EXPECT_EQ(lruvec.gens[i - 1].seq + 1, lruvec.gens[i].seq);
		EXPECT_GT(lruvec.gens[i - 1].age_ms, lruvec.gens[i].age_ms);
	}
}

TEST_F(listing, full_file_has_its_rows)
{
	static const char * const rows[] = {
		"evicted", "probation", "protected", "refaulted", "admitted", "promoted",
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		EXPECT_EQ(0, full_counter(self->cgroup, rows[i]))
			TH_LOG("in %s", rows[i]);
	}
}

/* The commands go to a new, empty memcg, whose generations are 0 to 3. */
FIXTURE(commands) { char *cgroup; };
FIXTURE_SETUP(commands) { SANDBOX_SETUP(0); }
FIXTURE_TEARDOWN_PARENT(commands) { sandbox_teardown(); }

/* Writes @text, in which each @ stands for the memcg's ID and the node. */
static int command(const char *cgroup, const char *text)
{
	const char *at;

	while ((at = strchr(text, '@')))
		text = format("%.*s%llu %d%s", (int)(at - text), text, cgroup_id(cgroup),
			      first_node(), at + 1);
	return try_write(LRU_GEN, text);
}

static long generations_opened(const char *cgroup)
{
	return youngest_seq(cgroup, first_node()) - (NR_GENS - 1);
}

TEST_F(commands, aging_opens_one_generation)
{
	static const char * const options[] = {
		"", "\n", " 0", " 1", " 200", " 201", " max", " 60 0", " 60 1", " max 0", "\t1\t1 ",
	};

	for (int i = 0; i < ARRAY_SIZE(options); i++) {
		EXPECT_EQ(0, command(self->cgroup, format("+ @ %d%s", 3 + i, options[i])))
			TH_LOG("with \"%s\"", options[i]);
		ASSERT_EQ(i + 1, generations_opened(self->cgroup));
	}
}

TEST_F(commands, aging_with_a_stale_sequence_still_ages)
{
	EXPECT_EQ(0, command(self->cgroup, "+ @ 0"));
	EXPECT_EQ(1, generations_opened(self->cgroup));
}

TEST_F(commands, eviction_accepts)
{
	static const char * const good[] = {
		"- @ 0", "- @ 1\n", "- @ 1 0", "- @ 1 200", "- @ 1 201", "- @ 1 max",
		"- @ 1 60 0", "- @ 1 max 4096", "- @ 0",
	};

	for (int i = 0; i < ARRAY_SIZE(good); i++) {
		EXPECT_EQ(0, command(self->cgroup, good[i]))
			TH_LOG("for \"%s\"", good[i]);
	}
	EXPECT_EQ(0, generations_opened(self->cgroup));
}

TEST_F(commands, separators_and_blanks)
{
	EXPECT_EQ(0, command(self->cgroup, "+ @ 3,+ @ 4;+ @ 5\n+ @ 6"));
	EXPECT_EQ(4, generations_opened(self->cgroup));
	EXPECT_EQ(0, command(self->cgroup, "\n\n  + @ 7 ,, ;\t\n+ @ 8\r\n\r\n"));
	EXPECT_EQ(6, generations_opened(self->cgroup));
}

TEST_F(commands, bad_ones_change_nothing)
{
	static const char * const bad[] = {
		"\n", " ,;", "+", "+ @", "- @", "* @ 3", "+ @ x",
		/* trailing text */
		"+ @ 3 1 1 1", "+ @ 3 1 x", "+ @ 3 1 1 x", "- @ 1 1 1 1",
		/* swappiness */
		"+ @ 3 202", "+ @ 3 -1", "+ @ 3 min", "- @ 1 202", "- @ 1 high",
		/* a future generation, and the two youngest */
		"+ @ 4", "- @ 2", "- @ 3", "- @ 4",
	};

	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(-EINVAL, command(self->cgroup, bad[i]))
			TH_LOG("for \"%s\"", bad[i]);
	}
	EXPECT_EQ(0, generations_opened(self->cgroup));
}

TEST_F(commands, bad_targets)
{
	unsigned long long id = cgroup_id(self->cgroup), removed_id;
	char *child = cgroup_create(self->cgroup, "child");
	const int *nodes;
	int nr_nodes = memory_nodes(&nodes), node = nodes[0];

	EXPECT_EQ(-EINVAL, try_write(LRU_GEN, format("+ %llu %d 3", id, nodes[nr_nodes - 1] + 1)));
	EXPECT_EQ(-EINVAL, try_write(LRU_GEN, format("+ %llu %d 3", id, INT_MAX)));
	EXPECT_EQ(-EINVAL, try_write(LRU_GEN, format("+ %llu -1 3", id)));
	EXPECT_EQ(-EINVAL, try_write(LRU_GEN, format("+ 0 %d 3", node)));
	/* All 64 bits of the ID count. */
	EXPECT_EQ(-EINVAL, try_write(LRU_GEN, format("+ %llu %d 3", id + (1ULL << 40), node)));

	/* The parent must not stand in for a cgroup without a memcg of its own. */
	must_write(cg_control(self->cgroup, "cgroup.subtree_control"), "-memory");
	removed_id = cgroup_id(child);
	EXPECT_EQ(-EINVAL, try_write(LRU_GEN, format("+ %llu %d 3", removed_id, node)));
	ASSERT_EQ(0, cg_destroy(child));
	EXPECT_EQ(-EINVAL, try_write(LRU_GEN, format("+ %llu %d 3", removed_id, node)));
	EXPECT_EQ(0, generations_opened(self->cgroup));
}

TEST_F(commands, first_error_stops_the_write)
{
	EXPECT_EQ(-EINVAL, command(self->cgroup, "+ @ 3\n+ @ 4\nnonsense\n+ @ 5\n"));
	EXPECT_EQ(2, generations_opened(self->cgroup));
}

TEST_F(commands, accepted_while_disabled)
{
	must_write(ENABLED, "n");
	EXPECT_EQ(0, command(self->cgroup, "+ @ 3"));
	EXPECT_EQ(0, command(self->cgroup, "- @ 1"));
	EXPECT_EQ(1, generations_opened(self->cgroup));
}

TEST_F(commands, unreadable_buffer)
{
	char *unreadable = mmap(NULL, 64, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ASSERT_TRUE(unreadable != MAP_FAILED);
	EXPECT_EQ(-EFAULT, write_text(LRU_GEN, unreadable, 64));
}

TEST_F(commands, size_limit)
{
	char *text = format("+ %llu %d 3", cgroup_id(self->cgroup), first_node());

	EXPECT_EQ(0, try_write(LRU_GEN, format("%-*s", (int)MAX_WRITE, text)));
	EXPECT_EQ(-E2BIG, try_write(LRU_GEN, format("%-*s", (int)MAX_WRITE + 1, text)));
	EXPECT_EQ(1, generations_opened(self->cgroup));
}

SANDBOX_MAIN
