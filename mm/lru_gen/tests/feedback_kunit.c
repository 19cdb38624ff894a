// SPDX-License-Identifier: GPL-2.0
/* The feedback loop. Its constants are tunable, so these tests compare and do not count. */
#include "policy.h"

#define WATCH	(LRU_GEN_WATCH_STEPS * LRU_GEN_STEP)

static unsigned long respite(struct policy *policy, int type, int class)
{
	return lru_gen_respite(&policy->feedback, &policy->sizes, type, class);
}

static unsigned long file_respite(struct policy *policy)
{
	return respite(policy, LRU_GEN_FILE, LRU_GEN_PROBATION);
}

static struct policy *after_file_refaults(struct kunit *test, int percent, unsigned long distance)
{
	struct policy *policy = new_even_policy(test);

	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, percent, distance);
	return policy;
}

static void a_reused_page_is_guessed_to_return_sooner(struct kunit *test)
{
	struct policy *policy = new_even_policy(test);

	for_each_lru_gen_type(type)
		KUNIT_EXPECT_LT(test, respite(policy, type, LRU_GEN_PROTECTED),
				respite(policy, type, LRU_GEN_PROBATION));
}

static void a_longer_idle_page_is_guessed_to_return_later(struct kunit *test)
{
	for_each_lru_gen_class(class) {
		struct policy *policy = new_policy(test);

		populate(policy, LRU_GEN_ANON, class, 1, CAPACITY / 2);
		populate(policy, LRU_GEN_FILE, class, LRU_GEN_OLDEST_AGE, CAPACITY / 2);
		KUNIT_EXPECT_GT(test, respite(policy, LRU_GEN_FILE, class),
				respite(policy, LRU_GEN_ANON, class));
	}
}

static void a_few_new_file_pages_do_not_outlast_a_large_heap(struct kunit *test)
{
	struct policy *policy = new_policy(test);

	populate(policy, LRU_GEN_ANON, LRU_GEN_PROBATION, 0, CAPACITY - CAPACITY / 16);
	populate(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, CAPACITY / 16);
	KUNIT_EXPECT_GT(test, respite(policy, LRU_GEN_FILE, LRU_GEN_PROBATION),
			respite(policy, LRU_GEN_ANON, LRU_GEN_PROBATION));
}

static void silence_lengthens_the_respite(struct kunit *test)
{
	unsigned long silence = file_respite(after_file_refaults(test, 0, SOON));

	KUNIT_EXPECT_GT(test, silence, file_respite(new_even_policy(test)));
	KUNIT_EXPECT_LE(test, silence, LRU_GEN_LONGEST);
}

static void more_refaults_shorten_the_respite(struct kunit *test)
{
	unsigned long none = file_respite(after_file_refaults(test, 0, SOON));
	unsigned long some = file_respite(after_file_refaults(test, 10, SOON));
	unsigned long most = file_respite(after_file_refaults(test, 90, SOON));

	KUNIT_EXPECT_LT(test, some, none);
	KUNIT_EXPECT_LT(test, most, some);
}

static void refaults_count_against_their_own_list_only(struct kunit *test)
{
	struct policy *fresh = new_even_policy(test);

	for (int kind = 0; kind < LRU_GEN_NR_TYPES * LRU_GEN_NR_CLASSES; kind++) {
		int its_type = kind / LRU_GEN_NR_CLASSES, its_class = kind % LRU_GEN_NR_CLASSES;
		struct policy *policy = new_even_policy(test);

		evict_and_refault(policy, its_type, its_class, 90, SOON);
		for_each_lru_gen_type(type)
			for_each_lru_gen_class(class)
				KUNIT_EXPECT_EQ(test, respite(policy, type, class) !=
						respite(fresh, type, class),
						type == its_type && class == its_class);
	}
}

/* A longer probation would not have kept a loop's pages either. */
static void a_refault_after_the_watch_counts_as_silence(struct kunit *test)
{
	unsigned long silence = file_respite(after_file_refaults(test, 0, SOON));

	KUNIT_EXPECT_EQ(test, file_respite(after_file_refaults(test, 100, WATCH)), silence);
	KUNIT_EXPECT_LT(test, file_respite(after_file_refaults(test, 100, WATCH - 1)), silence);
}

