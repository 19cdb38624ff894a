// SPDX-License-Identifier: GPL-2.0
/*
 * Which page tables are worth walking.
 *
 * A table with few accessed entries is cheaper to leave to the rmap. One hashed
 * bit marks such a table as cold, and walks skip it three times in four. The
 * fourth walk, or a look-around that finds it busy, clears the bit.
 *
 * Since a mark needs no expiry, one bitmap serves all lruvecs. Collisions and
 * races only delay a walk: eviction checks the rmap in any case.
 */
#include <linux/hash.h>
#include <linux/slab.h>

#include "aging.h"

/* Bits for each table's worth of RAM. Sharing makes for more tables than that. */
#define BITS_PER_TABLE		32

struct lru_gen_filter lru_gen_table_filter __ro_after_init;

/* Whether the walk for generation @seq should skip the table that @key stands for. */
bool lru_gen_filter_skips(const struct lru_gen_filter *filter, unsigned long key,
			  unsigned long seq)
{
	unsigned long bit;

	if (!filter->cold)
		return false;

	bit = hash_long(key, filter->order);
	/* One look in the life of a generation, so that no use is older than all of them. */
	return test_bit(bit, filter->cold) && (bit + seq) % LRU_GEN_NR_GENS;
}

/* Record that @young of @seen entries had been accessed. */
void lru_gen_filter_note(struct lru_gen_filter *filter, unsigned long key, int young, int seen)
{
	bool cold = young * LRU_GEN_PTES_PER_RMAP < seen;
	unsigned long bit;

	if (!filter->cold)
		return;

	bit = hash_long(key, filter->order);
	if (test_bit(bit, filter->cold) != cold)
		assign_bit(bit, filter->cold, cold);
}

/* If this fails, every table is walked. */
static int __init lru_gen_filter_init(void)
{
	struct lru_gen_filter *filter = &lru_gen_table_filter;
	unsigned long nr_tables = totalram_pages() / PTRS_PER_PTE;

	/* From 512 bytes, for a tiny machine's many sparse tables, to 32 MiB at 16 TiB. */
	filter->order = clamp(order_base_2(nr_tables * BITS_PER_TABLE), 12, 28);
	filter->cold = kvcalloc(BITS_TO_LONGS(BIT(filter->order)), sizeof(long), GFP_KERNEL);
	return 0;
}
core_initcall(lru_gen_filter_init);
