// SPDX-License-Identifier: GPL-2.0
/*
 * Switching features, and moving folios between the two LRUs on a live system.
 *
 * Each lruvec has its own flag that says where folios are added, so those that
 * are isolated or in a per-CPU batch land on the right lists whenever they
 * return. Until the last folio has moved, reclaim scans both kinds of list.
 */
#include <linux/cgroup.h>
#include <linux/ctype.h>

#include "control.h"
#include "gens.h"

/* A reclaimer that tests them on either side of a switch wastes one pass. */
DEFINE_STATIC_KEY_FALSE(lru_gen_enabled_key);
DEFINE_STATIC_KEY_FALSE(lru_gen_switching_key);

static DEFINE_MUTEX(lru_gen_switch_lock);
static unsigned int current_features __read_mostly;
static unsigned int boot_features __initdata = IS_ENABLED(CONFIG_LRU_GEN_ENABLED) ? UINT_MAX : 0;

static unsigned int supported_features(void)
{
	unsigned int features = LRU_GEN_FEATURE_CORE;

	if (IS_ENABLED(CONFIG_LRU_GEN_WALKS_MMU) && arch_has_hw_pte_young())
		features |= LRU_GEN_FEATURE_WALKS;
	if (arch_has_hw_nonleaf_pmd_young())
		features |= LRU_GEN_FEATURE_NONLEAF;
	return features;
}

unsigned int lru_gen_features(void)
{
	return READ_ONCE(current_features);
}

/* A mask in any base, or a word that starts with y or n. Unknown bits are no error. */
int lru_gen_parse_features(const char *text, unsigned int *features)
{
	switch (tolower(*text)) {
	case 'y':
		*features = UINT_MAX;
		return 0;
	case 'n':
		*features = 0;
		return 0;
	default:
		return kstrtouint(text, 0, features) ? -EINVAL : 0;
	}
}

static struct list_head *classic_list_to_drain(struct lruvec *lruvec)
{
	enum lru_list lru;

	for_each_evictable_lru(lru)
		if (!list_empty(&lruvec->lists[lru]))
			return &lruvec->lists[lru];
	return NULL;
}

/* Oldest first, so that the classic lists come out in order. */
static struct list_head *generation_list_to_drain(struct lru_gen_gens *gens)
{
	for (int age = LRU_GEN_NR_GENS; age >= 0; age--) {
		int slot = age == LRU_GEN_NR_GENS ? LRU_GEN_DOOMED_SLOT :
						    lru_gen_age_slot(gens, age);

		for (int i = 0; i < LRU_GEN_LISTS_PER_SLOT; i++) {
			struct lru_gen_source source = lru_gen_nth_source(slot, i);

			if (lru_gen_nth_list(gens, slot, i)->nr_pages)
				return lru_gen_oldest_part(gens, &source, i % MAX_NR_ZONES);
		}
	}
	return NULL;
}

/* Returns false when no folio is left on the wrong kind of list. */
static bool convert_batch(struct lruvec *lruvec, bool enable)
{
	struct lru_gen_gens *gens = &lruvec->lru_gen.gens;
	struct list_head *list;

	lruvec_lock_irq(lruvec);
	gens->enabled = enable;

	/* Search afresh each time: a use can move a folio to a list that was drained. */
	list = enable ? classic_list_to_drain(lruvec) : generation_list_to_drain(gens);
	for (int i = 0; list && !list_empty(list) && i < LRU_GEN_LOCK_BATCH; i++) {
		struct folio *folio = lru_to_folio(list);

		lruvec_del_folio(lruvec, folio);
		lru_gen_forget_age(folio);
		lruvec_add_folio(lruvec, folio);
	}
	lruvec_unlock_irq(lruvec);
	return list;
}

static void convert_memcg(struct mem_cgroup *memcg, bool enable)
{
	int nid;

	for_each_node(nid) {
		while (convert_batch(mem_cgroup_lruvec(memcg, NODE_DATA(nid)), enable))
			cond_resched();
		cond_resched();
	}
}

static void convert_all(bool enable)
{
	struct mem_cgroup *memcg;

	/* No lruvec may be made or reparented while the tree is half converted. */
	guard(lru_gen_nodes)();
	if (!mem_cgroup_disabled())
		cgroup_lock();

	memcg = mem_cgroup_iter(NULL, NULL, NULL);
	do {
		convert_memcg(memcg, enable);
		memcg = mem_cgroup_iter(NULL, memcg, NULL);
	} while (memcg);

	if (!mem_cgroup_disabled())
		cgroup_unlock();
}

/*
 * The keys take the CPU hotplug lock, which nests outside memory hotplug. An lruvec
 * that is made while they change is complete by the time that it can be converted.
 */
static void switch_core(bool enable)
{
	static_branch_enable(&lru_gen_switching_key);
	if (enable)
		static_branch_enable(&lru_gen_enabled_key);
	else
		static_branch_disable(&lru_gen_enabled_key);

	convert_all(enable);
	static_branch_disable(&lru_gen_switching_key);
}

void lru_gen_set_features(unsigned int features)
{
	features &= supported_features();

	guard(mutex)(&lru_gen_switch_lock);
	if ((features ^ current_features) & LRU_GEN_FEATURE_CORE)
		switch_core(features & LRU_GEN_FEATURE_CORE);
	WRITE_ONCE(current_features, features);
}

static int __init lru_gen_setup(char *text)
{
	if (lru_gen_parse_features(text, &boot_features))
		pr_warn("lru_gen=%s is not y, n or a mask, and is ignored\n", text);
	return 1;
}
__setup("lru_gen=", lru_gen_setup);

/* By now all CPUs are up, so what they support is known. */
static int __init lru_gen_switch_init(void)
{
	lru_gen_set_features(boot_features);
	return 0;
}
subsys_initcall(lru_gen_switch_init);
