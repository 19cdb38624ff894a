// SPDX-License-Identifier: GPL-2.0
/*
 * A memcg's life in the multi-gen LRU: which memcg LRUs its lruvecs are on, and
 * what becomes of its folios when it dies.
 */
#include <linux/shrinker.h>

#include "domain.h"
#include "gens.h"
#include "memcg_lru.h"

static int nr_members(struct lruvec *lruvec)
{
	return min(lruvec_memcg(lruvec)->css.cgroup->level + 1, LRU_GEN_NR_LEVELS);
}

/* The memcg LRU that an lruvec's member of @level belongs to. */
static struct lru_gen_memcg_lru *memcg_lru(struct lruvec *lruvec, int level)
{
	struct mem_cgroup *memcg = lruvec_memcg(lruvec);

	for (int above = memcg->css.cgroup->level - level; above; above--)
		memcg = parent_mem_cgroup(memcg);
	return &lru_gen_domain(memcg, lruvec_pgdat(lruvec))->memcg_lru;
}

/* Join the memcg LRUs of all domains, and have each look at the lruvec soon. Context: Any. */
void lru_gen_request_review(struct lruvec *lruvec)
{
	struct lru_gen_member *members = lruvec->lru_gen.members;

	/* Without pressure nobody reviews, and this takes no lock. */
	for (int level = 0; level < LRU_GEN_NR_LEVELS && READ_ONCE(members[level].online); level++)
		if (!READ_ONCE(members[level].changed))
			lru_gen_member_changed(memcg_lru(lruvec, level), &members[level]);
}

static void online_lruvec(struct lruvec *lruvec)
{
	struct lru_gen *lru_gen = &lruvec->lru_gen;
	unsigned long now = lru_gen_now(lruvec);

	lruvec_lock_irq(lruvec);
	lru_gen_init_feedback(&lru_gen->feedback, now);
	WRITE_ONCE(lru_gen->gens.aged_at, now);
	for (int age = 0; age < LRU_GEN_NR_GENS; age++)
		WRITE_ONCE(lru_gen->gens.birth[age].clock, now);
	lruvec_unlock_irq(lruvec);

	for (int level = 0; level < nr_members(lruvec); level++) {
		lru_gen->members[level].level = level;
		lru_gen_member_online(memcg_lru(lruvec, level), &lru_gen->members[level],
				      mem_cgroup_private_id(lruvec_memcg(lruvec)));
	}

	/* The root stands for the shrinkers that know no memcgs, and never leaves. */
	if (lru_gen_has_slab(lruvec))
		lru_gen_request_review(lruvec);
}

/* Context: Its ancestors are online, and nothing is charged to it yet. */
void lru_gen_online_memcg(struct mem_cgroup *memcg)
{
	int nid;

	if (mem_cgroup_disabled())
		return;

	lru_gen_init_memcg_lru(&memcg->lru_gen.domain.memcg_lru, &memcg->lru_gen.shard, 1);
	for_each_node(nid)
		online_lruvec(mem_cgroup_lruvec(memcg, NODE_DATA(nid)));
}

/* Context: Its descendants are offline, and its folios and slab have gone to the parent. */
void lru_gen_offline_memcg(struct mem_cgroup *memcg)
{
	int nid;

	if (mem_cgroup_disabled())
		return;

	for_each_node(nid) {
		struct lruvec *lruvec = mem_cgroup_lruvec(memcg, NODE_DATA(nid));

		for (int level = 0; level < nr_members(lruvec); level++)
			lru_gen_member_offline(memcg_lru(lruvec, level),
					       &lruvec->lru_gen.members[level]);
	}
}

static void move_counters(atomic_long_t *from, atomic_long_t *to, int nr)
{
	for (int i = 0; i < nr; i++)
		atomic_long_add(atomic_long_xchg(&from[i], 0), &to[i]);
}

/*
 * lru_reparent_memcg() moves the active and inactive sizes, since a folio's class
 * does not depend on its lruvec.
 *
 * Context: Both lru_locks are held, with interrupts off.
 */
