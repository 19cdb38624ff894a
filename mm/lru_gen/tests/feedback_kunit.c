// SPDX-License-Identifier: GPL-2.0
/* The feedback loop. Its constants are tunable, so these tests compare and do not count. */
#include "policy.h"

#define SOON		1
#define MUCH_LATER	(1000 * CAPACITY)

static u64 respite(struct policy *policy, int type, int class)
{
	return lru_gen_respite(&policy->lru_gen.feedback, &policy->census, type, class);
}

static u64 file_respite(struct policy *policy)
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
	for (int class = 0; class < LRU_GEN_NR_CLASSES; class++) {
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
	KUNIT_EXPECT_GT(test, file_respite(after_file_refaults(test, 0, SOON)),
			file_respite(new_even_policy(test)));
}

static void more_refaults_shorten_the_respite(struct kunit *test)
{
	u64 none = file_respite(after_file_refaults(test, 0, SOON));
	u64 some = file_respite(after_file_refaults(test, 10, SOON));
	u64 most = file_respite(after_file_refaults(test, 90, SOON));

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
			for (int class = 0; class < LRU_GEN_NR_CLASSES; class++)
				KUNIT_EXPECT_EQ(test, respite(policy, type, class) !=
						respite(fresh, type, class),
						type == its_type && class == its_class);
	}
}

/* A longer probation would not have kept a loop's pages either. */
static void a_refault_after_a_whole_turnover_counts_as_silence(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, file_respite(after_file_refaults(test, 100, 2 * CAPACITY)),
			file_respite(after_file_refaults(test, 0, SOON)));
}

static void a_list_that_is_left_alone_falls_back_on_the_guess(struct kunit *test)
{
	struct policy *policy = after_file_refaults(test, 90, SOON);
	u64 guess = file_respite(new_even_policy(test));

	KUNIT_EXPECT_NE(test, file_respite(policy), guess);
	for (int turnover = 0; turnover < 200; turnover++)
		pass_time(policy, CAPACITY);
	KUNIT_EXPECT_EQ(test, file_respite(policy), guess);
}

static void evictions_of_a_type_are_recent_for_a_while(struct kunit *test)
{
	struct policy *policy = after_file_refaults(test, 0, SOON);
	struct lru_gen_feedback *feedback = &policy->lru_gen.feedback;

	pass_time(policy, CAPACITY / 2);
	KUNIT_EXPECT_TRUE(test, lru_gen_evicted_lately(feedback, LRU_GEN_FILE));
	KUNIT_EXPECT_FALSE(test, lru_gen_evicted_lately(feedback, LRU_GEN_ANON));
	pass_time(policy, 4 * CAPACITY);
	KUNIT_EXPECT_FALSE(test, lru_gen_evicted_lately(feedback, LRU_GEN_FILE));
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
	KUNIT_EXPECT_LT(test, 2 * respite(policy, LRU_GEN_FILE, LRU_GEN_PROTECTED),
			file_respite(after_file_refaults(test, 0, SOON)));
}

static void the_wrap_of_the_clock_changes_no_estimate(struct kunit *test)
{
	struct policy *policy = new_even_policy(test), *wrapping = new_even_policy(test);

	wrapping->lru_gen.gens.clock = -(15 * CAPACITY);
	wrapping->lru_gen.feedback.decayed_at = wrapping->lru_gen.gens.clock;
	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 10, SOON);
	evict_and_refault(wrapping, LRU_GEN_FILE, LRU_GEN_PROBATION, 10, SOON);

	KUNIT_EXPECT_EQ(test, wrapping->lru_gen.gens.clock, CAPACITY);
	KUNIT_EXPECT_EQ(test, file_respite(wrapping), file_respite(policy));
}

static void only_a_recent_refault_shows_that_the_lruvec_is_busy(struct kunit *test)
{
	struct policy *policy = new_even_policy(test);
	struct lru_gen_feedback *feedback = &policy->lru_gen.feedback;
	struct lru_gen_ghost ghost = { .distance = MUCH_LATER, .used = true };
	unsigned long start = jiffies;

	feedback->busy_at = start - HZ;
	lru_gen_judge_refault(feedback, LRU_GEN_FILE, 1, &ghost);
	KUNIT_EXPECT_EQ(test, feedback->busy_at, start - HZ);

	ghost.distance = SOON;
	lru_gen_judge_refault(feedback, LRU_GEN_FILE, 1, &ghost);
	KUNIT_EXPECT_TRUE(test, time_after_eq(feedback->busy_at, start));

	/* So long ago that it seems to lie ahead. */
	feedback->busy_at = start + LONG_MAX / 2;
	lru_gen_judge_refault(feedback, LRU_GEN_FILE, 1, &ghost);
	KUNIT_EXPECT_TRUE(test, time_in_range(feedback->busy_at, start, jiffies));
}

static void a_stream_is_mostly_file_pages_that_do_not_return(struct kunit *test)
{
	struct policy *mixed = after_file_refaults(test, 0, SOON), *policy = new_policy(test);

	KUNIT_EXPECT_FALSE(test, mixed->lru_gen.feedback.streaming);

	populate(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, LRU_GEN_OLDEST_AGE, CAPACITY);
	KUNIT_EXPECT_FALSE(test, policy->lru_gen.feedback.streaming);
	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 0, SOON);
	KUNIT_EXPECT_TRUE(test, policy->lru_gen.feedback.streaming);
	evict_and_refault(policy, LRU_GEN_FILE, LRU_GEN_PROBATION, 50, SOON);
	KUNIT_EXPECT_FALSE(test, policy->lru_gen.feedback.streaming);
}

static void new_cache_is_missed_only_when_it_returns(struct kunit *test)
{
	struct policy *fresh = new_even_policy(test), *silent = after_file_refaults(test, 0, SOON);
	struct policy *missed = after_file_refaults(test, 10, SOON);

	KUNIT_EXPECT_FALSE(test, lru_gen_misses_new_cache(&fresh->lru_gen.feedback));
	KUNIT_EXPECT_FALSE(test, lru_gen_misses_new_cache(&silent->lru_gen.feedback));
	KUNIT_EXPECT_TRUE(test, lru_gen_misses_new_cache(&missed->lru_gen.feedback));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_reused_page_is_guessed_to_return_sooner),
	KUNIT_CASE(a_longer_idle_page_is_guessed_to_return_later),
	KUNIT_CASE(a_few_new_file_pages_do_not_outlast_a_large_heap),
	KUNIT_CASE(silence_lengthens_the_respite),
	KUNIT_CASE(more_refaults_shorten_the_respite),
	KUNIT_CASE(refaults_count_against_their_own_list_only),
	KUNIT_CASE(a_refault_after_a_whole_turnover_counts_as_silence),
	KUNIT_CASE(a_list_that_is_left_alone_falls_back_on_the_guess),
	KUNIT_CASE(evictions_of_a_type_are_recent_for_a_while),
	KUNIT_CASE(a_new_phase_outweighs_the_last),
	KUNIT_CASE(silence_counts_for_more_on_probation),
	KUNIT_CASE(the_wrap_of_the_clock_changes_no_estimate),
	KUNIT_CASE(only_a_recent_refault_shows_that_the_lruvec_is_busy),
	KUNIT_CASE(a_stream_is_mostly_file_pages_that_do_not_return),
	KUNIT_CASE(new_cache_is_missed_only_when_it_returns),
	{}
};

static struct kunit_suite feedback_suite = {
	.name = "lru_gen_feedback",
	.test_cases = cases,
};

kunit_test_suite(feedback_suite);
