/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What all of the multi-gen LRU shares, outside policy/.
 *
 * Lock order:
 *
 *   lru_gen_switch_lock
 *     CPU hotplug, for the static keys
 *     cgroup_mutex, or without memcgs memory hotplug
 *       aging.lock            (reclaim only tries it)
 *         mmap_lock           (only ever tried)
 *           page table lock
 *             lru_lock, or a list_lru's lock
 *               one shard lock
 *   aging.lock, or task_lock
 *     mm list lock
 *   the i_pages lock, or a swap cluster's
 *     a CPU's tally
 */
#ifndef _MM_LRU_GEN_INTERNAL_H
#define _MM_LRU_GEN_INTERNAL_H

#include <linux/lru_gen.h>
#include <linux/memcontrol.h>
#include <linux/mm_inline.h>

#include "policy/policy.h"

/* Items handled in one hold of a spinlock: the lru_lock is taken with interrupts off. */
#define LRU_GEN_LOCK_BATCH	64

static inline void lru_gen_count_pages(struct lruvec *lruvec, enum lru_gen_page_stat stat,
				       int type, long nr_pages)
{
	atomic_long_add(nr_pages, &lruvec->lru_gen.stats.pages[stat][type]);
}

static inline void lru_gen_count_events(struct lruvec *lruvec, enum lru_gen_event event, long nr)
{
#ifdef CONFIG_LRU_GEN_STATS
	atomic_long_add(nr, &lruvec->lru_gen.stats.events[event]);
#endif
}

#endif /* _MM_LRU_GEN_INTERNAL_H */
