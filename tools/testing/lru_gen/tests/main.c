// SPDX-License-Identifier: GPL-2.0
/* lru_gen_tests [PATTERN] [NAME=VALUE]...: runs the tests, and prints KTAP. */
#include <err.h>
#include <fnmatch.h>
#include <gens.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test.h"

#define NR_SEEDS	3

static struct test {
	const char *name;
	void (*run)(void);
} tests[256];

static int nr_tests;
static bool failed;

void add_test(const char *name, void (*run)(void))
{
	assert(nr_tests < ARRAY_SIZE(tests));
	tests[nr_tests++] = (struct test){ name, run };
}

void expect_range(const char *where, int line, const char *what, long value, long least, long most)
{
	if (value >= least && value <= most && !getenv("VERBOSE"))
		return;

	printf("# %s:%d, seed %llu: %s is %ld", where, line, machine.seed, what, value);
	if (value < least || value > most) {
		printf(", %s %ld", value < least ? "below" : "above", value < least ? least : most);
		failed = true;
	}
	putchar('\n');
}

/* Whatever the test was about, it must leave the lists sound and kill nothing. */
static void check_machine(void)
{
	struct mem_cgroup *root = root_mem_cgroup;
	int nid;

	EXPECT_LE(machine.oom_kills, 0);
	for (struct mem_cgroup *memcg = root; memcg; memcg = cgroup_next(root, memcg)) {
		for_each_node(nid) {
			const char *fault = lru_gen_check(mem_cgroup_lruvec(memcg, NODE_DATA(nid)));

			if (fault)
				printf("# %s\n", fault);
			failed |= !!fault;
		}
	}
}

static bool passes(const struct test *test, u64 seed)
{
	pid_t child = fork();
	int status;

	if (!child) {
		machine.seed = seed;
		test->run();
		unsetenv("VERBOSE");
		check_machine();
		/* A machine is never taken apart, so there is no point in looking for leaks. */
		_exit(failed);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		err(1, "cannot run %s", test->name);
	return !status;
}

int main(int argc, char **argv)
{
	const char *pattern = "*";
	int chosen = 0, failures = 0;

	for (int i = 1; i < argc; i++) {
		if (strchr(argv[i], '='))
			tuning_set(argv[i]);
		else
			pattern = argv[i];
	}
	for (int i = 0; i < nr_tests; i++)
		if (!fnmatch(pattern, tests[i].name, 0))
			tests[chosen++] = tests[i];
	if (!chosen)
		errx(1, "no test is named %s", pattern);

	setlinebuf(stdout);
	printf("KTAP version 1\n1..%d\n", chosen);
	for (int i = 0; i < chosen; i++) {
		bool ok = true;

		for (u64 seed = 1; seed <= NR_SEEDS; seed++)
			ok &= passes(&tests[i], seed);
		printf("%sok %d %s\n", ok ? "" : "not ", i + 1, tests[i].name);
		failures += !ok;
	}
	return !!failures;
}
