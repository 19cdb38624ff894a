// SPDX-License-Identifier: GPL-2.0
/*
 * A damaged command or value takes effect whole or not at all.
 *
 * $LRU_GEN_TEST_SEED chooses other damage.
 */
#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define ROUNDS	400

FIXTURE(fuzz) { char *cgroup; };

FIXTURE_SETUP(fuzz)
{
	SANDBOX_SETUP(0);
	srandom(atoi(getenv("LRU_GEN_TEST_SEED") ?: "1"));
}

FIXTURE_TEARDOWN_PARENT(fuzz) { sandbox_teardown(); }

/* Replaces a few stretches of @text. It adds no separator, so one command stays one. */
static const char *damage(const char *text)
{
	static const char * const pieces[] = {
		"", " ", "\t", "\r", "+", "-", "0", "1", "9", "0x", "x", "max", "y", "%n", "\xff",
		"201", "4294967295", "4294967296", "18446744073709551615", "18446744073709551616",
	};

	for (int edits = 1 + random() % 2; edits; edits--) {
		int length = strlen(text), start = random() % (length + 1);
		int end = start + (start < length && random() % 2);

		text = format("%.*s%s%s", start, text, pieces[random() % ARRAY_SIZE(pieces)],
			      text + end);
	}
	return *text ? text : " ";
}

/* Of all memcgs and nodes, since damage can turn an ID into another. */
static unsigned long generations_opened(void)
{
	char *text = read_file_text(LRU_GEN), *rest = text;
	unsigned long sum = 0;
	struct lruvec lruvec;

	while (next_lruvec(&rest, &lruvec))
		sum += lruvec.gens[0].seq;
	free(text);
	return sum;
}

TEST_F_TIMEOUT(fuzz, commands, SLOW_TEST)
{
	static const char * const options[] = { "", " 60", " max", " 0 0", " 200 1" };
	unsigned long opened = generations_opened();
	int accepted = 0;

	for (int round = 0; round < ROUNDS; round++) {
		const char *text = damage(format("%c %llu %d 1%s", "+-"[random() % 2],
						 cgroup_id(self->cgroup), first_node(),
						 options[random() % ARRAY_SIZE(options)]));
		int err = try_write(LRU_GEN, text);

		accepted += !err;
		opened += !err && text[strspn(text, " \t\r")] == '+';
		ASSERT_TRUE(!err || err == -EINVAL)
			TH_LOG("\"%s\" gave %d", text, err);
		ASSERT_EQ(opened, generations_opened())
			TH_LOG("after \"%s\" gave %d", text, err);
	}
	EXPECT_GT(accepted, ROUNDS / 20);
	EXPECT_LT(accepted, ROUNDS - ROUNDS / 20);
}

static void fuzz_knob(struct __test_metadata *_metadata, const char *path, const char *valid)
{
	int refused = 0;

	for (int round = 0; round < ROUNDS / 4; round++) {
		const char *before = read_file_text(path), *text = damage(valid);
		int err = try_write(path, text);

		if (!err)
			continue;

		refused++;
		ASSERT_EQ(-EINVAL, err)
			TH_LOG("for \"%s\"", text);
		ASSERT_STREQ(before, read_file_text(path))
			TH_LOG("after \"%s\"", text);
	}
	EXPECT_GT(refused, 0);
	EXPECT_LT(refused, ROUNDS / 4);
}

TEST_F_TIMEOUT(fuzz, enabled, SLOW_TEST)
{
	fuzz_knob(_metadata, ENABLED, "0x0007");
}

TEST_F_TIMEOUT(fuzz, min_ttl_ms, SLOW_TEST)
{
	fuzz_knob(_metadata, MIN_TTL_MS, "1000");
}

SANDBOX_MAIN
