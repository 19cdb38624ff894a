// SPDX-License-Identifier: GPL-2.0
/* Programs that use the interface keep working: these are their strings and assumptions. */
#include <libgen.h>

#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#include "../kvm/include/lru_gen_util.h"

#define SIZE	MIB(4)

/* KVM's parser reports through this. Its own version would bring in KVM's whole library. */
void test_assert(bool exp, const char *exp_str, const char *file, unsigned int line,
		 const char *fmt, ...)
{
	if (!exp)
		die("%s:%u: %s", file, line, exp_str);
}

FIXTURE(tuners) { char *cgroup; };
FIXTURE_SETUP(tuners) { SANDBOX_SETUP(0); }
FIXTURE_TEARDOWN_PARENT(tuners) { sandbox_teardown(); }

static void expect_enabled_after(struct __test_metadata *_metadata, const char *text,
				 unsigned int bits)
{
	EXPECT_EQ(0, try_write(ENABLED, text));
	EXPECT_STREQ(format("0x%04x\n", bits & supported_features()), read_file_text(ENABLED))
		TH_LOG("after \"%s\"", text);
}

TEST_F(tuners, systemd_tmpfiles)
{
	must_write(ENABLED, "n");
	expect_enabled_after(_metadata, "y", 7);
	must_write(ENABLED, "n");
	expect_enabled_after(_metadata, "0x0007", 7);
	EXPECT_EQ(0, try_write(MIN_TTL_MS, "1000"));
	EXPECT_STREQ("1000\n", read_file_text(MIN_TTL_MS));
}

TEST_F(tuners, android_init)
{
	static const unsigned int values[] = { 0, 1, 3, 5, 7 };

	for (int i = 0; i < ARRAY_SIZE(values); i++)
		expect_enabled_after(_metadata, format("%u", values[i]), values[i]);
}

TEST_F(tuners, shell_scripts)
{
	expect_enabled_after(_metadata, "0\n", 0);
	expect_enabled_after(_metadata, "1\n", 1);
	expect_enabled_after(_metadata, "7\n", 7);
	expect_enabled_after(_metadata, "0x0003", 3);
	expect_enabled_after(_metadata, "0x0007\n", 7);
}

/* A cgroup with an idle file and idle anonymous memory. */
FIXTURE(agents) {
	char *cgroup;
	struct region *anon;
	struct region *file;
};

FIXTURE_SETUP(agents)
{
	SANDBOX_SETUP(NEED_WALKS | NEED_SWAP | NEED_DISK);
	cgroup_enter(self->cgroup);
	self->anon = region_used(MEMORY_ANON, SIZE, 1);
	self->file = region_used(MEMORY_READ, SIZE, 1);
}

FIXTURE_TEARDOWN_PARENT(agents) { sandbox_teardown(); }

/* Sends "VERB ID NODE SEQ" and then @tail to each node, a write for each. */
static void send_command(int fd, const char *cgroup, char verb, int depth, const char *tail)
{
	const int *nodes;

	for (int i = 0; i < memory_nodes(&nodes); i++) {
		char *text = format("%c %llu %d %lu%s", verb, cgroup_id(cgroup), nodes[i],
				    youngest_seq(cgroup, nodes[i]) - depth, tail);

		if (write(fd, text, strlen(text)) != strlen(text))
			die("writing \"%s\": %m", text);
	}
}

static int count_words(const char *line)
{
	char *rest = strdup(line), *word;
	int words = 0;

	while ((word = strsep(&rest, " ")))
		words += !!*word;
	return words;
}

/* The agents split lines into words, and give up on a line or a count that is new to them. */
static void expect_plain_listing(struct __test_metadata *_metadata, const char *cgroup)
{
	char *text = memcg_section(LRU_GEN, cgroup) + 1, *line;
	const int *nodes;
	int lines = 0;

	while ((line = strsep(&text, "\n"))) {
		bool node_line = lines++ % (1 + NR_GENS) == 0;

		ASSERT_EQ(node_line, !strncmp(line, " node ", 6))
			TH_LOG("a node lacks one of its four generations");
		EXPECT_EQ(node_line ? 2 : 4, count_words(line));
	}
	EXPECT_EQ(memory_nodes(&nodes) * (1 + NR_GENS), lines);
}

