/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Two things are known about each evictable folio, and they are kept apart.
 *
 * Its generation says when it was last seen in use. Its class says whether it
 * has been used more than once. Every pair has a list for each type and zone:
 *
 *                  age 0       age 1       age 2       age 3
 *               +-----------+-----------+-----------+-----------+
 *   protected   |  reused  -->         -->         -->         --> evict
 *               +-----^-----+-----------+-----------+-----------+
 *   probation   |   new    -->         -->         -->         --> evict
 *               +-----------+-----------+-----------+-----------+
 *                                                   doomed     --> evict first
 *
 * Flags
 * -----
 * LRU_GEN_MASK   The slot plus one while the folio is on one of our lists,
 *                else zero. Only the lru_lock's holder changes it.
 * PG_active      The protected class. It stays set on the lists.
 * PG_referenced  The folio has had its first use; the next one protects it.
 * LRU_REFS_MASK  On a list, its reprieves: one for each generation in which it
 *                was used after that of its promotion. Off the lists its age,
 *                so that migration does not make it young. The field may be
 *                zero bits wide.
 * PG_workingset  When evicted: it came from the protected class. When read
 *                back: the wait for it is a memory stall.
 *
 * Slots
 * -----
 * The oldest generation always has slot 0, and the other three take turns in
 * slots 1 to 3. To open a generation, the second oldest is merged into slot 0,
 * so a folio is relabelled once at most however long it lies idle. Every slot
 * is valid in every lruvec, which lets reparenting splice lists unseen.
 *
 * The merge would forget for how long the oldest folios have been idle. So each
 * list of slot 0 goes on behind a few marks, which are set by the clock and move
 * by splicing: see struct lru_gen_tail.
 *
 * A folio's flags always name the list that it is on, and the sizes are exact
 * under the lru_lock. Sizes are in pages, as splits do not tell us.
 */
#ifndef _MM_LRU_GEN_GENS_H
#define _MM_LRU_GEN_GENS_H

#include "control.h"
#include "internal.h"
#include "policy/use.h"

#define LRU_GEN_OLDEST_SLOT	0
#define LRU_GEN_DOOMED_SLOT	LRU_GEN_NR_GENS
#define LRU_GEN_RING_SIZE	(LRU_GEN_NR_GENS - 1)
/* In a mask of types: of anon, only the doomed folios. */
#define LRU_GEN_DOOMED_ANON	BIT(LRU_GEN_NR_TYPES)

static inline unsigned long lru_gen_slot_flags(int slot)
{
	return (slot + 1UL) << LRU_GEN_PGOFF;
}

/* Negative if the folio is on none of our lists. */
static inline int lru_gen_flags_slot(unsigned long flags)
{
	return (int)((flags & LRU_GEN_MASK) >> LRU_GEN_PGOFF) - 1;
}

static inline int lru_gen_folio_slot(const struct folio *folio)
{
	return lru_gen_flags_slot(READ_ONCE(folio->flags.f));
}

static inline int lru_gen_age_slot(const struct lru_gen_gens *gens, int age)
{
	int slot = READ_ONCE(gens->youngest) - age;

	if (age >= LRU_GEN_OLDEST_AGE)
		return LRU_GEN_OLDEST_SLOT;
	return slot > 0 ? slot : slot + LRU_GEN_RING_SIZE;
}

static inline int lru_gen_slot_age(const struct lru_gen_gens *gens, int slot)
{
	int age = READ_ONCE(gens->youngest) - slot;

	if (slot == LRU_GEN_OLDEST_SLOT || slot == LRU_GEN_DOOMED_SLOT)
		return LRU_GEN_OLDEST_AGE;
	return age >= 0 ? age : age + LRU_GEN_RING_SIZE;
}

static inline enum lru_list lru_gen_counter(int type, int class)
{
	return LRU_BASE + type * LRU_FILE + class * LRU_ACTIVE;
}

/* The lists of one slot, type and class, in all zones. */
struct lru_gen_source {
	int slot;
	int type;
	int class;
	/* For lru_gen_isolate(): folios that have a reprieve spend it. */
	bool reprieves;
};

static inline struct lru_gen_list *lru_gen_source_lists(struct lru_gen_gens *gens,
							const struct lru_gen_source *source)
{
	return gens->lists[source->slot][source->type][source->class];
}

/* For visiting all the lists of a slot, whatever they hold. */
#define LRU_GEN_LISTS_PER_SLOT	(LRU_GEN_NR_TYPES * LRU_GEN_NR_CLASSES * MAX_NR_ZONES)

