// SPDX-License-Identifier: GPL-2.0
/* The commands of debugfs's lru_gen. None of them gets as far as an lruvec. */
#include <linux/ctype.h>

#include "../control.h"
#include "fixture.h"

#define OWN		LRU_GEN_OWN_SWAPPINESS
#define TEXT_SIZE	128

static int parse(const char *text, struct lru_gen_command *command)
{
	char copy[TEXT_SIZE];

	strscpy(copy, text);
	return lru_gen_parse_command(copy, command);
}

static void expect_command(struct kunit *test, const char *text, struct lru_gen_command expected)
{
	struct lru_gen_command command;

	KUNIT_ASSERT_EQ_MSG(test, parse(text, &command), 0, "%s", text);
	KUNIT_ASSERT_EQ_MSG(test, command.evict, expected.evict, "%s", text);
	KUNIT_ASSERT_EQ_MSG(test, command.cgroup_id, expected.cgroup_id, "%s", text);
	KUNIT_ASSERT_EQ_MSG(test, command.nid, expected.nid, "%s", text);
	KUNIT_ASSERT_EQ_MSG(test, command.seq, expected.seq, "%s", text);
	KUNIT_ASSERT_EQ_MSG(test, command.swappiness, expected.swappiness, "%s", text);
	KUNIT_ASSERT_EQ_MSG(test, command.amount, expected.amount, "%s", text);
}

#define COMMAND(...)	((struct lru_gen_command){ __VA_ARGS__ })

static void omitted_fields_mean_own_swappiness_and_no_limit(struct kunit *test)
{
	expect_command(test, "+ 1 2 3", COMMAND(false, 1, 2, 3, OWN, ULONG_MAX));
	expect_command(test, "- 1 2 3", COMMAND(true, 1, 2, 3, OWN, ULONG_MAX));
	expect_command(test, "- 1 2 3 0", COMMAND(true, 1, 2, 3, 0, ULONG_MAX));
	expect_command(test, "+ 1 2 3 1 0", COMMAND(false, 1, 2, 3, 1, 0));
}

static void swappiness_goes_up_to_max(struct kunit *test)
{
	expect_command(test, "- 1 0 3 200 9", COMMAND(true, 1, 0, 3, MAX_SWAPPINESS, 9));
	expect_command(test, "- 1 0 3 max 9", COMMAND(true, 1, 0, 3, SWAPPINESS_ANON_ONLY, 9));
}

static void a_cgroup_id_has_64_bits(struct kunit *test)
{
	expect_command(test, "+ 18446744073709551615 0 3",
		       COMMAND(false, U64_MAX, 0, 3, OWN, ULONG_MAX));
}

static void blanks_are_free_and_a_carriage_return_is_one(struct kunit *test)
{
	expect_command(test, "+1 2 3", COMMAND(false, 1, 2, 3, OWN, ULONG_MAX));
	expect_command(test, "-\t1   2\t 3 4 5 \r", COMMAND(true, 1, 2, 3, 4, 5));
}

static void malformed_commands_are_refused(struct kunit *test)
{
	static const char *const texts[] = {
		"", "+", "- ", "1 0 3", "* 1 0 3", "+ 1 0", "+ 1 0 3 60 1 1", "+ 1 0 3 60 1 1 1 1",
		"+ x 0 3", "+ 1 0 3x", "+ 0x1 0 3", "- -1 0 3", "- 1 -1 3", "- 1 0 -3",
		"- 1 0 3 -1", "- 1 0 3 202", "- 1 0 3 256", "- 1 0 3 ma", "- 1 0 3 maxi",
		"- 1 0 3 60 max", "- 1 0 3 60 1.5", "+ 18446744073709551616 0 3",
		"+ 1 4294967296 3", "+ 1 0 18446744073709551616", "- 1 0 3 60 18446744073709551616",
	};
	struct lru_gen_command command;

	for (int i = 0; i < ARRAY_SIZE(texts); i++)
		KUNIT_EXPECT_EQ_MSG(test, parse(texts[i], &command), -EINVAL, "%s", texts[i]);
}

static void a_write_without_a_command_to_run_is_refused(struct kunit *test)
{
	static const char *const texts[] = { "", "\n", " ;,\r\n", "junk", "+ 1 4294967295 3\n" };
	char copy[TEXT_SIZE];

	for (int i = 0; i < ARRAY_SIZE(texts); i++) {
		strscpy(copy, texts[i]);
		KUNIT_EXPECT_EQ_MSG(test, lru_gen_run_commands(copy), -EINVAL, "%s", texts[i]);
	}
}

/* Of any magnitude. */
static u64 random_number(struct rnd_state *random)
{
	u64 number;

	prandom_bytes_state(random, &number, sizeof(number));
	return number >> random_below(random, 64);
}

static struct lru_gen_command random_command(struct rnd_state *random, char *text)
{
	struct lru_gen_command command;

	command.evict = random_below(random, 2);
	command.cgroup_id = random_number(random);
	command.nid = random_number(random);
	command.seq = random_number(random);
	command.swappiness = random_below(random, MAX_SWAPPINESS + 1);
	command.amount = random_number(random);

	snprintf(text, TEXT_SIZE, "%c %llu %*u\t%lu %d %lu", command.evict ? '-' : '+',
		 command.cgroup_id, (int)random_below(random, 16), command.nid, command.seq,
		 command.swappiness, command.amount);
	return command;
}

static void random_commands_come_back_as_they_were_printed(struct kunit *test)
{
	struct rnd_state random;
	char text[TEXT_SIZE];

	prandom_seed_state(&random, 1);
	for (int i = 0; i < 500; i++)
		expect_command(test, text, random_command(&random, text));
}

/* One byte of a good command is replaced by any other. */
static void damage_is_refused_or_leaves_a_sound_command(struct kunit *test)
{
	struct lru_gen_command command;
	struct rnd_state random;
	char text[TEXT_SIZE];
	int accepted = 0;

	prandom_seed_state(&random, 2);
	for (int i = 0; i < 3000; i++) {
		u8 byte = random_below(&random, 256);
		int err;

		random_command(&random, text);
		text[random_below(&random, strlen(text))] = byte;

		err = parse(text, &command);
		if (err) {
			KUNIT_ASSERT_EQ_MSG(test, err, -EINVAL, "%s", text);
			continue;
		}

		accepted++;
		KUNIT_ASSERT_TRUE_MSG(test, isdigit(byte) || isspace(byte) || strchr("+-xX", byte),
				      "%s", text);
		KUNIT_ASSERT_GE_MSG(test, command.swappiness, OWN, "%s", text);
		KUNIT_ASSERT_LE_MSG(test, command.swappiness, SWAPPINESS_ANON_ONLY, "%s", text);
	}
	KUNIT_EXPECT_GT(test, accepted, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(omitted_fields_mean_own_swappiness_and_no_limit),
	KUNIT_CASE(swappiness_goes_up_to_max),
	KUNIT_CASE(a_cgroup_id_has_64_bits),
	KUNIT_CASE(blanks_are_free_and_a_carriage_return_is_one),
	KUNIT_CASE(malformed_commands_are_refused),
	KUNIT_CASE(a_write_without_a_command_to_run_is_refused),
	KUNIT_CASE(random_commands_come_back_as_they_were_printed),
	KUNIT_CASE(damage_is_refused_or_leaves_a_sound_command),
	{}
};

static struct kunit_suite command_suite = {
	.name = "lru_gen_command",
	.test_cases = cases,
};

kunit_test_suite(command_suite);
