// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping readahead from wasting memory that is short.
 *
 * Readahead follows streams, and it guesses: around a fault, and after a few
 * pages that happen to be cached. A wrong guess costs little while memory is
 * free. Under pressure it evicts a page, and where half of a file is cached,
 * chance alone keeps the guesses coming. So they are held back here, and
 * streams are not. The page cache and its shadows are all the state there is.
 */
#include <linux/pagemap.h>

#include "domain.h"
#include "gens.h"

/* On any node, since its memory need not come from the one that it runs on. */
static bool reader_is_pressed(void)
{
	struct mem_cgroup *memcg = get_mem_cgroup_from_current();
	bool pressed = false;
	int nid;

	for_each_node_state(nid, N_MEMORY)
		pressed = pressed || lru_gen_is_pressed(mem_cgroup_lruvec(memcg, NODE_DATA(nid)));
	mem_cgroup_put(memcg);
	return pressed;
}

/* The most that the reader's page cache could grow to. */
static unsigned long reader_room(void)
{
	unsigned long room = global_zone_page_state(NR_FREE_PAGES) +
			     global_node_page_state(NR_INACTIVE_FILE) +
			     global_node_page_state(NR_ACTIVE_FILE);
#ifdef CONFIG_MEMCG
	struct mem_cgroup *own = get_mem_cgroup_from_current();

	for (struct mem_cgroup *memcg = own; memcg; memcg = parent_mem_cgroup(memcg))
		room = min3(room, READ_ONCE(memcg->memory.max), READ_ONCE(memcg->memory.high));
	mem_cgroup_put(own);
#endif
	return room;
}

/* Whether a fault at @index follows a trail of cached pages that chance would hardly leave. */
bool lru_gen_follows_stream(struct address_space *mapping, pgoff_t index)
{
	unsigned long trail = LRU_GEN_TRAIL_BLOCKS * mapping_min_folio_nrpages(mapping);

	if (!LRU_GEN_FIND_STREAMS || index < trail)
		return false;

	guard(rcu)();
	return index - 1 - page_cache_prev_miss(mapping, index - 1, trail) >= trail;
}

/*
 * Whether a read that follows a cached @trail is to be taken for a random one even
 * so. That and the largest @window are counted in the file's smallest folios.
 */
bool lru_gen_doubts_trail(unsigned long trail, unsigned long window)
{
	return LRU_GEN_LIMIT_GUESSES && trail < min(LRU_GEN_TRAIL_BLOCKS, window) &&
	       reader_is_pressed();
}

static bool was_read_in_vain(struct address_space *mapping, pgoff_t index)
{
	void *entry = xa_load(&mapping->i_pages, index);
	struct lru_gen_shadow shadow;

	if (!xa_is_value(entry))
		return false;

	lru_gen_unpack_shadow(entry, true, &shadow);
	return !lru_gen_read_token(&shadow, 0).used;
}

/* Narrow the window from @start to before @end, which stays around @index. */
static void leave_out_vain(struct address_space *mapping, pgoff_t index, bool text, pgoff_t *start,
			   pgoff_t *end)
{
	pgoff_t edge = index;

	while (edge > *start && !was_read_in_vain(mapping, edge - 1))
		edge--;
	*start = edge;

	if (text) {
		edge = *end;
		while (edge > index + 1 && was_read_in_vain(mapping, edge - 1))
			edge--;
	} else {
		edge = index + 1;
		while (edge < *end && !was_read_in_vain(mapping, edge))
			edge++;
	}
	*end = edge;
}

/**
 * lru_gen_limit_guess - Narrow the window that a fault is about to read.
 * @mapping: The file.
 * @ra: The window. It may shrink to one page, and then starts no further one.
 * @index: The page that is wanted.
 * @text: It is of a program.
 *
 * The window ends at any page whose last stay in memory was in vain. So a page is
 * wasted at most once for each time that it is used. But the parts of a program
 * are used together, and each gap would cost a request: text loses only its end.
 *
 * Pages with no history are a bet, which is kept to a small share of memory. In
 * a file that cannot fit, it shrinks as it is lost.
 */
void lru_gen_limit_guess(struct address_space *mapping, struct file_ra_state *ra, pgoff_t index,
			 bool text)
{
	/* Threads share @ra without a lock, so it may not even contain @index by now. */
	const struct file_ra_state asked = data_race(*ra);
	unsigned int misses = text ? 0 : asked.mmap_miss;
	unsigned int halvings = min(misses / LRU_GEN_MISSES_TO_HALVE, BITS_PER_LONG - 1);
	unsigned long room = reader_room(), size;
	bool pressed = reader_is_pressed();
	bool fits = i_size_read(mapping->host) >> PAGE_SHIFT <= room;
	pgoff_t start, end;

	if (!LRU_GEN_LIMIT_GUESSES || (fits && !pressed))
		return;

	size = umin(room / LRU_GEN_GUESS_SHARE >> (fits ? 0 : halvings), asked.size);
	start = clamp(asked.start, index - min(index, size / 2), index);
	end = max(min(asked.start + asked.size, start + size), index + 1);
	if (pressed)
		leave_out_vain(mapping, index, text, &start, &end);

	start = mapping_align_index(mapping, start);
	end = round_up(end, mapping_min_folio_nrpages(mapping));
	if (end - start < asked.size) {
		WRITE_ONCE(ra->start, start);
		WRITE_ONCE(ra->size, end - start);
		WRITE_ONCE(ra->async_size, 0);
	}
}

/*
 * Whether fault-around is to leave @folio's accessed bits clear. Set, they would
 * pass for a use. But the CPU takes time to set one, so it has to matter.
 */
bool lru_gen_maps_unused(struct folio *folio)
{
	if (!LRU_GEN_MAP_UNUSED || !arch_has_hw_pte_young() || folio_test_active(folio))
		return false;

	guard(rcu)();
	return lru_gen_is_pressed(folio_lruvec(folio));
}