static void a_list_that_is_left_alone_falls_back_on_the_guess(struct kunit *test)
{
	struct policy *policy = after_file_refaults(test, 90, SOON);
	unsigned long guess = file_respite(new_even_policy(test));

	KUNIT_EXPECT_NE(test, file_respite(policy), guess);
	for (int turnover = 0; turnover < 200; turnover++)
		pass_time(policy, LRU_GEN_TURNOVER);
	KUNIT_EXPECT_EQ(test, file_respite(policy), guess);
}

static void evicted_pages_are_watched_for_a_while(struct kunit *test)
{
	struct policy *policy = after_file_refaults(test, 0, SOON);
	struct lru_gen_feedback *feedback = &policy->feedback;

	pass_time(policy, WATCH);
	KUNIT_EXPECT_GT(test, feedback->outcomes[LRU_GEN_FILE][LRU_GEN_PROBATION].watched, 0);
	KUNIT_EXPECT_EQ(test, feedback->outcomes[LRU_GEN_ANON][LRU_GEN_PROBATION].watched, 0);
	pass_time(policy, 8 * WATCH);
	KUNIT_EXPECT_EQ(test, feedback->outcomes[LRU_GEN_FILE][LRU_GEN_PROBATION].watched, 0);
}

static void a_new_phase_outweighs_the_last(struct kunit *test)
{
	struct policy *policy = after_file_refaults(test, 90, SOON);

	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, SOON);
	KUNIT_EXPECT_GT(test, file_respite(policy),
			file_respite(after_file_refaults(test, 10, SOON)));
}

/* Else a stream, whose pages never return, could displace protected pages. */
static void silence_counts_for_more_on_probation(struct kunit *test)
{
	struct policy *policy = new_even_policy(test);

	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROTECTED, 0, SOON);
	KUNIT_EXPECT_LE(test, 2 * respite(policy, LRU_GEN_FILE, LRU_GEN_PROTECTED),
			file_respite(after_file_refaults(test, 0, SOON)));
}

static void the_wrap_of_the_clock_changes_no_estimate(struct kunit *test)
{
	struct policy *policy = new_even_policy(test), *wrapping = new_even_policy(test);

	wrapping->now = -(15 * LRU_GEN_TURNOVER);
	lru_gen_init_feedback(&wrapping->feedback, wrapping->now);
	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 10, SOON);
	evict_and_refault(wrapping, LRU_GEN_FILE, LRU_GEN_PROBATION, 10, SOON);

	KUNIT_EXPECT_EQ(test, wrapping->now, LRU_GEN_TURNOVER);
	KUNIT_EXPECT_EQ(test, file_respite(wrapping), file_respite(policy));
}

/* An lruvec that is seldom reviewed must not look dearer or cheaper for that. */
static void one_long_update_is_as_good_as_many_short_ones(struct kunit *test)
{
	struct policy *seldom = after_file_refaults(test, 50, SOON);
	struct policy *often = after_file_refaults(test, 50, SOON);

	pass_time(seldom, 100 * (LRU_GEN_TURNOVER / 77));
	for (int i = 0; i < 100; i++)
		pass_time(often, LRU_GEN_TURNOVER / 77);
	KUNIT_EXPECT_EQ(test, file_respite(seldom), file_respite(often));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_reused_page_is_guessed_to_return_sooner),
	KUNIT_CASE(a_longer_idle_page_is_guessed_to_return_later),
	KUNIT_CASE(a_few_new_file_pages_do_not_outlast_a_large_heap),
	KUNIT_CASE(silence_lengthens_the_respite),
	KUNIT_CASE(more_refaults_shorten_the_respite),
	KUNIT_CASE(refaults_count_against_their_own_list_only),
	KUNIT_CASE(a_refault_after_the_watch_counts_as_silence),
	KUNIT_CASE(a_list_that_is_left_alone_falls_back_on_the_guess),
	KUNIT_CASE(evicted_pages_are_watched_for_a_while),
	KUNIT_CASE(a_new_phase_outweighs_the_last),
	KUNIT_CASE(silence_counts_for_more_on_probation),
	KUNIT_CASE(the_wrap_of_the_clock_changes_no_estimate),
	KUNIT_CASE(one_long_update_is_as_good_as_many_short_ones),
	{}
};

static struct kunit_suite feedback_suite = {
	.name = "lru_gen_feedback",
	.test_cases = cases,
};

kunit_test_suite(feedback_suite);
