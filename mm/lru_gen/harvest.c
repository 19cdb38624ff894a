// SPDX-License-Identifier: GPL-2.0
/*
 * Turning accessed bits into uses of folios, for walks and for the rmap.
 *
 * The caller holds the page table lock, which keeps the mapped folios alive.
 * Clearing a bit flushes no TLB; a use that is missed thus costs a refault.
 */
#include <linux/mmu_notifier.h>
#include <linux/page_idle.h>
#include <linux/rmap.h>

#include "../internal.h"
#include "harvest.h"
#include "internal.h"

/* Folios gathered for one hold of the lru_lock. They are on the stack. */
#define HARVEST_BATCH		32
/* Entries that a look-around covers: eight cache lines. */
#define LOOK_AROUND_ENTRIES	64

/* Under RCU. Other folios keep their bits, for their own lruvec or the classic LRU. */
static __always_inline bool is_wanted(const struct lru_gen_harvest *harvest, struct folio *folio)
{
	return lru_gen_folio_slot(folio) >= 0 &&
	       (harvest->types & BIT(folio_is_file_lru(folio))) &&
	       folio_matches_lruvec(folio, harvest->lruvec);
}

/*
 * A walk may come in the middle of the burst that fills a new folio. If it took
 * that use, the rest of the burst would pass for a second one.
 */
static __always_inline bool is_too_new(const struct lru_gen_harvest *harvest, struct folio *folio)
{
	return !folio_test_active(folio) && !folio_test_referenced(folio) &&
	       (harvest->skip_new & BIT(folio_is_file_lru(folio))) &&
	       lru_gen_folio_slot(folio) == READ_ONCE(harvest->lruvec->lru_gen.gens.youngest);
}

/* Note a use without the lru_lock. Returns false if the folio has to move. */
static __always_inline bool mark_in_place(const struct lru_gen_harvest *harvest,
					  struct folio *folio)
{
	if (folio_test_idle(folio))
		folio_clear_idle(folio);

	if (lru_gen_folio_slot(folio) != READ_ONCE(harvest->lruvec->lru_gen.gens.youngest))
		return false;
	if (folio_test_active(folio))
		return true;

	/* Around a folio that is being evicted, first uses need time to be followed up. */
	if (harvest->look_around || folio_test_referenced(folio) || lru_gen_maps_text(harvest->vma))
		return false;

	/* A move would trade the order of arrival for the order of addresses. */
	folio_set_referenced(folio);
	return true;
}

static void record(struct lru_gen_harvest *harvest, struct folio **folios, int nr)
{
	if (nr)
		lru_gen_record_accesses(harvest->lruvec, folios, nr,
					lru_gen_maps_text(harvest->vma));
}

void lru_gen_harvest_ptes(struct lru_gen_harvest *harvest, pte_t *pte, unsigned long addr,
			  unsigned long end)
{
	struct vm_area_struct *vma = harvest->vma;
	/* A guest's accesses show in its secondary MMU, and not in our entries. */
	bool ask_notifiers = mm_has_notifiers(vma->vm_mm);
	struct folio *folios[HARVEST_BATCH], *last = NULL;
	unsigned int nr;
	int gathered = 0;

	guard(rcu)();
	for (; addr != end; pte += nr, addr += nr * PAGE_SIZE) {
		pte_t entry = ptep_get(pte);
		struct folio *folio;

		nr = 1;
		if (!pte_present(entry) || (!pte_young(entry) && !ask_notifiers))
			continue;

		folio = vm_normal_folio(vma, addr, entry);
		if (!folio)
			continue;

		if (folio_test_large(folio))
			nr = folio_pte_batch(folio, pte, entry, (end - addr) >> PAGE_SHIFT);

		if (!is_wanted(harvest, folio) ||
		    (harvest->look_around && folio_test_large(folio))) {
			harvest->left_young = true;
			continue;
		}

		if (is_too_new(harvest, folio)) {
			harvest->too_new += nr;
			harvest->left_young = true;
			continue;
		}

		if (!test_and_clear_young_ptes_notify(vma, addr, pte, nr))
			continue;

		harvest->young += nr;
		/* A large folio whose entries do not batch was still used only once. */
		if (folio == last)
			continue;

		last = folio;
		if (mark_in_place(harvest, folio))
			continue;

		folios[gathered++] = folio;
		if (gathered == HARVEST_BATCH) {
			record(harvest, folios, gathered);
			gathered = 0;
		}
	}
	record(harvest, folios, gathered);
}

