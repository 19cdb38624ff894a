// SPDX-License-Identifier: GPL-2.0
/*
 * Generations: the lists, their sizes and the folio flags that name them.
 *
 * Context: the lru_lock is held, unless a function says otherwise. KUnit has
 * generations without an lruvec, so the callers assert that. They also keep the
 * vmstat counters in step.
 */
#include <linux/random.h>

#include "gens.h"

static_assert(BIT(LRU_GEN_WIDTH) > LRU_GEN_NR_SLOTS);

#define ONE_REPRIEVE	BIT(LRU_REFS_PGOFF)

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

	for (int i = 0; i < LRU_GEN_LISTS_PER_SLOT; i++)
		for (int mark = 0; mark < LRU_GEN_NR_MARKS; mark++)
			INIT_LIST_HEAD(&lru_gen_nth_tail(gens, i)[mark]);
}

static __always_inline struct lru_gen_list *
folio_list(struct lru_gen_gens *gens, const struct folio *folio, int slot, int class)
{
	return &gens->lists[slot][folio_is_file_lru(folio)][class][folio_zonenum(folio)];
}

static void splice_list(struct lru_gen_list *from, struct lru_gen_list *to)
{
	list_splice_tail_init(&from->folios, &to->folios);
	lru_gen_resize(&to->nr_pages, from->nr_pages);
	WRITE_ONCE(from->nr_pages, 0);
}

/**
 * lru_gen_touch_alike - Record a use of a listed folio, and of those like it that follow.
 * @gens: The generations.
 * @folios: The folios. They move to the head of the youngest generation.
 * @nr: Their number, at least one.
 * @use: What is known of the use, for lru_gen_effect_of().
 * @promoted: Receives the number of pages that left probation.
 *
 * Neighbours in a page table tend to share their history, and so their lists.
 *
 * Return: the number of folios dealt with.
 */
int lru_gen_touch_alike(struct lru_gen_gens *gens, struct folio **folios, int nr, unsigned int use,
			long *promoted)
{
	unsigned long route = READ_ONCE(folios[0]->flags.f) & LRU_GEN_ROUTE_FLAGS;
	bool was_protected = route & BIT(PG_active);
	bool protect = was_protected ||
		       lru_gen_effect_of(lru_gen_describe_use(gens, route, use)) == LRU_GEN_PROTECT;
	unsigned long set = lru_gen_slot_flags(gens->youngest) | BIT(PG_referenced);
	unsigned long reprieves = route & LRU_REFS_MASK;
	struct lru_gen_list *from, *to;
	long nr_pages = 0;
	int done = 0;

	if (was_protected && lru_gen_flags_slot(route) != gens->youngest)
		reprieves += ONE_REPRIEVE;
	set |= min3(reprieves, LRU_GEN_MAX_REPRIEVES * ONE_REPRIEVE, LRU_REFS_MASK);
	if (protect)
		set |= BIT(PG_active);
	from = folio_list(gens, folios[0], lru_gen_flags_slot(route), was_protected);
	to = folio_list(gens, folios[0], gens->youngest, protect);

	do {
		struct folio *folio = folios[done++];

		set_mask_bits(&folio->flags.f, LRU_GEN_MASK | LRU_REFS_MASK, set);
		list_move(&folio->lru, &to->folios);
		nr_pages += folio_nr_pages(folio);
	} while (done < nr && (READ_ONCE(folios[done]->flags.f) & LRU_GEN_ROUTE_FLAGS) == route);

	lru_gen_resize(&from->nr_pages, -nr_pages);
	lru_gen_resize(&to->nr_pages, nr_pages);
	*promoted = protect && !was_protected ? nr_pages : 0;
	return done;
}

/* The part of a list that has its oldest folio. It is empty only if the whole list is. */
struct list_head *lru_gen_oldest_part(struct lru_gen_gens *gens,
				      const struct lru_gen_source *source, int zone)
{
	struct list_head *parts = gens->tails[source->type][source->class].folios[zone];

	if (source->slot == LRU_GEN_OLDEST_SLOT)
		for (int mark = LRU_GEN_NR_MARKS - 1; mark >= 0; mark--)
			if (!list_empty(&parts[mark]))
				return &parts[mark];
	return &lru_gen_source_lists(gens, source)[zone].folios;
}

