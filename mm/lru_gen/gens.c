// SPDX-License-Identifier: GPL-2.0
/*
 * Generations: the lists, their sizes and the folio flags that name them.
 *
 * Callers hold the lru_lock, and keep the vmstat counters in step.
 */
#include "internal.h"

static_assert(BIT(LRU_GEN_WIDTH) > LRU_GEN_NR_SLOTS);

void lru_gen_init_gens(struct lru_gen_gens *gens, bool enabled)
{
	memset(gens, 0, sizeof(*gens));
	gens->enabled = enabled;
	gens->youngest = LRU_GEN_RING_SIZE;
	gens->max_seq = LRU_GEN_OLDEST_AGE;

	for (int age = 0; age < LRU_GEN_NR_GENS; age++)
		gens->birth[age].jiffies = jiffies;

	for (int slot = 0; slot < LRU_GEN_NR_SLOTS; slot++)
		for (int i = 0; i < LRU_GEN_LISTS_PER_SLOT; i++)
			INIT_LIST_HEAD(&lru_gen_nth_list(gens, slot, i)->folios);
}

static __always_inline struct lru_gen_list *
folio_list(struct lru_gen_gens *gens, const struct folio *folio, int slot, int class)
{
	return &gens->lists[slot][folio_is_file_lru(folio)][class][folio_zonenum(folio)];
}

static __always_inline void resize(unsigned long *size, long delta)
{
	WRITE_ONCE(*size, *size + delta);
}

static void splice_list(struct lru_gen_list *from, struct lru_gen_list *to)
{
	list_splice_tail_init(&from->folios, &to->folios);
	resize(&to->nr_pages, from->nr_pages);
	WRITE_ONCE(from->nr_pages, 0);
}

/**
 * lru_gen_link - Put a folio on the list that its flags ask for.
 * @gens: The generations.
 * @folio: An evictable folio that is on no list.
 * @tail: Evict it before anything else. It must not be active.
 */
void lru_gen_link(struct lru_gen_gens *gens, struct folio *folio, bool tail)
{
	int age = (READ_ONCE(folio->flags.f) & LRU_REFS_MASK) >> LRU_REFS_PGOFF;
	int slot = tail ? LRU_GEN_DOOMED_SLOT : lru_gen_age_slot(gens, age);
	struct lru_gen_list *list = folio_list(gens, folio, slot, folio_test_active(folio));
	long nr_pages = folio_nr_pages(folio);

	VM_WARN_ON_ONCE_FOLIO(lru_gen_folio_slot(folio) >= 0, folio);
	VM_WARN_ON_ONCE_FOLIO(tail && folio_test_active(folio), folio);

	set_mask_bits(&folio->flags.f, LRU_GEN_MASK | LRU_REFS_MASK, lru_gen_slot_flags(slot));
	list_add(&folio->lru, &list->folios);
	resize(&list->nr_pages, nr_pages);
	resize(&gens->nr_pages, nr_pages);
}

/* Take a folio off its list. It remembers its age, for lru_gen_link() in any lruvec. */
void lru_gen_unlink(struct lru_gen_gens *gens, struct folio *folio)
{
	int slot = lru_gen_folio_slot(folio);
	unsigned long age = lru_gen_slot_age(gens, slot);
	long nr_pages = folio_nr_pages(folio);

	set_mask_bits(&folio->flags.f, LRU_GEN_MASK | LRU_REFS_MASK,
		      min(age << LRU_REFS_PGOFF, LRU_REFS_MASK));
	list_del(&folio->lru);
	resize(&folio_list(gens, folio, slot, folio_test_active(folio))->nr_pages, -nr_pages);
	resize(&gens->nr_pages, -nr_pages);
}

/* The flags that decide where a use takes a folio from, and where to. */
#define ROUTE_FLAGS	(LRU_GEN_MASK | BIT(PG_active) | BIT(PG_referenced) | \
			 BIT(PG_swapbacked) | (ZONES_MASK << ZONES_PGSHIFT))

/**
 * lru_gen_touch_alike - Record a use of a listed folio, and of those like it that follow.
 * @gens: The generations.
 * @folios: The folios. They move to the head of the youngest generation.
 * @nr: Their number, at least one.
 * @protect: Protect them even if this is their first use.
 * @promoted: Receives the number of pages that left probation.
 *
 * Neighbours in a page table tend to share their history, and so their lists.
 *
 * Return: the number of folios dealt with.
 */