void lru_gen_reparent(struct mem_cgroup *child, struct mem_cgroup *parent, int nid)
{
	struct lruvec *giver = mem_cgroup_lruvec(child, NODE_DATA(nid));
	struct lruvec *heir = mem_cgroup_lruvec(parent, NODE_DATA(nid));
	struct lru_gen *from = &giver->lru_gen, *to = &heir->lru_gen;

	lockdep_assert_held(&giver->lru_lock);
	lockdep_assert_held(&heir->lru_lock);

	if (lru_gen_nr_pages(&from->gens)) {
		lru_gen_splice(&from->gens, &to->gens);
		for (int zone = 0; zone < MAX_NR_ZONES; zone++) {
			to->inactive.nr_pages[zone] += from->inactive.nr_pages[zone];
			from->inactive.nr_pages[zone] = 0;
		}
		lru_gen_check_capacity(heir);
	}
	lru_gen_check_capacity(giver);

	for (int stat = 0; stat < LRU_GEN_NR_PAGE_STATS; stat++)
		move_counters(from->stats.pages[stat], to->stats.pages[stat], LRU_GEN_NR_TYPES);
#ifdef CONFIG_LRU_GEN_STATS
	move_counters(from->stats.events, to->stats.events, LRU_GEN_NR_EVENTS);
#endif
}

/* A shrinker has just set its bit for @memcg. Context: Any. */
void lru_gen_note_slab(struct mem_cgroup *memcg, int nid)
{
	/* Pairs with lru_gen_leave_if_empty(): it sees the bit, or we see it gone. */
	smp_mb__after_atomic();
	lru_gen_request_review(mem_cgroup_lruvec(memcg, NODE_DATA(nid)));
}

bool lru_gen_has_slab(struct lruvec *lruvec)
{
	struct mem_cgroup *memcg = lruvec_memcg(lruvec);
	struct shrinker_info *info;

	if (mem_cgroup_is_root(memcg))
		return true;

	guard(rcu)();
	info = rcu_dereference(memcg->nodeinfo[lruvec_pgdat(lruvec)->node_id]->shrinker_info);
	for (int i = 0; info && i < info->map_nr_max / SHRINKER_UNIT_BITS; i++)
		if (READ_ONCE(info->unit[i]->map[0]))
			return true;
	return false;
}

/*
 * Keep empty memcgs from costing anything. The first folio or slab object brings one back.
 *
 * Context: Takes the lru_lock, with interrupts on.
 */
void lru_gen_leave_if_empty(struct lru_gen_memcg_lru *lru, struct lru_gen_member *member)
{
	struct lruvec *lruvec = lru_gen_member_lruvec(member);
	struct lru_gen *lru_gen = &lruvec->lru_gen;

	if (lru_gen_nr_pages(&lru_gen->gens) || lru_gen_has_slab(lruvec))
		return;

	lruvec_lock_irq(lruvec);
	if (!lru_gen_nr_pages(&lru_gen->gens)) {
		/* So that any folio changes its capacity. */
		lru_gen->anon_stuck = false;
		lru_gen_check_capacity(lruvec);
		lru_gen_member_leave(lru, member);
	}
	lruvec_unlock_irq(lruvec);

	/* Pairs with lru_gen_note_slab(). */
	smp_mb();
	if (lru_gen_has_slab(lruvec))
		lru_gen_member_changed(lru, member);
}

/* A queued member's memcg is online, so its reference count is not zero. */
void lru_gen_pin_memcg(struct lru_gen_member *member)
{
	css_get(&lruvec_memcg(lru_gen_member_lruvec(member))->css);
}

/*
 * A memcg's effective memory.min and memory.low derive from its parent's, and the
 * memcg LRU does not visit parents first.
 */
void lru_gen_calculate_protection(struct mem_cgroup *target, struct mem_cgroup *memcg)
{
	int first = target ? target->css.cgroup->level + 1 : 1;
	struct cgroup *cgroup = memcg->css.cgroup;

	guard(rcu)();
	for (int level = first; level < cgroup->level; level++) {
		struct cgroup_subsys_state *css = cgroup_e_css(cgroup_ancestor(cgroup, level),
							       &memory_cgrp_subsys);

		/* The ancestor has gone offline, so @memcg has too. @css may be above @target. */
		if (css->cgroup->level != level)
			break;
		mem_cgroup_calculate_protection(target, mem_cgroup_from_css(css));
	}
	mem_cgroup_calculate_protection(target, memcg);
}
