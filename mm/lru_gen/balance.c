// SPDX-License-Identifier: GPL-2.0
/*
 * Which list the next batch is evicted from.
 *
 * Each batch goes to the list that buys the longest respite for the cost of a
 * miss, and swappiness gives that cost: swapping is to reading a file as
 * 200 - swappiness is to swappiness. Evicting from a list shortens its respite,
 * so over many batches the lists share the load in the ratio at which their
 * marginal pages cost the same.
 */
#include <linux/random.h>

#include "../internal.h"
#include "internal.h"

/* Enough to see a quick second use, while a loop loses only 2% of the memory to it. */
static unsigned long min_probation(const struct lru_gen_census *census, int type)
{
	const unsigned long *totals = census->totals[type];

	return (totals[LRU_GEN_PROBATION] + totals[LRU_GEN_PROTECTED]) / 50 + SWAP_CLUSTER_MAX;
}

/* Higher is better. Zero is the last resort. */
static u64 score(const struct lru_gen *lru_gen, const struct lru_gen_census *census,
		 int swappiness, int type, int class)
{
	int weight = type == LRU_GEN_ANON ? swappiness : MAX_SWAPPINESS - swappiness;

	if (!weight)
		return 0;
	if (class == LRU_GEN_PROBATION && census->totals[type][class] < min_probation(census, type))
		return 1;
	return 2 + weight * lru_gen_respite(&lru_gen->feedback, census, type, class);
}

static bool choose_doomed(const struct lru_gen_census *census, const struct lru_gen_terms *terms,
			  struct lru_gen_source *source)
{
	for (int type = LRU_GEN_FILE; type >= LRU_GEN_ANON; type--) {
		if (census->doomed[type] && !terms->blocked[type][LRU_GEN_PROBATION]) {
			*source = (struct lru_gen_source){ LRU_GEN_DOOMED_SLOT, type };
			return true;
		}
	}
	return false;
}

/**
 * lru_gen_choose - Choose the list for the next batch of evictions.
 * @lru_gen: The lruvec's state, with its feedback up to date and its lru_lock held.
 * @census: The pages that the reclaimer can reach.
 * @terms: Its limits and preferences.
 * @source: Receives the choice.
 *
 * Return: false if nothing may be evicted.
 */
bool lru_gen_choose(struct lru_gen *lru_gen, const struct lru_gen_census *census,
		    const struct lru_gen_terms *terms, struct lru_gen_source *source)
{
	bool found = false;
	u64 best = 0;

	if (choose_doomed(census, terms, source))
		return true;

	/* Ties go to file pages, which need no write, and then to probation. */
	for (int type = LRU_GEN_FILE; type >= LRU_GEN_ANON; type--) {
		for (int class = 0; class < LRU_GEN_NR_CLASSES; class++) {
			int age = lru_gen_oldest_age(census, type, class);
			u64 value;

			if (!census->totals[type][class] || terms->blocked[type][class] ||
			    age < terms->min_age[class])
				continue;

			value = score(lru_gen, census, terms->swappiness, type, class);
			if (found && value <= best)
				continue;

			found = true;
			best = value;
			*source = (struct lru_gen_source){
				lru_gen_age_slot(&lru_gen->gens, age), type, class
			};
		}
	}

	/*
	 * A probation with pages to spare is room that nothing has earned. Any
	 * refault may have it, which is how most of a loop comes to stay.
	 */
	if (found && source->class == LRU_GEN_PROBATION &&
	    census->totals[source->type][source->class] > 2 * min_probation(census, source->type))
		WRITE_ONCE(lru_gen->feedback.horizon, ULONG_MAX);

	return found;
}

/*
 * Draw a zone in proportion to its pages, so that a page waits equally long in
 * any of them. The caller holds the lru_lock. Returns -1 if all are empty.
 */
int lru_gen_choose_zone(const struct lru_gen_list *lists, int max_zone)
{
	unsigned long total = 0;
	int choice = -1;

	for (int zone = 0; zone <= max_zone; zone++) {
		unsigned long nr_pages = lists[zone].nr_pages;

		if (!nr_pages)
			continue;

		total += nr_pages;
		if (choice < 0 || mul_u64_u32_shr(total, get_random_u32(), 32) < nr_pages)
			choice = zone;
	}
	return choice;
}
