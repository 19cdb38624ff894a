/* SPDX-License-Identifier: GPL-2.0 */
/*
 * State that the multi-gen LRU embeds in lruvecs, nodes, memcgs and mms.
 * mm/lru_gen/internal.h has the invariants and the lock order.
 */
#ifndef _LINUX_LRU_GEN_TYPES_H
#define _LINUX_LRU_GEN_TYPES_H

#include <linux/cache.h>
#include <linux/mutex_types.h>
#include <linux/page-flags-layout.h>
#include <linux/spinlock_types.h>
#include <linux/types.h>

#ifdef CONFIG_LRU_GEN

#define LRU_GEN_NR_GENS		4
/* One slot for each generation, and one for folios that are to go next. */
#define LRU_GEN_NR_SLOTS	(LRU_GEN_NR_GENS + 1)
/* Each divides the traffic on a lock, but the end of a lap has to look at them all. */
#define LRU_GEN_NR_SHARDS	8

/* Indexed by folio_is_file_lru(). */
enum lru_gen_type {
	LRU_GEN_ANON,
	LRU_GEN_FILE,
	LRU_GEN_NR_TYPES
};

/* Indexed by folio_test_active(). */
enum lru_gen_class {
	LRU_GEN_PROBATION,
	LRU_GEN_PROTECTED,
	LRU_GEN_NR_CLASSES
};

/* The two generations of the memcg LRU. */
enum lru_gen_memcg_gen {
	LRU_GEN_MEMCG_YOUNG,
	LRU_GEN_MEMCG_OLD,
	LRU_GEN_NR_MEMCG_GENS
};

struct lru_gen_list {
	struct list_head folios;
	unsigned long nr_pages;
};

struct lru_gen_birth {
	unsigned long clock;
	unsigned long jiffies;
};

/**
 * struct lru_gen_gens - The generations of one lruvec.
 * @enabled: New folios go here, not to the classic lists.
 * @youngest: The slot of generation @max_seq.
 * @max_seq: Sequence number of the youngest generation.
 * @clock: Pages that have arrived. The policy measures all time in this unit.
 * @nr_pages: Pages on all of @lists.
 * @birth: When each generation opened, youngest first.
 * @lists: The folios, most recently added first.
 *
 * Written under the lru_lock. Readers without it get estimates.
 */
struct lru_gen_gens {
	bool enabled;
	u8 youngest;
	unsigned long max_seq;
	unsigned long clock;
	unsigned long nr_pages;
	struct lru_gen_birth birth[LRU_GEN_NR_GENS];
	struct lru_gen_list lists[LRU_GEN_NR_SLOTS][LRU_GEN_NR_TYPES]
				 [LRU_GEN_NR_CLASSES][MAX_NR_ZONES];
};

/**
 * struct lru_gen_record - How evictions from one type and class turned out.
 * @new_evictions: Pages evicted since the last update.
 * @new_refaults: Pages that came back soon, since the last update.
 * @ghosts: Evicted pages that are still being watched for a refault.
 * @refaults: Decaying sum of @new_refaults.
 * @exposure: Decaying sum of the time for which @ghosts stayed away.
 */
struct lru_gen_record {
	atomic_long_t new_evictions;
	atomic_long_t new_refaults;
	unsigned long ghosts;
	unsigned long refaults;
	u64 exposure;
};

/**
 * struct lru_gen_feedback - What refaults have taught one lruvec.
 * @records: One for each kind of list that reclaim chooses between.
 * @decayed_at: The clock up to which @records have decayed.
 * @capacity: Pages that reclaim could choose from, when it last did.
 * @horizon: A refault from less than this long ago is admitted.
 * @busy_at: In jiffies, when this lruvec last showed that it has nothing to spare.
 * @streaming: It mostly holds file pages that pass through and do not return.
 *
 * Updated under the lru_lock, but for the atomics and @busy_at.
 */
struct lru_gen_feedback {
	struct lru_gen_record records[LRU_GEN_NR_TYPES][LRU_GEN_NR_CLASSES];
	unsigned long decayed_at;
	unsigned long capacity;
	unsigned long horizon;
	unsigned long busy_at;
	bool streaming;
};

/* An entry of an mm list: an mm, or the place where a walk will go on. */
struct lru_gen_mm_link {
	struct list_head list;
	bool is_cursor;
};

/**
 * struct lru_gen_mm_list - The processes of one memcg.
 * @lock: Protects @links.
 * @links: Of &struct lru_gen_mm_link.
 * @ran_at: In jiffies, when any of them was last seen on a CPU.
 */
struct lru_gen_mm_list {
	spinlock_t lock;	/* nests inside task_lock() */
	struct list_head links;
	unsigned long ran_at;
};

