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
 * PG_active      The protected class. It stays set on the lists, so the
 *                active and inactive counters mean reused and not reused.
 * PG_referenced  The folio has had its first use; the next one protects it.
 * LRU_REFS_MASK  Its age while it is off the lists, so that migration does not
 *                make it young. The field may be zero bits wide.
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
 * A folio's flags always name the list that it is on, and the sizes are exact
 * under the lru_lock. Sizes are in pages, as splits do not tell us.
 *
 * Lock order
 * ----------
 *   lru_gen_switch_lock
 *     cgroup_mutex, or without memcgs memory hotplug
 *       aging.lock            (reclaim only tries it)
 *         mmap_lock           (only ever tried)
 *           page table lock
 *             lru_lock, or a list_lru's lock
 *               shard lock
 *   aging.lock, or task_lock
 *     mm list lock
 */
#ifndef _MM_LRU_GEN_INTERNAL_H
#define _MM_LRU_GEN_INTERNAL_H

#include <linux/lru_gen.h>
#include <linux/memcontrol.h>
#include <linux/memory_hotplug.h>
#include <linux/mm_inline.h>

#define LRU_GEN_OLDEST_AGE	(LRU_GEN_NR_GENS - 1)
#define LRU_GEN_OLDEST_SLOT	0
#define LRU_GEN_DOOMED_SLOT	LRU_GEN_NR_GENS
#define LRU_GEN_RING_SIZE	(LRU_GEN_NR_GENS - 1)
#define LRU_GEN_ALL_TYPES	(BIT(LRU_GEN_ANON) | BIT(LRU_GEN_FILE))

/* Folios handled in one hold of the lru_lock, which is taken with interrupts off. */
#define LRU_GEN_LOCK_BATCH	64

#define for_each_lru_gen_type(type) \
	for (int type = 0; type < LRU_GEN_NR_TYPES; type++)

/* A range, since on 32 bits a stamp in jiffies may be too old for time_after(). */
static inline bool lru_gen_is_within(unsigned long stamp, unsigned long span)
{
	unsigned long now = jiffies;

	return time_in_range(stamp, now - span, now + span);
}

/*
 * Without memcgs the lruvec is part of its node, and is wiped when that comes
 * back. A memcg's are not, so its users need not wait for offlining, which has
 * no time limit.
 */
static inline void lru_gen_hold_nodes(void)
{
	if (mem_cgroup_disabled())
		get_online_mems();
}

static inline void lru_gen_release_nodes(void)
{
	if (mem_cgroup_disabled())
		put_online_mems();
}

DEFINE_LOCK_GUARD_0(lru_gen_nodes, lru_gen_hold_nodes(), lru_gen_release_nodes())

/* Generations and their lists: gens.c */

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

/**
 * struct lru_gen_census - A snapshot of an lruvec's sizes, to decide from without its lock.
 * @pages: For each type, class and age.
 * @totals: @pages summed over the ages.
 * @doomed: Pages that are to go next. They are not in @pages.
 * @capacity: All of the above.
 * @idle: For each age, the time for which its pages are known to have been unused.
 * @max_seq: The youngest generation.
 */
struct lru_gen_census {
	unsigned long pages[LRU_GEN_NR_TYPES][LRU_GEN_NR_CLASSES][LRU_GEN_NR_GENS];
	unsigned long totals[LRU_GEN_NR_TYPES][LRU_GEN_NR_CLASSES];
	unsigned long doomed[LRU_GEN_NR_TYPES];
	unsigned long capacity;
	unsigned long idle[LRU_GEN_NR_GENS];
	unsigned long max_seq;
};

void lru_gen_init_gens(struct lru_gen_gens *gens, bool enabled);
void lru_gen_link(struct lru_gen_gens *gens, struct folio *folio, bool tail);
void lru_gen_unlink(struct lru_gen_gens *gens, struct folio *folio);
int lru_gen_touch_alike(struct lru_gen_gens *gens, struct folio **folios, int nr, bool protect,
			long *promoted);
unsigned long lru_gen_isolate(struct lru_gen_gens *gens, const struct lru_gen_source *source,
			      int zone, unsigned long nr_pages, bool may_unmap,
			      struct list_head *isolated, unsigned long *scanned);
bool lru_gen_merge_oldest(struct lru_gen_gens *gens);
void lru_gen_open(struct lru_gen_gens *gens);
void lru_gen_splice(struct lru_gen_gens *child, struct lru_gen_gens *parent);
void lru_gen_take_census(const struct lru_gen_gens *gens, unsigned int types, int max_zone,
			 struct lru_gen_census *census);

/* The oldest age that has pages of @type and @class, or 0. */
static inline int lru_gen_oldest_age(const struct lru_gen_census *census, int type, int class)
{
	int age = LRU_GEN_OLDEST_AGE;

	while (age && !census->pages[type][class][age])
		age--;
	return age;
}

/* Accesses: access.c */

void lru_gen_record_accesses(struct lruvec *lruvec, struct folio **folios, int nr,
			     bool executable);

/* Refaults: refault.c */

/* What a shadow token says about an eviction. */
struct lru_gen_ghost {
	unsigned long distance;
	bool used;
	bool protected;
};

unsigned long lru_gen_pack_token(unsigned long clock, bool used, unsigned long mask);
struct lru_gen_ghost lru_gen_read_token(const struct lru_gen_shadow *shadow, unsigned long clock);

/* The feedback loop: feedback.c */

void lru_gen_note_eviction(struct lru_gen_feedback *feedback, int type, int class, long nr_pages);
bool lru_gen_judge_refault(struct lru_gen_feedback *feedback, int type, long nr_pages,
			   const struct lru_gen_ghost *ghost);
