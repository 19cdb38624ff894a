/* SPDX-License-Identifier: GPL-2.0 */
/* How the multi-gen LRU learns which processes exist, and which of them run. */
#ifndef _LINUX_LRU_GEN_MM_H
#define _LINUX_LRU_GEN_MM_H

#include <linux/jiffies.h>
#include <linux/mm_types.h>

#ifdef CONFIG_LRU_GEN_WALKS_MMU

void lru_gen_init_mm_list(struct mem_cgroup *memcg);
void lru_gen_init_mm(struct mm_struct *mm);
void lru_gen_add_mm(struct mm_struct *mm);
void lru_gen_migrate_mm(struct mm_struct *mm);
void lru_gen_del_mm(struct mm_struct *mm);

/* On the scheduler's hot paths: one load, and a store once in a jiffy. */
static inline void lru_gen_use_mm(struct mm_struct *mm)
{
	unsigned long now = jiffies;

	if (mm && READ_ONCE(mm->lru_gen.ran_at) != now)
		WRITE_ONCE(mm->lru_gen.ran_at, now);
}

#else

static inline void lru_gen_use_mm(struct mm_struct *mm) {}
static inline void lru_gen_init_mm_list(struct mem_cgroup *memcg) {}
static inline void lru_gen_del_mm(struct mm_struct *dead) {}
static inline void lru_gen_migrate_mm(struct mm_struct *moved) {}
static inline void lru_gen_add_mm(struct mm_struct *new) {}
static inline void lru_gen_init_mm(struct mm_struct *new) {}

#endif /* CONFIG_LRU_GEN_WALKS_MMU */
#endif /* _LINUX_LRU_GEN_MM_H */
