/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_LRU_GEN_HARVEST_H
#define _MM_LRU_GEN_HARVEST_H

#include <linux/mm.h>

/**
 * struct lru_gen_harvest - Collecting the accessed bits of one page table.
 * @lruvec: Only its folios are wanted.
 * @vma: The mapping.
 * @types: The types of folio that are wanted.
 * @look_around: It is no walk, and leaves large folios alone.
 * @skip_new: The types whose first use in the youngest generation it leaves for later.
 * @young: Entries that were found accessed, and cleared.
 * @too_new: Entries that were left because of @skip_new.
 * @left_young: An accessed entry was left for someone else.
 */
struct lru_gen_harvest {
	struct lruvec *lruvec;
	struct vm_area_struct *vma;
	unsigned int types;
	bool look_around;
	unsigned int skip_new;
	int young;
	int too_new;
	bool left_young;
};

void lru_gen_harvest_ptes(struct lru_gen_harvest *harvest, pte_t *pte, unsigned long addr,
			  unsigned long end);
void lru_gen_harvest_pmd(struct lru_gen_harvest *harvest, pmd_t *pmd, unsigned long addr);

static inline bool lru_gen_maps_text(const struct vm_area_struct *vma)
{
	/* Look-around holds no mmap_lock, and needs only a hint. */
	return data_race(vma->vm_flags & VM_EXEC) && vma->vm_file && !vma_is_shmem(vma);
}

/* A table can be busy for one lruvec and cold for another. */
static inline unsigned long lru_gen_table_key(const struct lruvec *lruvec, const pmd_t *pmd)
{
	return (unsigned long)pmd ^ ((unsigned long)lruvec << 3);
}

#endif /* _MM_LRU_GEN_HARVEST_H */