static inline struct lru_gen_source lru_gen_nth_source(int slot, unsigned int n)
{
	unsigned int i = n / MAX_NR_ZONES;

	return (struct lru_gen_source){ slot, i / LRU_GEN_NR_CLASSES, i % LRU_GEN_NR_CLASSES };
}

static inline struct lru_gen_list *lru_gen_nth_list(struct lru_gen_gens *gens, int slot,
						    unsigned int n)
{
	struct lru_gen_source source = lru_gen_nth_source(slot, n);

	return &lru_gen_source_lists(gens, &source)[n % MAX_NR_ZONES];
}

/* The parts in which the oldest generation's list number @n goes on. */
static inline struct list_head *lru_gen_nth_tail(struct lru_gen_gens *gens, unsigned int n)
{
	struct lru_gen_source source = lru_gen_nth_source(LRU_GEN_OLDEST_SLOT, n);

	return gens->tails[source.type][source.class].folios[n % MAX_NR_ZONES];
}

static inline unsigned long lru_gen_nr_pages(const struct lru_gen_gens *gens)
{
	return READ_ONCE(gens->nr_pages[LRU_GEN_ANON]) + READ_ONCE(gens->nr_pages[LRU_GEN_FILE]);
}

/* The flags that decide where a use takes a folio from, and where to. */
#define LRU_GEN_ROUTE_FLAGS	(LRU_GEN_MASK | LRU_REFS_MASK | BIT(PG_active) | \
				 BIT(PG_referenced) | BIT(PG_swapbacked) | \
				 (ZONES_MASK << ZONES_PGSHIFT))

/* What a folio's flags tell lru_gen_effect_of(). Text counts as such only on file pages. */
static __always_inline unsigned int lru_gen_describe_use(const struct lru_gen_gens *gens,
							 unsigned long flags, unsigned int use)
{
	if (flags & BIT(PG_swapbacked))
		use &= ~LRU_GEN_USE_TEXT;
	if (flags & BIT(PG_active))
		use |= LRU_GEN_USE_PROTECTED;
	if (flags & BIT(PG_referenced))
		use |= LRU_GEN_USE_AGAIN;
	if (lru_gen_flags_slot(flags) == LRU_GEN_DOOMED_SLOT)
		use |= LRU_GEN_USE_DOOMED;
	/* A folio on no list joins the youngest generation, if any. */
	if (!(flags & LRU_GEN_MASK) || lru_gen_flags_slot(flags) == READ_ONCE(gens->youngest))
		use |= LRU_GEN_USE_YOUNGEST;
	return use;
}

/* min_ttl_ms is a promise about every page. */
static inline bool lru_gen_is_sampled(bool protected)
{
	return lru_gen_samples_large(protected) && !READ_ONCE(lru_gen_min_ttl);
}

static __always_inline void lru_gen_resize(unsigned long *size, long delta)
{
	WRITE_ONCE(*size, *size + delta);
}

/* Under what a folio is counted. Adding one is a hot path, and works this out just once. */
struct lru_gen_entry {
	int type;
	int class;
	int zone;
	long nr_pages;
};

static __always_inline struct lru_gen_entry lru_gen_entry_of(const struct folio *folio)
{
	return (struct lru_gen_entry){ folio_is_file_lru(folio), folio_test_active(folio),
				       folio_zonenum(folio), folio_nr_pages(folio) };
}

/**
 * lru_gen_link - Put a folio on the list that its flags ask for.
 * @gens: The generations.
 * @folio: An evictable folio that is on no list.
 * @tail: Evict it before anything else. It must not be active.
 *
 * Context: The lru_lock is held.
 * Return: what the caller has to count.
 */
static __always_inline struct lru_gen_entry lru_gen_link(struct lru_gen_gens *gens,
							 struct folio *folio, bool tail)
{
	int age = (READ_ONCE(folio->flags.f) & LRU_REFS_MASK) >> LRU_REFS_PGOFF;
	int slot = tail ? LRU_GEN_DOOMED_SLOT : lru_gen_age_slot(gens, age);
	struct lru_gen_entry entry = lru_gen_entry_of(folio);
	struct lru_gen_list *list = &gens->lists[slot][entry.type][entry.class][entry.zone];

	VM_WARN_ON_ONCE_FOLIO(lru_gen_folio_slot(folio) >= 0, folio);
	VM_WARN_ON_ONCE_FOLIO(tail && entry.class, folio);