int lru_gen_touch_alike(struct lru_gen_gens *gens, struct folio **folios, int nr, bool protect,
			long *promoted)
{
	unsigned long route = READ_ONCE(folios[0]->flags.f) & ROUTE_FLAGS;
	bool was_protected = route & BIT(PG_active);
	unsigned long set = lru_gen_slot_flags(gens->youngest) | BIT(PG_referenced);
	struct lru_gen_list *from, *to;
	long nr_pages = 0;
	int done = 0;

	protect |= !!(route & (BIT(PG_active) | BIT(PG_referenced)));
	if (protect)
		set |= BIT(PG_active);
	from = folio_list(gens, folios[0], lru_gen_flags_slot(route), was_protected);
	to = folio_list(gens, folios[0], gens->youngest, protect);

	do {
		struct folio *folio = folios[done++];

		set_mask_bits(&folio->flags.f, LRU_GEN_MASK, set);
		list_move(&folio->lru, &to->folios);
		nr_pages += folio_nr_pages(folio);
	} while (done < nr && (READ_ONCE(folios[done]->flags.f) & ROUTE_FLAGS) == route);

	resize(&from->nr_pages, -nr_pages);
	resize(&to->nr_pages, nr_pages);
	*promoted = protect && !was_protected ? nr_pages : 0;
	return done;
}

/* Left in an old generation, a folio that may not be taken would hide the younger ones. */
static void pass_over(struct lru_gen_gens *gens, struct lru_gen_list *list, struct folio *folio)
{
	/* But min_ttl_ms would take a younger generation for proof of use. */
	if (folio_test_active(folio) && READ_ONCE(lru_gen_min_ttl)) {
		list_move(&folio->lru, &list->folios);
		return;
	}

	lru_gen_unlink(gens, folio);
	lru_gen_forget_age(folio);
	lru_gen_link(gens, folio, false);
}

static bool claim_folio(struct folio *folio)
{
	/* Without PG_lru someone else is taking it; without a reference it is being freed. */
	if (!folio_test_lru(folio) || !folio_try_get(folio))
		return false;

	if (folio_test_clear_lru(folio))
		return true;

	/* Whoever cleared the flag holds a reference too, so ours is not the last. */
	folio_put(folio);
	return false;
}

/**
 * lru_gen_isolate - Take the longest unused folios of one list for eviction.
 * @gens: The generations.
 * @source: The list's slot, type and class.
 * @zone: Its zone.
 * @nr_pages: How many pages to look at.
 * @may_unmap: Whether mapped folios are wanted.
 * @isolated: Receives the folios, each with a reference.
 * @scanned: Receives the number of pages looked at.
 *
 * shrink_folio_list() wants PG_active clear, so the class moves to
 * PG_workingset, where the shadow entry will find it.
 *
 * Return: the number of pages isolated.
 */
unsigned long lru_gen_isolate(struct lru_gen_gens *gens, const struct lru_gen_source *source,
			      int zone, unsigned long nr_pages, bool may_unmap,
			      struct list_head *isolated, unsigned long *scanned)
{
	struct lru_gen_list *list = &lru_gen_source_lists(gens, source)[zone];
	unsigned long clear = LRU_GEN_MASK | BIT(PG_active);
	unsigned long set = 0, seen = 0, taken = 0;

	if (source->class == LRU_GEN_PROTECTED)
		set = BIT(PG_workingset) | BIT(PG_referenced);
	else if (source->slot != LRU_GEN_DOOMED_SLOT)
		clear |= BIT(PG_workingset);

	nr_pages = min(nr_pages, list->nr_pages);
	while (seen < nr_pages && !list_empty(&list->folios)) {
		struct folio *folio = lru_to_folio(&list->folios);
		long size = folio_nr_pages(folio);

		seen += size;
		if (!may_unmap && folio_mapped(folio)) {
			pass_over(gens, list, folio);
		} else if (claim_folio(folio)) {
			set_mask_bits(&folio->flags.f, clear, set);
			list_move(&folio->lru, isolated);
			taken += size;
		} else {
			list_move(&folio->lru, &list->folios);
		}
	}

	resize(&list->nr_pages, -taken);
	resize(&gens->nr_pages, -taken);
	*scanned = seen;
	return taken;
}

