// SPDX-License-Identifier: GPL-2.0
/*
 * Walking a memcg's page tables, which finds used folios far more cheaply than
 * the rmap does, one at a time.
 *
 * A walk skips processes that have not run since the last one, tables whose PMD
 * entry was not accessed, and tables that were cold. It may miss a use for these
 * and other reasons; eviction checks the rmap in any case.
 */
#include <linux/hugetlb_inline.h>
#include <linux/lru_gen_mm.h>
#include <linux/mmu_notifier.h>
#include <linux/oom.h>
#include <linux/pagewalk.h>
#include <linux/sched/mm.h>
#include <asm/tlbflush.h>

#include "control.h"
#include "ptes.h"

struct walker {
	struct lruvec *lruvec;
	struct lru_gen_walk *step;
	bool use_nonleaf;
	unsigned int use;
	bool began;
};

static bool must_pause(struct mm_walk *walk)
{
	struct walker *walker = walk->private;

	return walker->step->budget <= 0 || need_resched() || mmap_lock_is_contended(walk->mm);
}

/* The page walker would split the PUD mappings of DAX. */
static bool is_walkable(struct vm_area_struct *vma)
{
	return !(vma->vm_flags & (VM_LOCKED | VM_SPECIAL)) && !is_vm_hugetlb_page(vma) &&
	       !vma_is_dax(vma) && vma_is_accessible(vma) && vma_has_recency(vma);
}

static int skip_vma(unsigned long start, unsigned long end, struct mm_walk *walk)
{
	struct vm_area_struct *vma = walk->vma;
	struct walker *walker = walk->private;

	/* Not before the first VMA, so that every step gets somewhere. */
	if (walker->began && must_pause(walk)) {
		walker->lruvec->lru_gen.aging.resume_addr = start;
		return -EAGAIN;
	}
	walker->began = true;
	walker->step->budget -= LRU_GEN_SKIP_COST;

	/* fadvise() may be changing the file's mode, and madvise() other flags of the VMA. */
	if (!data_race(is_walkable(vma)))
		return 1;

	return (vma_is_anonymous(vma) || vma_is_shmem(vma)) &&
	       !(walker->step->types & BIT(LRU_GEN_ANON));
}

static void clear_nonleaf_young(struct vm_area_struct *vma, pmd_t *pmd, unsigned long addr)
{
#ifdef CONFIG_ARCH_HAS_NONLEAF_PMD_YOUNG
	spinlock_t *ptl = pmd_lock(vma->vm_mm, pmd);
	pmd_t entry = pmdp_get(pmd);

	if (pmd_present(entry) && !pmd_leaf(entry))
		pmdp_test_and_clear_young(vma, addr, pmd);
	spin_unlock(ptl);
#endif
}

static bool skip_table(struct walker *walker, pmd_t *pmd, pmd_t entry)
{
	struct lruvec *lruvec = walker->lruvec;

	if (walker->step->thorough)
		return false;

	if (walker->use_nonleaf && !pmd_young(entry)) {
		lru_gen_count_events(lruvec, LRU_GEN_TABLES_UNACCESSED, 1);
		return true;
	}

	if (lru_gen_filter_skips(&lru_gen_table_filter, lru_gen_table_key(lruvec, pmd),
				 lruvec->lru_gen.gens.max_seq)) {
		lru_gen_count_events(lruvec, LRU_GEN_TABLES_COLD, 1);
		return true;
	}
	return false;
}

static void walk_table(struct walker *walker, struct lru_gen_ptes *ptes, pmd_t *pmd,
		       unsigned long addr, unsigned long end)
{
	int nr_entries = (end - addr) >> PAGE_SHIFT;
	spinlock_t *ptl = NULL;
	pte_t *pte = pte_offset_map_lock(ptes->vma->vm_mm, pmd, addr, &ptl);

	if (!pte)
		return;

	lru_gen_scan_ptes(ptes, pte, addr, end);
	pte_unmap_unlock(pte, ptl);

	walker->step->budget -= nr_entries;
	lru_gen_count_events(walker->lruvec, LRU_GEN_TABLES_WALKED, 1);

	/* The mark and the non-leaf bit speak for a whole table, not for one VMA in it. */
	if (nr_entries < PTRS_PER_PTE)
		return;

	lru_gen_filter_note(&lru_gen_table_filter, lru_gen_table_key(walker->lruvec, pmd),
			    ptes->young + ptes->deferred, nr_entries);
	if (walker->use_nonleaf && !ptes->left_young)
		clear_nonleaf_young(ptes->vma, pmd, addr);
}