	set_mask_bits(&folio->flags.f, LRU_GEN_MASK | LRU_REFS_MASK, lru_gen_slot_flags(slot));
	list_add(&folio->lru, &list->folios);
	lru_gen_resize(&list->nr_pages, entry.nr_pages);
	lru_gen_resize(&gens->nr_pages[entry.type], entry.nr_pages);
	return entry;
}

/* Take a folio off its list. It remembers its age, for lru_gen_link() in any lruvec. */
static __always_inline struct lru_gen_entry lru_gen_unlink(struct lru_gen_gens *gens,
							   struct folio *folio)
{
	int slot = lru_gen_folio_slot(folio);
	unsigned long age = lru_gen_slot_age(gens, slot);
	struct lru_gen_entry entry = lru_gen_entry_of(folio);
	struct lru_gen_list *list = &gens->lists[slot][entry.type][entry.class][entry.zone];

	set_mask_bits(&folio->flags.f, LRU_GEN_MASK | LRU_REFS_MASK,
		      min(age << LRU_REFS_PGOFF, LRU_REFS_MASK));
	list_del(&folio->lru);
	lru_gen_resize(&list->nr_pages, -entry.nr_pages);
	lru_gen_resize(&gens->nr_pages[entry.type], -entry.nr_pages);
	return entry;
}

/* gens.c */

void lru_gen_init_gens(struct lru_gen_gens *gens, bool enabled);
int lru_gen_touch_alike(struct lru_gen_gens *gens, struct folio **folios, int nr, unsigned int use,
			long *promoted);
struct list_head *lru_gen_oldest_part(struct lru_gen_gens *gens,
				      const struct lru_gen_source *source, int zone);
int lru_gen_draw_zone(const struct lru_gen_list *lists, int max_zone);

/* What to do with a mapped folio that comes up for eviction. */
enum lru_gen_mapped {
	LRU_GEN_MAPPED_TAKE,
	/* Left in an old generation, it would hide the younger ones. */
	LRU_GEN_MAPPED_RENEW,
	/* But min_ttl_ms would take a younger generation for proof of use. */
	LRU_GEN_MAPPED_ROTATE,
};

unsigned long lru_gen_isolate(struct lru_gen_gens *gens, const struct lru_gen_source *source,
			      int zone, unsigned long nr_pages, enum lru_gen_mapped mapped,
			      struct list_head *isolated, unsigned long *scanned);
bool lru_gen_merge_oldest(struct lru_gen_gens *gens);
void lru_gen_open(struct lru_gen_gens *gens, unsigned long now);
bool lru_gen_reuse_youngest(struct lru_gen_gens *gens, unsigned long now);
void lru_gen_splice(struct lru_gen_gens *child, struct lru_gen_gens *parent);
bool lru_gen_has_stale(const struct lru_gen_gens *gens, int type);
void lru_gen_count_sizes(const struct lru_gen_gens *gens, unsigned int types, int max_zone,
			 unsigned long now, struct lru_gen_sizes *sizes);

/* access.c */

void lru_gen_record_accesses(struct lruvec *lruvec, struct folio **folios, int nr,
			     unsigned int use);

/* counters.c */

/* Whether reclaim has looked at @lruvec of late. Context: any. */
static inline bool lru_gen_is_pressed(const struct lruvec *lruvec)
{
	return jiffies - READ_ONCE(lruvec->lru_gen.inactive.pressed_at) <= LRU_GEN_LULL_JIFFIES;
}

void lru_gen_count_removal(struct lruvec *lruvec, int type, int class, int zone, long nr_pages);
void lru_gen_count_pressure(struct lruvec *lruvec, const struct lru_gen_sizes *sizes,
			    unsigned long promoted, unsigned long elapsed);
void lru_gen_count_reuse(struct lruvec *lruvec);

/* refault.c */

unsigned long lru_gen_pack_token(unsigned long now, bool used, unsigned long mask);
struct lru_gen_refault lru_gen_read_token(const struct lru_gen_shadow *shadow, unsigned long now);

/* tally.c */

void lru_gen_tally_eviction(struct lruvec *origin, const struct lru_gen_shadow *shadow, int type,
			    long nr_pages);
void lru_gen_tally_refault(struct lruvec *origin, const struct lru_gen_shadow *shadow, int type,
			   long nr_pages, const struct lru_gen_refault *refault, bool admitted);
void lru_gen_drain_tally(void);

/* validate.c */

const char *lru_gen_check_gens(struct lru_gen_gens *gens, struct lruvec *lruvec);
const char *lru_gen_check(struct lruvec *lruvec);

#endif /* _MM_LRU_GEN_GENS_H */
