// SPDX-License-Identifier: GPL-2.0
/*
 * Counting evictions and refaults in per-CPU batches, so that the CPUs which
 * share an lruvec do not each write to its counters for every page.
 *
 * A tally is handed over when it is full, when it turns to another lruvec, at
 * its first page in each jiffy, and before its CPU prices any lruvec. So only
 * the end of a burst on another CPU is late.
 *
 * Context: Any task.
 */
/* Without SMP, local_lock.h does not bring this in. */
#include <linux/preempt.h>
#include <linux/local_lock.h>
#include <linux/percpu.h>

#include "gens.h"

/**
 * struct tally - What one CPU has yet to tell an lruvec.
 * @lock: Protects the rest.
 * @pgdat: The lruvec's node.
 * @memcg_id: Its memcg, which is not pinned.
 * @serial: Tells that from a later memcg with the same ID.
 * @handed_at: In jiffies.
 * @nr_pages: All that have been counted in @counts.
 * @counts: For the feedback, and for debugfs.
 */
struct tally {
	local_lock_t lock;
	struct pglist_data *pgdat;
	int memcg_id;
	u64 serial;
	unsigned long handed_at;
	unsigned long nr_pages;
	struct {
		struct lru_gen_news news;
		unsigned long refaulted[LRU_GEN_NR_TYPES];
		unsigned long admitted[LRU_GEN_NR_TYPES];
	} counts;
};

static DEFINE_PER_CPU(struct tally, tallies) = { .lock = INIT_LOCAL_LOCK(lock) };

static u64 serial_of(struct mem_cgroup *memcg)
{
#ifdef CONFIG_MEMCG
	if (memcg)
		return memcg->css.serial_nr;
#endif
	return 0;
}

static void hand_over(struct tally *tally)
{
	struct mem_cgroup *memcg;

	if (!tally->nr_pages)
		return;

	guard(rcu)();
	memcg = mem_cgroup_from_private_id(tally->memcg_id);
	if (serial_of(memcg) == tally->serial) {
		struct lruvec *lruvec = mem_cgroup_lruvec(memcg, tally->pgdat);

		lru_gen_add_news(&lruvec->lru_gen.feedback, &tally->counts.news);
		for_each_lru_gen_type(type) {
			if (!tally->counts.refaulted[type])
				continue;
			lru_gen_count_pages(lruvec, LRU_GEN_REFAULTED, type,
					    tally->counts.refaulted[type]);
			lru_gen_count_pages(lruvec, LRU_GEN_ADMITTED, type,
					    tally->counts.admitted[type]);
		}
	}
	memset(&tally->counts, 0, sizeof(tally->counts));
	tally->nr_pages = 0;
	tally->handed_at = jiffies;
}

static __always_inline struct tally *begin_count(struct mem_cgroup *memcg,
						 const struct lru_gen_shadow *shadow)
{
	struct tally *tally;

	local_lock(&tallies.lock);
	tally = this_cpu_ptr(&tallies);
	if (tally->serial != serial_of(memcg) || tally->pgdat != shadow->pgdat) {
		hand_over(tally);
		tally->pgdat = shadow->pgdat;
		tally->serial = serial_of(memcg);
	}
	tally->memcg_id = shadow->memcg_id;
	return tally;
}

static __always_inline void end_count(struct tally *tally, long nr_pages)
{
	tally->nr_pages += nr_pages;
	if (tally->nr_pages >= SWAP_CLUSTER_MAX || jiffies - tally->handed_at > 0)
		hand_over(tally);
	local_unlock(&tallies.lock);
}

/* @origin is the lruvec that @shadow names. Context: Under RCU. */
void lru_gen_tally_eviction(struct lruvec *origin, const struct lru_gen_shadow *shadow, int type,
			    long nr_pages)
{
	struct tally *tally = begin_count(lruvec_memcg(origin), shadow);

	tally->counts.news.evictions[type][shadow->workingset] += nr_pages;
	end_count(tally, nr_pages);
}

/* Likewise. */
void lru_gen_tally_refault(struct lruvec *origin, const struct lru_gen_shadow *shadow, int type,
			   long nr_pages, const struct lru_gen_refault *refault, bool admitted)
{
	struct tally *tally = begin_count(lruvec_memcg(origin), shadow);

	lru_gen_note_refault(&origin->lru_gen.feedback, &tally->counts.news, type, nr_pages,
			     refault);
	tally->counts.refaulted[type] += nr_pages;
	if (admitted)
		tally->counts.admitted[type] += nr_pages;
	end_count(tally, nr_pages);
}

void lru_gen_drain_tally(void)
{
	local_lock(&tallies.lock);
	hand_over(this_cpu_ptr(&tallies));
	local_unlock(&tallies.lock);
}
