/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where memory management calls into the multi-gen LRU.
 * See Documentation/mm/multigen_lru.rst.
 */
#ifndef _LINUX_LRU_GEN_H
#define _LINUX_LRU_GEN_H

#include <linux/jump_label.h>
#include <linux/mmzone.h>

struct address_space;
struct file_ra_state;
struct folio_batch;
struct page_vma_mapped_walk;

/**
 * struct lru_gen_shadow - The fields of a shadow entry. mm/workingset.c packs them.
 * @memcg_id: Private ID of the memcg that the folio was evicted from.
 * @pgdat: Its node.
 * @token: The multi-gen LRU's own record of the eviction.
 * @token_mask: The bits of @token that fit into the entry.
 * @workingset: The folio was evicted from the protected class.
 */
struct lru_gen_shadow {
	int memcg_id;
	struct pglist_data *pgdat;
	unsigned long token;
	unsigned long token_mask;
	bool workingset;
};

/* Called only if lru_gen_enabled(), so they need no stubs. */
bool lru_gen_mark_accessed(struct folio *folio);
void lru_gen_record_batch(struct folio_batch *fbatch);
bool lru_gen_found_by_rmap(struct folio *folio, int mappings, bool text);
bool lru_gen_look_around(struct page_vma_mapped_walk *pvmw, unsigned int nr);
void lru_gen_eviction(struct folio *folio, struct lru_gen_shadow *shadow);
void lru_gen_refault(struct folio *folio, const struct lru_gen_shadow *shadow);
bool lru_gen_test_recent(const struct lru_gen_shadow *shadow);
bool lru_gen_follows_stream(struct address_space *mapping, pgoff_t index);
bool lru_gen_doubts_trail(unsigned long trail, unsigned long window);
void lru_gen_limit_guess(struct address_space *mapping, struct file_ra_state *ra, pgoff_t index,
			 bool text);
bool lru_gen_maps_unused(struct folio *folio);
bool lru_gen_mark_part(struct folio *folio);

/* In mm/workingset.c. */
void lru_gen_unpack_shadow(void *shadow, bool file, struct lru_gen_shadow *fields);

#ifdef CONFIG_LRU_GEN

DECLARE_STATIC_KEY_FALSE(lru_gen_enabled_key);
DECLARE_STATIC_KEY_FALSE(lru_gen_switching_key);

static inline bool lru_gen_enabled(void)
{
	return static_branch_maybe(CONFIG_LRU_GEN_ENABLED, &lru_gen_enabled_key);
}

/* Folios are moving between the two LRUs, and reclaim must look at both. */
static inline bool lru_gen_switching(void)
{
	return static_branch_unlikely(&lru_gen_switching_key);
}

bool __lru_gen_add_folio(struct lruvec *lruvec, struct folio *folio, bool tail);
void __lru_gen_del_folio(struct lruvec *lruvec, struct folio *folio);

/* During a switch only the lruvec knows where a folio goes... */
static inline bool lru_gen_add_folio(struct lruvec *lruvec, struct folio *folio, bool tail)
{
	return lruvec->lru_gen.gens.enabled && __lru_gen_add_folio(lruvec, folio, tail);
}

/* ...and only the folio knows where it is. */
static inline bool lru_gen_del_folio(struct lruvec *lruvec, struct folio *folio)
{
	if (!(READ_ONCE(folio->flags.f) & LRU_GEN_MASK))
		return false;

	__lru_gen_del_folio(lruvec, folio);
	return true;
}

/* Make an isolated folio return to the youngest generation, not to its own. */
static inline void lru_gen_forget_age(struct folio *folio)
{
	if (READ_ONCE(folio->flags.f) & LRU_REFS_MASK)
		set_mask_bits(&folio->flags.f, LRU_REFS_MASK, 0);
}

static inline void lru_gen_migrate_age(struct folio *dst, const struct folio *src)
{
	set_mask_bits(&dst->flags.f, LRU_REFS_MASK, READ_ONCE(src->flags.f) & LRU_REFS_MASK);
}

void lru_gen_init_lruvec(struct lruvec *lruvec);
void lru_gen_init_pgdat(struct pglist_data *pgdat);

#else /* !CONFIG_LRU_GEN */

static inline bool lru_gen_enabled(void) { return false; }
static inline bool lru_gen_switching(void) { return false; }
static inline bool lru_gen_add_folio(struct lruvec *vec, struct folio *folio, bool tail)
{
	return false;
}

static inline bool lru_gen_del_folio(struct lruvec *vec, struct folio *folio) { return false; }
static inline void lru_gen_forget_age(struct folio *folio) {}
static inline void lru_gen_migrate_age(struct folio *dst, const struct folio *src) {}
static inline void lru_gen_init_lruvec(struct lruvec *vec) {}
static inline void lru_gen_init_pgdat(struct pglist_data *pgdat) {}

#endif /* CONFIG_LRU_GEN */

#if defined(CONFIG_LRU_GEN) && defined(CONFIG_MEMCG)
void lru_gen_online_memcg(struct mem_cgroup *memcg);
void lru_gen_reparent(struct mem_cgroup *child, struct mem_cgroup *parent, int nid);
void lru_gen_offline_memcg(struct mem_cgroup *memcg);
void lru_gen_note_slab(struct mem_cgroup *memcg, int nid);
#else
static inline void lru_gen_reparent(struct mem_cgroup *child, struct mem_cgroup *parent, int nid) {}
static inline void lru_gen_note_slab(struct mem_cgroup *memcg, int nid) {}
static inline void lru_gen_offline_memcg(struct mem_cgroup *memcg) {}
static inline void lru_gen_online_memcg(struct mem_cgroup *memcg) {}
#endif

#endif /* _LINUX_LRU_GEN_H */
