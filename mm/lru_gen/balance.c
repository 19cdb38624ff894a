// SPDX-License-Identifier: GPL-2.0
/*
 * Which list the next batch is evicted from.
 *
 * Each batch goes to the list that buys the longest respite, weighted by
 * swappiness. Evicting from a list shortens its respite, so over many batches
 * the lists share the load in the ratio at which their marginal pages are worth
 * the same. The best list with pages to spare sets the bar for admitting refaults.
 *
 * Refaults take time to arrive, and a winner that took all would overshoot. So
 * each batch tilts the scales at random, by up to three to one. Types that are
 * within that of each other share the batches.
 */
#include <linux/math.h>
#include <linux/random.h>

#include "../internal.h"
#include "internal.h"

/* Enough to see a quick second use, while a loop loses only 2% of the memory to it. */
static unsigned long min_probation(const struct lru_gen_census *census, int type)
{
	const unsigned long *totals = census->totals[type];

	return (totals[LRU_GEN_PROBATION] + totals[LRU_GEN_PROTECTED]) / 50 + SWAP_CLUSTER_MAX;
}

/* Twice the minimum, since a probation that is held at its minimum hovers just above it. */
static bool has_pages_to_spare(const struct lru_gen_census *census, int type, int class)
{
	return class == LRU_GEN_PROTECTED ||
	       census->totals[type][class] > 2 * min_probation(census, type);
}

/* Higher is better. Zero is the last resort. */
static u64 score(const struct lru_gen *lru_gen, const struct lru_gen_census *census,
		 const struct lru_gen_terms *terms, int type, int class)
{
	int weight = type == LRU_GEN_ANON ? terms->swappiness : MAX_SWAPPINESS - terms->swappiness;
	int tilt = 2 * LRU_GEN_MAX_TILT + (type == LRU_GEN_ANON ? terms->tilt : -terms->tilt);

	if (!weight)
		return 0;
	if (class == LRU_GEN_PROBATION && census->totals[type][class] < min_probation(census, type))
		return 1;

	/*
	 * A load's respite changes slowly with its size, so a small weight moves a
	 * lot of memory. With the root, twin loads split their evictions about as
	 * swappiness says; without it, the default all but stops swapping.
	 */
	return 2 + int_sqrt(weight * 256) * tilt *
		   lru_gen_respite(&lru_gen->feedback, census, type, class);
}

/* How long at least the colder half of the protected pages has been unused. */
static unsigned long median_idle_time(const struct lru_gen_census *census)
{
	unsigned long total = 0, colder = 0;

	for_each_lru_gen_type(type)
		total += census->totals[type][LRU_GEN_PROTECTED];

	for (int age = LRU_GEN_OLDEST_AGE; age; age--) {
		for_each_lru_gen_type(type)
			colder += census->pages[type][LRU_GEN_PROTECTED][age];
		if (colder > total / 2)
			return census->idle[age];
	}
	return 0;
}

struct candidate {
	bool found;
	u64 score;
	int type;
	int class;
	int age;
};

/*
 * A refault deserves a place if it was used more recently than the page that it
 * would displace; the idea is from LIRS, by Song Jiang and Xiaodong Zhang.
 */
static unsigned long admission_horizon(const struct lru_gen_census *census,
				       const struct candidate *victim,
				       const struct candidate *displaced)
{
	unsigned long probation = census->totals[victim->type][LRU_GEN_PROBATION];
	unsigned long idle;

	/* Room that nothing has earned goes to any refault. So most of a loop comes to stay. */
	if (victim->class == LRU_GEN_PROBATION &&
	    has_pages_to_spare(census, victim->type, victim->class))
		return ULONG_MAX;

	/*
	 * The coldest page's idle time counts by half, since in a steady load it is
	 * mostly bad luck. When half of the pages are idle, the load has changed.
	 */
	idle = max(census->idle[displaced->age] / 2, median_idle_time(census));

	/* The refault's last use was a whole probation before its eviction. */
	return idle - min(idle, probation);
}

static void keep_better(struct candidate *best, const struct candidate *candidate)
{
	if (!best->found || candidate->score > best->score)
		*best = *candidate;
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
 * lru_gen_choose - Choose the list for the next batch, and set the horizon for refaults.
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
	struct candidate victim = {}, displaced = {};

	if (choose_doomed(census, terms, source))
		return true;

	/* Ties go to file pages, which need no write, and then to probation. */
	for (int type = LRU_GEN_FILE; type >= LRU_GEN_ANON; type--) {
		for (int class = 0; class < LRU_GEN_NR_CLASSES; class++) {
			struct candidate candidate = {
				.found = true,
				.type = type,
				.class = class,
				.age = lru_gen_oldest_age(census, type, class),
			};

			if (!census->totals[type][class] || terms->blocked[type][class] ||
			    candidate.age < terms->min_age[class])
				continue;

			candidate.score = score(lru_gen, census, terms, type, class);
			keep_better(&victim, &candidate);
			if (has_pages_to_spare(census, type, class))
				keep_better(&displaced, &candidate);
		}
	}

	if (!victim.found)
		return false;

	if (!terms->keep_horizon)
		WRITE_ONCE(lru_gen->feedback.horizon,
			   admission_horizon(census, &victim, &displaced));
	*source = (struct lru_gen_source){
		lru_gen_age_slot(&lru_gen->gens, victim.age), victim.type, victim.class
	};
	return true;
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