void lru_gen_update_feedback(struct lru_gen_feedback *feedback,
			     const struct lru_gen_census *census, unsigned long clock);
bool lru_gen_evicted_lately(const struct lru_gen_feedback *feedback, int type);
bool lru_gen_misses_new_cache(const struct lru_gen_feedback *feedback);
u64 lru_gen_respite(const struct lru_gen_feedback *feedback,
		    const struct lru_gen_census *census, int type, int class);

/* The choice of a list to evict from: balance.c */

#define LRU_GEN_MAX_TILT	8

/**
 * struct lru_gen_terms - What a reclaimer may take, and what it prefers.
 * @swappiness: Weight of anon against file, 0 to MAX_SWAPPINESS.
 * @tilt: Drawn for each batch, within LRU_GEN_MAX_TILT of zero. Positive favours evicting anon.
 * @min_age: For each class, the youngest age that may be evicted.
 * @blocked: Lists that have just yielded nothing.
 * @keep_horizon: Its choice says nothing about what a refault would displace.
 */
struct lru_gen_terms {
	int swappiness;
	int tilt;
	int min_age[LRU_GEN_NR_CLASSES];
	bool blocked[LRU_GEN_NR_TYPES][LRU_GEN_NR_CLASSES];
	bool keep_horizon;
};

bool lru_gen_choose(struct lru_gen *lru_gen, const struct lru_gen_census *census,
		    const struct lru_gen_terms *terms, struct lru_gen_source *source);
int lru_gen_choose_zone(const struct lru_gen_list *lists, int max_zone);

/* Aging: aging.c */

/**
 * struct lru_gen_walk - One step of a page-table walk.
 * @types: The types of folio to look at.
 * @budget: Entries that the step may still examine.
 * @thorough: Skip no idle process and no cold table.
 * @requested: User space asked for it, and can wait a little for an mmap_lock.
 * @may_defer: The types whose first uses it may leave, as allocations will drive another walk.
 */
struct lru_gen_walk {
	unsigned int types;
	long budget;
	bool thorough;
	bool requested;
	unsigned int may_defer;
};

bool lru_gen_turnover_due(const struct lru_gen_census *census);
bool lru_gen_age_step(struct lruvec *lruvec, const struct lru_gen_census *census,
		      struct lru_gen_walk *walk, bool min_ttl_applies);
int lru_gen_age_now(struct lruvec *lruvec, unsigned long seq, unsigned int types, bool thorough);

/* min_ttl_ms: min_ttl.c */

/* In jiffies. */
extern unsigned long lru_gen_min_ttl;

int lru_gen_ttl_min_age(const struct lru_gen_gens *gens, const struct lru_gen_census *census,
			unsigned long ttl, unsigned long now, bool *pending);

/* Page tables: walk.c, mm_list.c, filter.c */

struct lru_gen_filter {
	unsigned long *cold;
	unsigned int order;
};

extern struct lru_gen_filter lru_gen_table_filter;

bool lru_gen_filter_skips(const struct lru_gen_filter *filter, unsigned long key,
			  unsigned long seq);
void lru_gen_filter_note(struct lru_gen_filter *filter, unsigned long key, int young, int seen);

#ifdef CONFIG_LRU_GEN_WALKS_MMU
void lru_gen_rewind_mms(struct lruvec *lruvec);
struct mm_struct *lru_gen_peek_mm(struct lruvec *lruvec, struct lru_gen_walk *walk, bool *done);
void lru_gen_pass_mm(struct lruvec *lruvec, struct mm_struct *mm);
bool lru_gen_ran_within(struct lruvec *lruvec, unsigned long span);

void lru_gen_begin_walk(struct lruvec *lruvec);
bool lru_gen_walk_step(struct lruvec *lruvec, struct lru_gen_walk *walk);
#else
static inline bool lru_gen_ran_within(struct lruvec *lruvec, unsigned long span) { return false; }
static inline void lru_gen_begin_walk(struct lruvec *lruvec) {}
static inline bool lru_gen_walk_step(struct lruvec *lruvec, struct lru_gen_walk *walk)
{
	return true;
}
#endif

/* Eviction: evict.c */

int lru_gen_evict_now(struct lruvec *lruvec, unsigned long seq, int swappiness,
		      unsigned long nr_pages);

/* The runtime switch: switch.c */

#define LRU_GEN_FEATURE_CORE	BIT(0)
#define LRU_GEN_FEATURE_WALKS	BIT(1)
#define LRU_GEN_FEATURE_NONLEAF	BIT(2)

int lru_gen_parse_features(const char *text, unsigned int *features);
unsigned int lru_gen_features(void);
void lru_gen_set_features(unsigned int features);

/* debugfs: command.c, validate.c */

#define LRU_GEN_OWN_SWAPPINESS	(-1)

/**
 * struct lru_gen_command - One command written to debugfs.
 * @evict: Whether it is "-" and not "+".
 * @cgroup_id: The memcg's cgroup.
 * @nid: The node.
 * @seq: A generation.
 * @swappiness: Up to SWAPPINESS_ANON_ONLY, or LRU_GEN_OWN_SWAPPINESS.
 * @amount: To evict, the most pages. To age, nonzero for a thorough walk.
 */
struct lru_gen_command {
	bool evict;
	u64 cgroup_id;
	unsigned int nid;
	unsigned long seq;
	int swappiness;
	unsigned long amount;
};

int lru_gen_parse_command(char *text, struct lru_gen_command *command);
int lru_gen_run_commands(char *text);

struct seq_file;
const char *lru_gen_check_gens(struct lru_gen_gens *gens);
void lru_gen_show_check(struct seq_file *m, struct lruvec *lruvec);

/* Statistics */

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