/* Draw one of @lists in proportion to its pages. Returns -1 if all are empty. */
int lru_gen_draw_zone(const struct lru_gen_list *lists, int max_zone)
{
	unsigned long total = 0;
	int choice = -1;

	for (int zone = 0; zone <= max_zone; zone++) {
		unsigned long nr_pages = lists[zone].nr_pages;

		total += nr_pages;
		if (nr_pages &&
		    (choice < 0 || lru_gen_draws_zone(nr_pages, total, get_random_u32())))
			choice = zone;
	}
	return choice;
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

/* Move @folio to the youngest generation, if it has a reprieve to spend on that. */
static bool reprieve(struct lru_gen_gens *gens, struct folio *folio, struct lru_gen_list *from)
{
	unsigned long reprieves = READ_ONCE(folio->flags.f) & LRU_REFS_MASK;
	struct lru_gen_list *to;

	if (!reprieves)
		return false;

	to = folio_list(gens, folio, gens->youngest, LRU_GEN_PROTECTED);
	set_mask_bits(&folio->flags.f, LRU_GEN_MASK | LRU_REFS_MASK,
		      lru_gen_slot_flags(gens->youngest) | (reprieves - ONE_REPRIEVE));
	list_move(&folio->lru, &to->folios);
	lru_gen_resize(&from->nr_pages, -folio_nr_pages(folio));
	lru_gen_resize(&to->nr_pages, folio_nr_pages(folio));
	return true;
}

/**
 * lru_gen_isolate - Take the longest unused folios of one list for eviction.
 * @gens: The generations.
 * @source: The list's slot, type and class.
 * @zone: Its zone.
 * @nr_pages: How many pages to look at, besides those that get a reprieve.
 * @mapped: What to do with mapped folios.
 * @isolated: Receives the folios, each with a reference.
 * @scanned: Receives the number of pages looked at.
 *
 * shrink_folio_list() wants PG_active clear, so the class moves to
 * PG_workingset, where the shadow entry will find it.
 *
 * Return: the number of pages isolated.
 */
unsigned long lru_gen_isolate(struct lru_gen_gens *gens, const struct lru_gen_source *source,
			      int zone, unsigned long nr_pages, enum lru_gen_mapped mapped,
			      struct list_head *isolated, unsigned long *scanned)
{
	struct lru_gen_list *list = &lru_gen_source_lists(gens, source)[zone];
	unsigned long reprieves = source->reprieves ? nr_pages * LRU_GEN_REPRIEVES_PER_PAGE : 0;
	unsigned long clear = LRU_GEN_MASK | LRU_REFS_MASK | BIT(PG_active);
	struct list_head *part = lru_gen_oldest_part(gens, source, zone);
	unsigned long set = 0, seen = 0, taken = 0;

	if (source->class == LRU_GEN_PROTECTED)
		set = BIT(PG_workingset) | BIT(PG_referenced);
	else if (source->slot != LRU_GEN_DOOMED_SLOT)
		clear |= BIT(PG_workingset);

	nr_pages = min(nr_pages, list->nr_pages);
	while (seen < nr_pages && !list_empty(part)) {
		struct folio *folio = lru_to_folio(part);
		long size = folio_nr_pages(folio);

		if (reprieves && reprieve(gens, folio, list)) {
			reprieves--;
			size = 0;
		} else if (mapped == LRU_GEN_MAPPED_RENEW && folio_mapped(folio)) {
			lru_gen_unlink(gens, folio);
			lru_gen_forget_age(folio);
			lru_gen_link(gens, folio, false);
		} else if ((mapped == LRU_GEN_MAPPED_TAKE || !folio_mapped(folio)) &&
			   claim_folio(folio)) {
			set_mask_bits(&folio->flags.f, clear, set);
			list_move(&folio->lru, isolated);
			taken += size;
		} else {
			list_move(&folio->lru, &list->folios);
		}

		seen += size;
		if (list_empty(part))
			part = lru_gen_oldest_part(gens, source, zone);
	}

	lru_gen_resize(&list->nr_pages, -taken);
	lru_gen_resize(&gens->nr_pages[source->type], -taken);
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

	lru_gen_resize(&from->nr_pages, -moved);
	lru_gen_resize(&to->nr_pages, moved);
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

/* A mark may have been set just after @now was read. On 32 bits the sign cannot tell. */
static unsigned long time_since(unsigned long then, unsigned long now)
{
	return then - now < LRU_GEN_TURNOVER ? 0 : now - then;
}

/* The last part of @tail that has folios in the zones up to @max_zone, or -1. */
static int last_mark(const struct lru_gen_tail *tail, int max_zone)
{
	for (int mark = LRU_GEN_NR_MARKS - 1; mark >= 0; mark--)
		for (int zone = 0; zone <= max_zone; zone++)
			/* Without the lru_lock the answer is an estimate. */
			if (!data_race(list_empty(&tail->folios[zone][mark])))
				return mark;
	return -1;
}

/* If it is time, move the oldest generation's folios behind a new mark, and give up the last. */
static void set_mark(struct lru_gen_gens *gens, int type, int class, unsigned long now)
{
	struct lru_gen_list *lists = gens->lists[LRU_GEN_OLDEST_SLOT][type][class];
	unsigned long closed = gens->birth[LRU_GEN_OLDEST_AGE - 1].clock;
	struct lru_gen_tail *tail = &gens->tails[type][class];
	const int last = LRU_GEN_NR_MARKS - 1;
	bool full = last_mark(tail, MAX_NR_ZONES - 1) == last;

	if (!lru_gen_mark_due(closed - tail->used_before[0],
			      full ? now - tail->used_before[last] : 0))
		return;

	for (int zone = 0; zone < MAX_NR_ZONES; zone++) {
		struct list_head *parts = tail->folios[zone];

		for (int mark = last; mark; mark--)
			list_splice_init(&parts[mark - 1], &parts[mark]);
		list_splice_init(&lists[zone].folios, &parts[0]);
	}
	for (int mark = last; mark >= 0; mark--)
		WRITE_ONCE(tail->used_before[mark], mark ? tail->used_before[mark - 1] : closed);
}

/* Open a generation. The oldest keeps its time of birth, since it keeps its folios. */
void lru_gen_open(struct lru_gen_gens *gens, unsigned long now)
{
	for (int age = LRU_GEN_OLDEST_AGE - 1; age >= 0; age--) {
		struct lru_gen_birth *birth = &gens->birth[age];

		WRITE_ONCE(birth->clock, age ? birth[-1].clock : now);
		WRITE_ONCE(birth->jiffies, age ? birth[-1].jiffies : jiffies);
	}

	for_each_lru_gen_type(type)
		for_each_lru_gen_class(class)
			set_mark(gens, type, class, now);

	WRITE_ONCE(gens->youngest, lru_gen_age_slot(gens, LRU_GEN_OLDEST_AGE - 1));
	WRITE_ONCE(gens->max_seq, gens->max_seq + 1);
	WRITE_ONCE(gens->aged_at, now);
}

/* If the youngest generation is empty, it can serve as the next one. Returns whether it does. */
bool lru_gen_reuse_youngest(struct lru_gen_gens *gens, unsigned long now)
{
	for (int i = 0; i < LRU_GEN_LISTS_PER_SLOT; i++)
		if (lru_gen_nth_list(gens, gens->youngest, i)->nr_pages)
			return false;

	WRITE_ONCE(gens->aged_at, now);
	return true;
}

/*
 * Hand all of @child's folios to @parent, without visiting them. They keep
 * their slots: the oldest stay oldest, the others may change age among the
 * younger three. Within a list, or a part of one, they are the first to go.
 */
void lru_gen_splice(struct lru_gen_gens *child, struct lru_gen_gens *parent)
{
	for (int slot = 0; slot < LRU_GEN_NR_SLOTS; slot++)
		for (int i = 0; i < LRU_GEN_LISTS_PER_SLOT; i++)
			splice_list(lru_gen_nth_list(child, slot, i),
				    lru_gen_nth_list(parent, slot, i));

	for (int i = 0; i < LRU_GEN_LISTS_PER_SLOT; i++)
		for (int mark = 0; mark < LRU_GEN_NR_MARKS; mark++)
			list_splice_tail_init(&lru_gen_nth_tail(child, i)[mark],
					      &lru_gen_nth_tail(parent, i)[mark]);

	for_each_lru_gen_type(type) {
		lru_gen_resize(&parent->nr_pages[type], child->nr_pages[type]);
		WRITE_ONCE(child->nr_pages[type], 0);
	}
}

static __always_inline unsigned long count_pages(const struct lru_gen_list *lists, int max_zone)
{
	unsigned long nr_pages = 0;

	for (int zone = 0; zone <= max_zone; zone++)
		nr_pages += READ_ONCE(lists[zone].nr_pages);
	return nr_pages;
}

/* Whether much protected memory of @type is in the oldest generation. Context: any. */
bool lru_gen_has_stale(const struct lru_gen_gens *gens, int type)
{
	return count_pages(gens->lists[LRU_GEN_OLDEST_SLOT][type][LRU_GEN_PROTECTED],
			   MAX_NR_ZONES - 1) > lru_gen_nr_pages(gens) / LRU_GEN_SLACK_SHARE;
}

/* A generation's pages were last used before the next one opened. */
static unsigned long idle_time(const struct lru_gen_gens *gens, const struct lru_gen_tail *tail,
			       int age, int max_zone, unsigned long now)
{
	int mark = age == LRU_GEN_OLDEST_AGE ? last_mark(tail, max_zone) : -1;

	if (mark >= 0)
		return time_since(READ_ONCE(tail->used_before[mark]), now);
	return age ? time_since(READ_ONCE(gens->birth[age - 1].clock), now) : 0;
}

static void count_doomed(const struct lru_gen_gens *gens, int type, int max_zone,
			 struct lru_gen_sizes *sizes)
{
	sizes->doomed[type] = count_pages(gens->lists[LRU_GEN_DOOMED_SLOT][type][LRU_GEN_PROBATION],
					  max_zone);
	sizes->capacity += sizes->doomed[type];
}

/* Count the pages of @types in the zones up to @max_zone. Context: any. */
void lru_gen_count_sizes(const struct lru_gen_gens *gens, unsigned int types, int max_zone,
			 unsigned long now, struct lru_gen_sizes *sizes)
{
	memset(sizes, 0, sizeof(*sizes));
	sizes->max_seq = READ_ONCE(gens->max_seq);
	sizes->since_aging = time_since(READ_ONCE(gens->aged_at), now);
	if (types & LRU_GEN_DOOMED_ANON)
		count_doomed(gens, LRU_GEN_ANON, max_zone, sizes);

	for_each_lru_gen_type(type) {
		if (!(types & BIT(type)) || !READ_ONCE(gens->nr_pages[type]))
			continue;

		for (int age = 0; age < LRU_GEN_NR_GENS; age++) {
			int slot = lru_gen_age_slot(gens, age);

			for_each_lru_gen_class(class) {
				long nr = count_pages(gens->lists[slot][type][class], max_zone);

				sizes->pages[type][class][age] = nr;
				sizes->totals[type][class] += nr;
				sizes->capacity += nr;
			}
		}

		for_each_lru_gen_class(class)
			sizes->idle[type][class] = idle_time(gens, &gens->tails[type][class],
							     lru_gen_oldest_age(sizes, type, class),
							     max_zone, now);

		count_doomed(gens, type, max_zone, sizes);
	}
}
