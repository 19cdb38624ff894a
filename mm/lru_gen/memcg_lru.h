/* SPDX-License-Identifier: GPL-2.0 */
/* The queues of a memcg LRU. They know members, and nothing of memcgs or folios. */
#ifndef _MM_LRU_GEN_MEMCG_LRU_H
#define _MM_LRU_GEN_MEMCG_LRU_H

#include "policy/policy.h"

/**
 * struct lru_gen_visit - A reclaimer's hold on a member.
 * @member: Whom it visits.
 * @lap: The turn that the visit is part of.
 * @credit: What @member had left to give. If not positive, the turn begins.
 * @quota: What a turn that begins adds to that.
 * @last_band: Beyond this band, other members are cheaper.
 * @band: Set by the reclaimer: where @member belongs now.
 * @size: Set by the reclaimer: what its turns are to be in proportion to.
 * @taken: Set by the reclaimer: pages that count against the turn.
 * @exhausted: Set by the reclaimer: @member has no more to give in this turn.
 * @locks: Shard locks taken for this visit.
 */
struct lru_gen_visit {
	struct lru_gen_member *member;
	unsigned long lap;
	long credit;
	long quota;
	int last_band;
	int band;
	unsigned long size;
	long taken;
	bool exhausted;
	int locks;
};

/* Keeps a member from being freed. It is called under the shard's lock. */
typedef void lru_gen_pin_fn(struct lru_gen_member *member);

void lru_gen_init_memcg_lru(struct lru_gen_memcg_lru *lru, struct lru_gen_shard *shards,
			    unsigned int nr_shards);
void lru_gen_member_online(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member,
			   unsigned int id);
void lru_gen_member_offline(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member);
void lru_gen_member_changed(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member);
void lru_gen_member_leave(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member);

struct lru_gen_member *lru_gen_next_changed(struct lru_gen_memcg_lru *lru, unsigned int shard,
					    unsigned long now, lru_gen_pin_fn *pin);
struct lru_gen_member *lru_gen_next_due(struct lru_gen_memcg_lru *lru, unsigned int shard,
					unsigned long now, lru_gen_pin_fn *pin);
void lru_gen_end_review(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member, int band,
			unsigned long size, bool finished);

unsigned int lru_gen_count_members(const struct lru_gen_memcg_lru *lru, int last_band);
int lru_gen_next_band(const struct lru_gen_memcg_lru *lru, int after);
bool lru_gen_pick(struct lru_gen_memcg_lru *lru, int min_last_band, unsigned int shard,
		  lru_gen_pin_fn *pin, struct lru_gen_visit *visit);
bool lru_gen_put_back(struct lru_gen_memcg_lru *lru, struct lru_gen_visit *visit);

#endif /* _MM_LRU_GEN_MEMCG_LRU_H */