void lru_gen_harvest_pmd(struct lru_gen_harvest *harvest, pmd_t *pmd, unsigned long addr)
{
#ifdef CONFIG_TRANSPARENT_HUGEPAGE
	pmd_t entry = pmdp_get(pmd);
	struct folio *folio;

	if (!pmd_present(entry))
		return;

	guard(rcu)();
	folio = vm_normal_folio_pmd(harvest->vma, addr, entry);
	if (!folio || !is_wanted(harvest, folio) || is_too_new(harvest, folio) ||
	    !pmdp_test_and_clear_young_notify(harvest->vma, addr, pmd))
		return;

	harvest->young++;
	record(harvest, &folio, !mark_in_place(harvest, folio));
#endif
}

/* Whether the entry maps a used folio that reclaim has isolated, and will come to itself. */
static bool is_next_in_line(struct vm_area_struct *vma, pte_t *pte, unsigned long addr)
{
	pte_t entry = ptep_get(pte);
	struct folio *folio;

	if (!pte_present(entry) || !pte_young(entry))
		return false;

	folio = vm_normal_folio(vma, addr, entry);
	return folio && lru_gen_folio_slot(folio) < 0;
}

/**
 * lru_gen_look_around - Test a folio's entries, and if it was used, its neighbours'.
 * @pvmw: The rmap walk, at a present PTE, with the page table lock held.
 * @nr: The number of consecutive entries that map the folio.
 *
 * Use is local, and each neighbour found here saves an rmap walk. Large folios
 * are left out: a window that cut one in two would count its use twice.
 *
 * Return: whether the folio itself was used.
 */
bool lru_gen_look_around(struct page_vma_mapped_walk *pvmw, unsigned int nr)
{
	const unsigned long reach = LOOK_AROUND_ENTRIES / 2 * PAGE_SIZE;
	struct lru_gen_harvest harvest = {
		.vma = pvmw->vma,
		.types = LRU_GEN_ALL_TYPES,
		.look_around = true,
	};
	unsigned long addr = pvmw->address;
	unsigned long start, end;

	if (!test_and_clear_young_ptes_notify(pvmw->vma, addr, pvmw->pte, nr))
		return false;

	/* With no mmap_lock, other flags of the VMA may be changing. */
	if (nr > 1 || data_race(pvmw->vma->vm_flags & VM_SPECIAL) || spin_is_contended(pvmw->ptl))
		return true;

	/* Stay inside the VMA and the page table. */
	start = addr - min3(reach, addr - pvmw->vma->vm_start, addr & ~PMD_MASK);
	end = addr + min3(reach, pvmw->vma->vm_end - addr, PMD_SIZE - (addr & ~PMD_MASK));

	/* Of a run of neighbours in one batch, only the last needs to look. */
	if ((addr > start && is_next_in_line(pvmw->vma, pvmw->pte - 1, addr - PAGE_SIZE)) ||
	    (addr + PAGE_SIZE < end && is_next_in_line(pvmw->vma, pvmw->pte + 1, addr + PAGE_SIZE)))
		return true;

	guard(rcu)();
	harvest.lruvec = folio_lruvec(pfn_folio(pvmw->pfn));
	lru_gen_harvest_ptes(&harvest, pvmw->pte - ((addr - start) >> PAGE_SHIFT), start, end);

	lru_gen_count_events(harvest.lruvec, LRU_GEN_LOOK_AROUNDS, 1);
	/* A window can show that its table is busy, but not that it is cold. */
	if (IS_ENABLED(CONFIG_LRU_GEN_WALKS_MMU) && harvest.young)
		lru_gen_filter_note(&lru_gen_table_filter,
				    lru_gen_table_key(harvest.lruvec, pvmw->pmd),
				    harvest.young + 1, (end - start) >> PAGE_SHIFT);
	return true;
}