static int walk_pmd(pmd_t *pmd, unsigned long addr, unsigned long end, struct mm_walk *walk)
{
	struct walker *walker = walk->private;
	struct lru_gen_ptes ptes = {
		.lruvec = walker->lruvec,
		.vma = walk->vma,
		.types = walker->step->types,
		.use = walker->use | lru_gen_vma_use(walk->vma),
		.sample = !walker->step->requested,
	};
	/* It looks at the entry before it locks, and again afterwards. */
	spinlock_t *ptl = data_race(pmd_trans_huge_lock(pmd, walk->vma));

	if (ptl) {
		lru_gen_scan_pmd(&ptes, pmd, addr);
		spin_unlock(ptl);
	} else {
		pmd_t entry = pmdp_get_lockless(pmd);

		if (pmd_present(entry) && !skip_table(walker, pmd, entry))
			walk_table(walker, &ptes, pmd, addr, end);
	}

	if (ptes.young)
		lru_gen_count_events(walker->lruvec, LRU_GEN_PTES_YOUNG, ptes.young);

	walker->lruvec->lru_gen.aging.resume_addr = end;
	walker->step->budget -= LRU_GEN_SKIP_COST;
	return must_pause(walk) ? -EAGAIN : 0;
}

/* Waiting without a bound would stop the lruvec's aging, which the lock's holder may need. */
static bool lock_mm(struct mm_struct *mm, bool patient)
{
	unsigned long deadline = jiffies + LRU_GEN_MOMENT_JIFFIES;

	while (!mmap_read_trylock(mm)) {
		if (!patient || time_is_before_jiffies(deadline) || fatal_signal_pending(current))
			return false;
		schedule_timeout_killable(1);
	}
	return true;
}

/* Returns false if the rest of the mm is left for later. */
static bool walk_mm(struct lruvec *lruvec, struct lru_gen_walk *step, struct mm_struct *mm)
{
	static const struct mm_walk_ops ops = {
		.pmd_entry = walk_pmd,
		.test_walk = skip_vma,
		.walk_lock = PGWALK_RDLOCK,
	};
	struct lru_gen_aging *aging = &lruvec->lru_gen.aging;
	bool in_burst = jiffies - READ_ONCE(mm->lru_gen.ran_at) < LRU_GEN_MOMENT_JIFFIES;
	struct walker walker = {
		.lruvec = lruvec,
		.step = step,
		.use = in_burst && step->may_defer ? LRU_GEN_USE_IN_BURST : 0,
	};
	int err = 0;

	if (aging->resume_mm != mm) {
		aging->resume_mm = mm;
		aging->resume_addr = FIRST_USER_ADDRESS;
	}

	step->budget -= LRU_GEN_SKIP_COST;
	if (lock_mm(mm, step->requested)) {
		walker.use_nonleaf = (lru_gen_features() & LRU_GEN_FEATURE_NONLEAF) &&
				     !mm_has_notifiers(mm);
		/* An mm that the OOM reaper has claimed, or a failed fork, is not worth a look. */
		if (!check_stable_address_space(mm))
			err = walk_page_range(mm, aging->resume_addr, ULONG_MAX, &ops, &walker);
		mmap_read_unlock(mm);
		if (err == -EAGAIN)
			return false;
		lru_gen_count_events(lruvec, LRU_GEN_MMS_WALKED, 1);
	} else {
		/* Do not let the next walk take it for idle. */
		WRITE_ONCE(mm->lru_gen.ran_at, jiffies);
	}

	/* A cached translation would hide the next access from user space's next look. */
	if (step->thorough)
		flush_tlb_mm(mm);
	return true;
}

/*
 * Unless a @whole walk is wanted, one that was cut short goes on.
 *
 * Context: The aging lock is held.
 */
void lru_gen_begin_walk(struct lruvec *lruvec, bool whole)
{
	struct lru_gen_aging *aging = &lruvec->lru_gen.aging;

	lockdep_assert_held(&aging->lock);
	/* Neighbours rewrite the cursor's pointers, but never to the cursor itself. */
	if (!whole && !list_empty(&aging->cursor.list))
		return;

	aging->walk_began = jiffies;
	aging->resume_mm = NULL;
	lru_gen_rewind_mms(lruvec);
	lru_gen_count_events(lruvec, LRU_GEN_WALKS, 1);
}

/*
 * Go on with the walk. Returns true when it is complete.
 *
 * Context: The aging lock is held. May sleep.
 */
bool lru_gen_walk_step(struct lruvec *lruvec, struct lru_gen_walk *walk)
{
	struct lru_gen_aging *aging = &lruvec->lru_gen.aging;
	bool done = false;

	lockdep_assert_held(&aging->lock);
	while (!done && walk->budget > 0) {
		struct mm_struct *mm = lru_gen_peek_mm(lruvec, walk, &done);

		if (mm) {
			if (walk_mm(lruvec, walk, mm)) {
				aging->resume_mm = NULL;
				lru_gen_pass_mm(lruvec, mm);
			}
			/* Tearing down an mm is no job for reclaim. */
			mmput_async(mm);
		}
		cond_resched();
	}

	if (done)
		aging->walked_at = aging->walk_began;
	return done;
}
