/* SPDX-License-Identifier: GPL-2.0 */
/* Opening generations, and the page-table walks that come first. */
#ifndef _MM_LRU_GEN_AGING_H
#define _MM_LRU_GEN_AGING_H

#include "internal.h"

/* What a skipped process, VMA or table, or a huge page, takes from a budget of entries. */
#define LRU_GEN_SKIP_COST	8

/**
 * struct lru_gen_walk - One step of a page-table walk.
 * @types: The types of folio to look at.
 * @budget: Entries that the step may still examine.
 * @capacity: The pages that pay for reclaim's walk.
 * @thorough: Skip no idle process and no cold table.
 * @requested: User space asked for it, and can wait a little for an mmap_lock.
 * @may_defer: It may leave first uses, for another walk or the rmap.
 */
struct lru_gen_walk {
	unsigned int types;
	long budget;
	unsigned long capacity;
	bool thorough;
	bool requested;
	bool may_defer;
};

/* aging.c */

bool lru_gen_age_step(struct lruvec *lruvec, const struct lru_gen_sizes *sizes,
		      struct lru_gen_walk *walk, bool min_ttl_applies);

/* filter.c */

struct lru_gen_filter {
	unsigned long *cold;
	unsigned int order;
};

extern struct lru_gen_filter lru_gen_table_filter;

bool lru_gen_filter_skips(const struct lru_gen_filter *filter, unsigned long key,
			  unsigned long seq);
void lru_gen_filter_note(struct lru_gen_filter *filter, unsigned long key, int young, int seen);

/* mm_list.c, walk.c */

#ifdef CONFIG_LRU_GEN_WALKS_MMU
void lru_gen_rewind_mms(struct lruvec *lruvec);
struct mm_struct *lru_gen_peek_mm(struct lruvec *lruvec, struct lru_gen_walk *walk, bool *done);
void lru_gen_pass_mm(struct lruvec *lruvec, struct mm_struct *mm);

void lru_gen_begin_walk(struct lruvec *lruvec, bool whole);
bool lru_gen_walk_step(struct lruvec *lruvec, struct lru_gen_walk *walk);
#else
static inline void lru_gen_begin_walk(struct lruvec *lruvec, bool whole) {}
static inline bool lru_gen_walk_step(struct lruvec *lruvec, struct lru_gen_walk *walk)
{
	return true;
}
#endif

#endif /* _MM_LRU_GEN_AGING_H */
