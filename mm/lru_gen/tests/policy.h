/* SPDX-License-Identifier: GPL-2.0 */
/* An lruvec as the policy sees it, with sizes and a history that the test makes up. */
#ifndef _MM_LRU_GEN_TESTS_POLICY_H
#define _MM_LRU_GEN_TESTS_POLICY_H

#include "fixture.h"

#define CAPACITY	16384UL
#define HISTORY_STEP	(CAPACITY / 64)

struct policy {
	struct lru_gen lru_gen;
	struct lru_gen_census census;
};

/* It has no pages yet. Its oldest generation has been idle for one turnover. */
static inline struct policy *new_policy(struct kunit *test)
{
	struct policy *policy = must_alloc(test, sizeof(*policy));

	lru_gen_init_gens(&policy->lru_gen.gens, true);
	for (int age = 0; age < LRU_GEN_NR_GENS; age++)
		policy->census.idle[age] = CAPACITY * age / LRU_GEN_OLDEST_AGE;
	return policy;
}

static inline void pass_time(struct policy *policy, unsigned long time)
{
	struct lru_gen *lru_gen = &policy->lru_gen;

	lru_gen->gens.clock += time;
	lru_gen_update_feedback(&lru_gen->feedback, &policy->census, lru_gen->gens.clock);
}

static inline void populate(struct policy *policy, int type, int class, int age,
			    unsigned long nr_pages)
{
	add_to_census(&policy->census, type, class, age, nr_pages);
	pass_time(policy, 0);
}

/* Its four kinds of list are equally long and equally old. */
static inline struct policy *new_even_policy(struct kunit *test)
{
	struct policy *policy = new_policy(test);

	for_each_lru_gen_type(type)
		for (int class = 0; class < LRU_GEN_NR_CLASSES; class++)
			populate(policy, type, class, LRU_GEN_OLDEST_AGE, CAPACITY / 4);
	return policy;
}

/* For several turnovers, evict from one list, and have @percent return after @distance. */
static inline void evict_and_refault(struct policy *policy, int type, int class, int percent,
				     unsigned long distance)
{
	struct lru_gen_ghost ghost = { .distance = distance, .used = true, .protected = class };
	struct lru_gen_feedback *feedback = &policy->lru_gen.feedback;

	for (unsigned long time = 0; time < 16 * CAPACITY; time += HISTORY_STEP) {
		lru_gen_note_eviction(feedback, type, class, HISTORY_STEP);
		if (percent)
			lru_gen_judge_refault(feedback, type, HISTORY_STEP * percent / 100, &ghost);
		pass_time(policy, HISTORY_STEP);
	}
}

#endif /* _MM_LRU_GEN_TESTS_POLICY_H */