/* Returns what is left of @budget. */
static int merge_list(struct lru_gen_list *from, struct lru_gen_list *to, int budget)
{
	long moved = 0;

	for (; budget && !list_empty(&from->folios); budget--) {
		struct folio *folio = lru_to_folio(&from->folios);

		set_mask_bits(&folio->flags.f, LRU_GEN_MASK,
			      lru_gen_slot_flags(LRU_GEN_OLDEST_SLOT));
		list_move(&folio->lru, &to->folios);
		moved += folio_nr_pages(folio);
	}

	resize(&from->nr_pages, -moved);
	resize(&to->nr_pages, moved);
	return budget;
}

/**
 * lru_gen_merge_oldest - Move a batch from the second oldest generation to the oldest.
 * @gens: The generations.
 *
 * Return: true once the slot is free for lru_gen_open(), in the same hold of the lock.
 */
bool lru_gen_merge_oldest(struct lru_gen_gens *gens)
{
	int slot = lru_gen_age_slot(gens, LRU_GEN_OLDEST_AGE - 1);
	int budget = LRU_GEN_LOCK_BATCH;

	for (int i = 0; i < LRU_GEN_LISTS_PER_SLOT && budget; i++) {
		struct lru_gen_list *from = lru_gen_nth_list(gens, slot, i);

		if (from->nr_pages)
			budget = merge_list(from, lru_gen_nth_list(gens, LRU_GEN_OLDEST_SLOT, i),
					    budget);
	}

	return budget;
}

/* Open a generation. The oldest keeps its time of birth, since it keeps its folios. */
void lru_gen_open(struct lru_gen_gens *gens)
{
	for (int age = LRU_GEN_OLDEST_AGE - 1; age >= 0; age--) {
		struct lru_gen_birth *birth = &gens->birth[age];

		WRITE_ONCE(birth->clock, age ? birth[-1].clock : gens->clock);
		WRITE_ONCE(birth->jiffies, age ? birth[-1].jiffies : jiffies);
	}

	WRITE_ONCE(gens->youngest, lru_gen_age_slot(gens, LRU_GEN_OLDEST_AGE - 1));
	WRITE_ONCE(gens->max_seq, gens->max_seq + 1);
}

/*
 * Hand all of @child's folios to @parent, without visiting them. They keep
 * their slots: the oldest stay oldest, the others may change age among the
 * younger three. Within a list they are the first to go.
 */
void lru_gen_splice(struct lru_gen_gens *child, struct lru_gen_gens *parent)
{
	for (int slot = 0; slot < LRU_GEN_NR_SLOTS; slot++)
		for (int i = 0; i < LRU_GEN_LISTS_PER_SLOT; i++)
			splice_list(lru_gen_nth_list(child, slot, i),
				    lru_gen_nth_list(parent, slot, i));

	resize(&parent->nr_pages, child->nr_pages);
	WRITE_ONCE(child->nr_pages, 0);
}

static __always_inline unsigned long count_pages(const struct lru_gen_list *lists, int max_zone)
{
	unsigned long nr_pages = 0;

	for (int zone = 0; zone <= max_zone; zone++)
		nr_pages += READ_ONCE(lists[zone].nr_pages);
	return nr_pages;
}

/* Count the pages of @types in the zones up to @max_zone. Needs no lock. */
void lru_gen_take_census(const struct lru_gen_gens *gens, unsigned int types, int max_zone,
			 struct lru_gen_census *census)
{
	unsigned long clock = READ_ONCE(gens->clock);

	memset(census, 0, sizeof(*census));
	census->max_seq = READ_ONCE(gens->max_seq);

	/* A generation's pages were last used before the next one opened. */
	for (int age = 1; age < LRU_GEN_NR_GENS; age++) {
		unsigned long idle = clock - READ_ONCE(gens->birth[age - 1].clock);

		/*
		 * It may have opened since we read the clock, though not millions of
		 * pages later. On 32 bits the sign cannot tell.
		 */
		census->idle[age] = idle < ULONG_MAX - SZ_16M ? idle : 0;
	}

	for_each_lru_gen_type(type) {
		if (!(types & BIT(type)))
			continue;

		for (int age = 0; age < LRU_GEN_NR_GENS; age++) {
			int slot = lru_gen_age_slot(gens, age);

			for (int class = 0; class < LRU_GEN_NR_CLASSES; class++) {
				long nr = count_pages(gens->lists[slot][type][class], max_zone);

				census->pages[type][class][age] = nr;
				census->totals[type][class] += nr;
				census->capacity += nr;
			}
		}

		census->doomed[type] =
			count_pages(gens->lists[LRU_GEN_DOOMED_SLOT][type][LRU_GEN_PROBATION],
				    max_zone);
		census->capacity += census->doomed[type];
	}
}
