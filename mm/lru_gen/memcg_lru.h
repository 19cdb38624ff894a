/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_LRU_GEN_MEMCG_LRU_H
#define _MM_LRU_GEN_MEMCG_LRU_H

#include <linux/mmzone.h>

static inline struct lruvec *lru_gen_member_lruvec(struct lru_gen_member *member)
{
	return container_of(member, struct lruvec, lru_gen.member);
}

#ifdef CONFIG_MEMCG

/**
 * struct lru_gen_visit - A reclaimer's hold on a member.
 * @member: Whom it visits.
 * @gen: The generation that @member was found in.
 * @lap: The turn that the visit is part of.
 * @credit: What @member had left to give. If not positive, the turn begins.
 * @granted: Set by the reclaimer: the quota for a turn that began.
 * @taken: Set by the reclaimer: pages that count against the quota.
 * @forfeit: Set by the reclaimer: @member cannot give the rest of its quota.
 * @locks: Shard locks taken for this visit.
 */
struct lru_gen_visit {
	struct lru_gen_member *member;
	int gen;
	unsigned long lap;
	long credit;
	long granted;
	long taken;
	bool forfeit;
	int locks;
};

/* Both are called under the shard's lock. */
typedef void lru_gen_pin_fn(struct lru_gen_member *member);
typedef bool lru_gen_spare_fn(struct lru_gen_member *member);

/* The queues: memcg_lru.c */
void lru_gen_init_memcg_lru(struct lru_gen_memcg_lru *lru);
void lru_gen_member_online(struct lru_gen_member *member, unsigned int id);
void lru_gen_member_offline(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member);
void lru_gen_member_join(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member);
void lru_gen_member_leave(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member);
void lru_gen_survey(struct lru_gen_memcg_lru *lru, unsigned int shard, lru_gen_spare_fn *spare);
bool lru_gen_pick(struct lru_gen_memcg_lru *lru, int gen, unsigned int shard,
		  lru_gen_pin_fn *pin, struct lru_gen_visit *visit);
bool lru_gen_put_back(struct lru_gen_memcg_lru *lru, struct lru_gen_visit *visit, int gen);
unsigned long lru_gen_quota(unsigned long size, unsigned long node_size, unsigned int nr_members);

static inline unsigned int lru_gen_nr_members(const struct lru_gen_memcg_lru *lru)
{
	return atomic_read(&lru->nr_members[LRU_GEN_MEMCG_YOUNG]) +
	       atomic_read(&lru->nr_members[LRU_GEN_MEMCG_OLD]);
}

/* Memcgs as members: memcg.c */
void lru_gen_pin_memcg(struct lru_gen_member *member);
bool lru_gen_has_spare_memory(struct lru_gen_member *member);
void lru_gen_leave_if_empty(struct lruvec *lruvec);
void lru_gen_calculate_protection(struct mem_cgroup *memcg);

/* The lru_lock orders this against lru_gen_leave_if_empty(). */
static inline void lru_gen_note_folios(struct lruvec *lruvec)
{
	struct lru_gen_member *member = &lruvec->lru_gen.member;

	if (unlikely(!READ_ONCE(member->queued)) && READ_ONCE(member->online))
		lru_gen_member_join(&lruvec->pgdat->memcg_lru, member);
}

#else

static inline void lru_gen_note_folios(struct lruvec *lruvec) {}

#endif /* CONFIG_MEMCG */
#endif /* _MM_LRU_GEN_MEMCG_LRU_H */
