// SPDX-License-Identifier: GPL-2.0
/*
 * A memcg's life in the multi-gen LRU: when it is on a node's memcg LRU, in
 * which generation, and what becomes of its folios when it dies.
 */
#include <linux/shrinker.h>

#include "internal.h"
#include "memcg_lru.h"

/* Longer than a runnable task waits for a CPU, or a busy one goes without a refault. */
#define IDLE_TIME	(2 * HZ)

void lru_gen_init_pgdat(struct pglist_data *pgdat)
{
	lru_gen_init_memcg_lru(&pgdat->memcg_lru);
}

static struct lru_gen *memcg_lru_gen(struct mem_cgroup *memcg, int nid)
{
	return &mem_cgroup_lruvec(memcg, NODE_DATA(nid))->lru_gen;
}

void lru_gen_online_memcg(struct mem_cgroup *memcg)
{
	int nid;

	if (mem_cgroup_disabled())
		return;

	for_each_node(nid) {
		struct lru_gen_member *member = &memcg_lru_gen(memcg, nid)->member;

		lru_gen_member_online(member, mem_cgroup_private_id(memcg));
		/* The root stands for the shrinkers that know no memcgs, and never leaves. */
		if (mem_cgroup_is_root(memcg))
			lru_gen_member_join(&NODE_DATA(nid)->memcg_lru, member);
	}
}

/* Its folios and slab have gone to the parent by now. */
void lru_gen_offline_memcg(struct mem_cgroup *memcg)
{
	int nid;

	for_each_node(nid)
		lru_gen_member_offline(&NODE_DATA(nid)->memcg_lru,
				       &memcg_lru_gen(memcg, nid)->member);
}

static void move_counters(atomic_long_t *from, atomic_long_t *to, int nr)
{
	for (int i = 0; i < nr; i++)
		atomic_long_add(atomic_long_xchg(&from[i], 0), &to[i]);
}

/*
 * Both lru_locks are held, with interrupts off. lru_reparent_memcg() moves the
 * active and inactive sizes, since a folio's class does not depend on its lruvec.
 */
void lru_gen_reparent(struct mem_cgroup *child, struct mem_cgroup *parent, int nid)
{
	struct lru_gen *from = memcg_lru_gen(child, nid);
	struct lru_gen *to = memcg_lru_gen(parent, nid);

	if (from->gens.nr_pages) {
		lru_gen_splice(&from->gens, &to->gens);
		lru_gen_note_folios(mem_cgroup_lruvec(parent, NODE_DATA(nid)));
	}

	for (int stat = 0; stat < LRU_GEN_NR_PAGE_STATS; stat++)
		move_counters(from->stats.pages[stat], to->stats.pages[stat], LRU_GEN_NR_TYPES);
#ifdef CONFIG_LRU_GEN_STATS
	move_counters(from->stats.events, to->stats.events, LRU_GEN_NR_EVENTS);
#endif
}

/* A shrinker has just set its bit for @memcg. */
void lru_gen_note_slab(struct mem_cgroup *memcg, int nid)
{
	struct lru_gen_member *member = &memcg_lru_gen(memcg, nid)->member;

	/* Pairs with lru_gen_leave_if_empty(): it sees the bit, or we see it gone. */
	smp_mb__after_atomic();
	if (!READ_ONCE(member->queued))
		lru_gen_member_join(&NODE_DATA(nid)->memcg_lru, member);
}

static bool has_slab(struct mem_cgroup *memcg, int nid)
{
	struct shrinker_info *info;

	guard(rcu)();
	info = rcu_dereference(memcg->nodeinfo[nid]->shrinker_info);
	for (int i = 0; info && i < info->map_nr_max / SHRINKER_UNIT_BITS; i++)
		if (READ_ONCE(info->unit[i]->map[0]))
			return true;
	return false;
}

/* Keep empty memcgs from costing anything. The first folio or slab object brings one back. */
void lru_gen_leave_if_empty(struct lruvec *lruvec)
{
	struct lru_gen_member *member = &lruvec->lru_gen.member;
	struct mem_cgroup *memcg = lruvec_memcg(lruvec);
	struct pglist_data *pgdat = lruvec_pgdat(lruvec);

	if (READ_ONCE(lruvec->lru_gen.gens.nr_pages) || mem_cgroup_is_root(memcg) ||
	    has_slab(memcg, pgdat->node_id))
		return;

	lruvec_lock_irq(lruvec);
	if (!lruvec->lru_gen.gens.nr_pages)
		lru_gen_member_leave(&pgdat->memcg_lru, member);
	lruvec_unlock_irq(lruvec);

	/* Pairs with lru_gen_note_slab(). */
	smp_mb();
	if (has_slab(memcg, pgdat->node_id))
		lru_gen_member_join(&pgdat->memcg_lru, member);
}

/* A queued member's memcg is online, so its reference count is not zero. */
void lru_gen_pin_memcg(struct lru_gen_member *member)
{
	css_get(&lruvec_memcg(lru_gen_member_lruvec(member))->css);
}

/* It misses nothing that it lost, and either does not run or only streams. */
bool lru_gen_has_spare_memory(struct lru_gen_member *member)
{
	struct lruvec *lruvec = lru_gen_member_lruvec(member);
	struct lru_gen *lru_gen = &lruvec->lru_gen;

	if (!READ_ONCE(lru_gen->gens.nr_pages) ||
	    lru_gen_is_within(READ_ONCE(lru_gen->feedback.busy_at), IDLE_TIME))
		return false;

	return READ_ONCE(lru_gen->feedback.streaming) || !lru_gen_ran_within(lruvec, IDLE_TIME);
}

/*
 * A memcg's effective protection derives from its parent's, and the memcg LRU
 * does not visit parents first. If an ancestor is losing the controller, the one
 * above it is calculated twice, which does no harm.
 */
void lru_gen_calculate_protection(struct mem_cgroup *memcg)
{
	struct cgroup *cgroup = memcg->css.cgroup;

	guard(rcu)();
	for (int level = 1; level < cgroup->level; level++) {
		struct cgroup_subsys_state *css = cgroup_e_css(cgroup_ancestor(cgroup, level),
							       &memory_cgrp_subsys);

		mem_cgroup_calculate_protection(NULL, mem_cgroup_from_css(css));
	}
	mem_cgroup_calculate_protection(NULL, memcg);
}