/* Opens the file for reading and writing, and ends no command with a newline. */
TEST_F(agents, kata_mem_agent)
{
	static const char * const agings[] = { " 0 0", " 0 1", " 1 0", " 1 1", " 1 1", " 1 1" };
	int fd = open(LRU_GEN, O_RDWR);

	ASSERT_GE(fd, 0);
	for (int i = 0; i < ARRAY_SIZE(agings); i++)
		send_command(fd, self->cgroup, '+', 0, agings[i]);
	expect_plain_listing(_metadata, self->cgroup);

	send_command(fd, self->cgroup, '-', 2, format(" 60 %ld", PAGES(4 * SIZE)));
	EXPECT_LE(region_percent_resident(self->anon), 5);
	EXPECT_LE(region_percent_resident(self->file), 5);
	expect_plain_listing(_metadata, self->cgroup);
}

/* Ages four times in a row, and reclaims only when it sees four generations. */
TEST_F(agents, age_reclaim)
{
	int fd = open(LRU_GEN, O_WRONLY);

	for (int i = 0; i < 4; i++)
		send_command(fd, self->cgroup, '+', 0, " 1 1\n");
	expect_plain_listing(_metadata, self->cgroup);

	send_command(fd, self->cgroup, '-', 3, "\n");
	EXPECT_LE(region_percent_resident(self->anon), 5);
	EXPECT_LE(region_percent_resident(self->file), 5);
}

/* Counts on a swappiness of 0 to drop only page cache. */
TEST_F(agents, orbstack)
{
	age_times(self->cgroup, NR_GENS - 1);
	expect_plain_listing(_metadata, self->cgroup);

	send_command(open(LRU_GEN, O_WRONLY), self->cgroup, '-', 2, " 0\n");
	EXPECT_EQ(100, region_percent_resident(self->anon));
	EXPECT_LE(region_percent_resident(self->file), 5);
}

/* KVM's own parser, and what access_tracking_perf_test expects of aging. */
TEST_F(agents, kvm_selftests)
{
	const char *name = cgroup_path(self->cgroup) + 1;
	struct memcg_stats stats;
	int previous = -1;

	SKIP_IF(sizeof(stats.memcg_id) < sizeof(long long), "needs 64 bits, as KVM's tests do");
	region_destroy(self->file);
	ASSERT_TRUE(lru_gen_usable());
	lru_gen_do_aging(&stats, name);
	EXPECT_EQ(cgroup_id(self->cgroup), stats.memcg_id);
	EXPECT_GE(lru_gen_sum_memcg_stats(&stats), PAGES(SIZE) * 9 / 10);

	for (int i = 0; i < NR_GENS + 1; i++) {
		int found;

		region_touch_all(self->anon);
		lru_gen_do_aging(&stats, name);
		found = lru_gen_find_generation(&stats, PAGES(SIZE) * 9 / 10);
		EXPECT_GT(found, previous);
		previous = found;
	}

	/* Untouched, the pages stay where they are. */
	lru_gen_do_aging(&stats, name);
	EXPECT_EQ(previous, lru_gen_find_generation(&stats, PAGES(SIZE) * 9 / 10));
}

/* The build puts a copy of the tool beside this program. */
static char *run_tool(const char *cgroup, const char *options)
{
	char *folder = dirname(realpath("/proc/self/exe", NULL)), *output = NULL;
	FILE *tool = popen(format("python3 -S '%s/working_set.py' --cgroup '%s' %s", folder,
				  cgroup_path(cgroup), options), "r");
	size_t size;

	if (!tool || getdelim(&output, &size, '\0', tool) < 0 || pclose(tool))
		die("working_set.py %s failed", options);
	return output;
}

TEST_F_TIMEOUT(agents, working_set_tool, SLOW_TEST)
{
	struct worker *busy;
	char *json;

	SKIP_IF(system("command -v python3 >/dev/null"), "needs python3");
	busy = worker_start(self->cgroup, MEMORY_ANON, SIZE);
	age_times(self->cgroup, 2);
	cgroup_enter(cgroup_root);
	worker_touch_all(busy);

	run_tool(self->cgroup, "--reclaim 1h");
	EXPECT_EQ(100, region_percent_resident(self->file));

	usleep(200 * 1000);
	worker_touch_all(busy);
	json = run_tool(self->cgroup, "--reclaim 100ms --json");
	EXPECT_TRUE(!!strstr(json, format("\"id\": %llu,", cgroup_id(self->cgroup))));
	EXPECT_LE(region_percent_resident(self->anon), 5);
	EXPECT_LE(region_percent_resident(self->file), 5);
	EXPECT_GE(worker_percent_resident(busy), 95);
}

SANDBOX_MAIN
