/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The policy: plain functions of sizes and times. It takes no lock, reads no
 * clock and draws no random number. Its callers keep its state from changing
 * under it. Documentation/mm/multigen_lru.rst defines the terms.
 */
#ifndef _MM_LRU_GEN_POLICY_H
#define _MM_LRU_GEN_POLICY_H

#include <linux/mmzone.h>
#include <linux/swap.h>

/* The simulator defines these two, to try other values. */
#ifndef LRU_GEN_CONSTANT
#define LRU_GEN_CONSTANT(name, value, ...) static const unsigned long name __maybe_unused = (value)
#define LRU_GEN_RULE(name, ...) static const bool name __maybe_unused = true
#endif

#include "tuning.h"

/* The unit of time: reclaim has taken as many pages as its domain holds. */
#define LRU_GEN_TURNOVER_SHIFT	16
#define LRU_GEN_TURNOVER	BIT(LRU_GEN_TURNOVER_SHIFT)
#define LRU_GEN_SPAN		(LRU_GEN_TURNOVER / LRU_GEN_GENS_PER_TURNOVER)
#define LRU_GEN_STEP		(LRU_GEN_TURNOVER / LRU_GEN_STEPS_PER_TURNOVER)
#define LRU_GEN_LONGEST		(LRU_GEN_TURNOVER * LRU_GEN_MAX_RESPITE)

#define LRU_GEN_MAX_SWAPPINESS	200
#define LRU_GEN_OLDEST_AGE	(LRU_GEN_NR_GENS - 1)
#define LRU_GEN_ALL_TYPES	(BIT(LRU_GEN_ANON) | BIT(LRU_GEN_FILE))
#define LRU_GEN_EMPTY_BAND	(LRU_GEN_NR_BANDS - 1)

#define for_each_lru_gen_type(type) \
	for (int type = 0; type < LRU_GEN_NR_TYPES; type++)
#define for_each_lru_gen_class(type) \
	for (int type = 0; type < LRU_GEN_NR_CLASSES; type++)

/**
 * struct lru_gen_sizes - A snapshot of an lruvec.
 * @pages: For each type, class and age.
 * @totals: @pages summed over the ages.
 * @doomed: Pages that are to go next. They are not in @pages.
 * @capacity: All of the above.
 * @idle: For each type and class, the time for which its oldest page is known to
 *        have been unused.
 * @since_aging: The time since the lruvec was last aged.
 * @max_seq: The youngest generation.
 */
struct lru_gen_sizes {
	unsigned long pages[LRU_GEN_NR_TYPES][LRU_GEN_NR_CLASSES][LRU_GEN_NR_GENS];
	unsigned long totals[LRU_GEN_NR_TYPES][LRU_GEN_NR_CLASSES];
	unsigned long doomed[LRU_GEN_NR_TYPES];
	unsigned long capacity;
	unsigned long idle[LRU_GEN_NR_TYPES][LRU_GEN_NR_CLASSES];
	unsigned long since_aging;
	unsigned long max_seq;
};

/* The oldest age that has pages of @type and @class, or 0. */
static inline int lru_gen_oldest_age(const struct lru_gen_sizes *sizes, int type, int class)
{
	int age = LRU_GEN_OLDEST_AGE;

	while (age && !sizes->pages[type][class][age])
		age--;
	return age;
}

/* When to age: pace.c */

bool lru_gen_aging_due(const struct lru_gen_sizes *sizes);
bool lru_gen_affords_walk(unsigned long *debt, const struct lru_gen_sizes *sizes);
bool lru_gen_walk_is_spent(unsigned long debt, unsigned long capacity);
bool lru_gen_mark_due(unsigned long span, unsigned long longest_idle);
int lru_gen_ttl_min_age(const struct lru_gen_birth *birth, const struct lru_gen_sizes *sizes,
			unsigned long ttl, unsigned long now, bool *pending);

/* What an eviction buys: feedback.c */

/**
 * struct lru_gen_refault - What a shadow entry says.
 * @distance: The time since the eviction.
 * @used: The folio had been used, and not only read ahead.
 * @protected: It was evicted from that class.
 * @beside_stale: Much protected memory of its type is in the oldest generation.
 */
struct lru_gen_refault {
	unsigned long distance;
	bool used;
	bool protected;
	bool beside_stale;
};