/**
 * struct lru_gen_mm - An mm's place on its memcg's list.
 * @link: The list entry.
 * @memcg: Whose list it is. Holds a reference; changes under the owner's task_lock().
 * @ran_at: In jiffies, when the mm was last seen on a CPU.
 */
struct lru_gen_mm {
	struct lru_gen_mm_link link;
	struct mem_cgroup *memcg;
	unsigned long ran_at;
};

enum lru_gen_phase {
	LRU_GEN_RESTING,
	LRU_GEN_WALKING,
	LRU_GEN_MERGING,
};

/**
 * struct lru_gen_aging - Progress towards the next generation.
 * @lock: Reclaim tries it, for one step. User space holds it for a whole walk.
 * @phase: What the next step does.
 * @requested: User space opened the youngest generation.
 * @cursor: Precedes the mm that the walk visits next.
 * @resume_mm: The mm that @resume_addr belongs to. Only ever compared.
 * @resume_addr: Where the last step ran out of budget.
 * @walk_began: In jiffies, when the current walk began.
 * @harvested_at: @walk_began of the last complete walk.
 */
struct lru_gen_aging {
	struct mutex lock;	/* all of the below */
	enum lru_gen_phase phase;
	bool requested;
	struct lru_gen_mm_link cursor;
	const struct mm_struct *resume_mm;
	unsigned long resume_addr;
	unsigned long walk_began;
	unsigned long harvested_at;
};

/**
 * struct lru_gen_member - An lruvec's place in its node's memcg LRU.
 * @queue_link: In the shard's queue for @gen.
 * @survey_link: In the shard's survey list, while young.
 * @lap: The lap in which its next turn is due.
 * @credit: Pages that it has yet to give in this turn. Negative is a debt to it.
 * @holders: Reclaimers that are working on it.
 * @shard: Its shard, for life.
 * @gen: Its &enum lru_gen_memcg_gen.
 * @online: Its memcg is online, so it may be queued.
 * @queued: It is on the lists.
 *
 * Protected by the shard's lock.
 */
struct lru_gen_member {
	struct list_head queue_link;
	struct list_head survey_link;
	unsigned long lap;
	long credit;
	unsigned int holders;
	u8 shard;
	u8 gen;
	bool online;
	bool queued;
};

struct lru_gen_shard {
	spinlock_t lock;	/* the lists, and the members on them */
	struct list_head queues[LRU_GEN_NR_MEMCG_GENS];
	struct list_head survey;
} ____cacheline_aligned_in_smp;

/**
 * struct lru_gen_memcg_lru - The memcgs that have memory on one node.
 * @laps: The current lap of each generation.
 * @nr_members: Members queued in each generation.
 * @shards: The members.
 */
struct lru_gen_memcg_lru {
	atomic_long_t laps[LRU_GEN_NR_MEMCG_GENS];
	atomic_t nr_members[LRU_GEN_NR_MEMCG_GENS];
	struct lru_gen_shard shards[LRU_GEN_NR_SHARDS];
};

/* Pages, counted for each type. */
enum lru_gen_page_stat {
	LRU_GEN_EVICTED,
	LRU_GEN_REFAULTED,
	LRU_GEN_ADMITTED,
	LRU_GEN_PROMOTED,
	LRU_GEN_NR_PAGE_STATS
};

/* Counted with CONFIG_LRU_GEN_STATS only. */
enum lru_gen_event {
	LRU_GEN_WALKS,
	LRU_GEN_MMS_WALKED,
	LRU_GEN_MMS_IDLE,
	LRU_GEN_TABLES_WALKED,
	LRU_GEN_TABLES_COLD,
	LRU_GEN_TABLES_UNACCESSED,
	LRU_GEN_PTES_YOUNG,
	LRU_GEN_LOOK_AROUNDS,
	LRU_GEN_MEMCG_VISITS,
	LRU_GEN_SHARD_LOCKS,
	LRU_GEN_NR_EVENTS
};

struct lru_gen_stats {
	atomic_long_t pages[LRU_GEN_NR_PAGE_STATS][LRU_GEN_NR_TYPES];
#ifdef CONFIG_LRU_GEN_STATS
	atomic_long_t events[LRU_GEN_NR_EVENTS];
#endif
};

/* Everything that the multi-gen LRU keeps for one memcg on one node. */
struct lru_gen {
	struct lru_gen_gens gens;
	struct lru_gen_feedback feedback;
	struct lru_gen_aging aging;
	struct lru_gen_member member;
	struct lru_gen_stats stats;
};

#endif /* CONFIG_LRU_GEN */
#endif /* _LINUX_LRU_GEN_TYPES_H */