/* Pages of each type and class that have left, less prompt refaults, and that came back soon. */
struct lru_gen_news {
	long evictions[LRU_GEN_NR_TYPES][LRU_GEN_NR_CLASSES];
	unsigned long refaults[LRU_GEN_NR_TYPES][LRU_GEN_NR_CLASSES];
};

void lru_gen_init_feedback(struct lru_gen_feedback *feedback, unsigned long now);
void lru_gen_note_refault(const struct lru_gen_feedback *feedback, struct lru_gen_news *news,
			  int type, long nr_pages, const struct lru_gen_refault *refault);
void lru_gen_add_news(struct lru_gen_feedback *feedback, const struct lru_gen_news *news);
void lru_gen_note_slab_scan(struct lru_gen_feedback *feedback, int priority, bool fruitful);
void lru_gen_update_feedback(struct lru_gen_feedback *feedback, unsigned long now);
bool lru_gen_idle_by_chance(const struct lru_gen_feedback *feedback,
			    const struct lru_gen_sizes *sizes, int type);
unsigned long lru_gen_respite(const struct lru_gen_feedback *feedback,
			      const struct lru_gen_sizes *sizes, int type, int class);

/* What an lruvec gives next, and which refaults it admits: offer.c */

/**
 * struct lru_gen_scope - What a reclaimer may take, and what it prefers.
 * @swappiness: Weight of anon against file, 0 to LRU_GEN_MAX_SWAPPINESS.
 * @min_age: For each class, the youngest age that may be evicted.
 * @blocked: Lists that have just yielded nothing.
 * @slab: There is slab, and it may be scanned.
 */
struct lru_gen_scope {
	int swappiness;
	int min_age[LRU_GEN_NR_CLASSES];
	bool blocked[LRU_GEN_NR_TYPES][LRU_GEN_NR_CLASSES];
	bool slab;
};

enum lru_gen_offer_kind {
	LRU_GEN_OFFER_NOTHING,
	LRU_GEN_OFFER_DOOMED,
	LRU_GEN_OFFER_LIST,
	LRU_GEN_OFFER_SLAB,
};

/**
 * struct lru_gen_offer - The cheapest memory of an lruvec.
 * @kind: What it is.
 * @type: For folios, their type.
 * @class: Their class.
 * @age: Their age.
 * @score: Its respite, weighted by swappiness. Higher is cheaper.
 * @displaced_idle: The idle time of the cheapest folios that can make room for good.
 * @reprieves: Those of its folios that have earned a reprieve should stay.
 * @has_list: A list is on offer, even if something else is cheaper.
 * @spare_room: The cheapest list is a probation that is well above its minimum.
 */
struct lru_gen_offer {
	enum lru_gen_offer_kind kind;
	int type;
	int class;
	int age;
	unsigned long score;
	unsigned long displaced_idle;
	bool reprieves;
	bool has_list;
	bool spare_room;
};

struct lru_gen_offer lru_gen_make_offer(const struct lru_gen_feedback *feedback,
					const struct lru_gen_sizes *sizes,
					const struct lru_gen_scope *scope);
unsigned long lru_gen_review_at(const struct lru_gen_sizes *sizes);
int lru_gen_band(const struct lru_gen_offer *offer);
unsigned long lru_gen_report_idle(struct lru_gen_coldest *coldest, const void *owner,
				  unsigned long idle, unsigned long now);
unsigned long lru_gen_horizon(const struct lru_gen_offer *offer, unsigned long displaced_idle);
bool lru_gen_admits(const struct lru_gen_refault *refault, unsigned long horizon);

/* Twice the memory would have kept the folio. */
static inline bool lru_gen_is_recent(const struct lru_gen_refault *refault)
{
	return refault->distance <= LRU_GEN_TURNOVER;
}

/* Who gives next, and how much: shares.c */

int lru_gen_last_band_served(int cheapest);
unsigned long lru_gen_quota(unsigned long size, unsigned long all_sizes, unsigned int nr_members);
unsigned long lru_gen_quota_in_band(unsigned long quota, int band, int cheapest);
bool lru_gen_review_due(unsigned long reviewed_at, unsigned long now);
bool lru_gen_draws_zone(unsigned long nr_pages, unsigned long total, u32 random);
long lru_gen_inactive_change(unsigned long probation, unsigned long protected,
			     unsigned long inactive, unsigned long promoted,
			     unsigned long elapsed);

#endif /* _MM_LRU_GEN_POLICY_H */
