// SPDX-License-Identifier: GPL-2.0
/*
 * Exact LRU and Belady's optimum, from a cold cache.
 *
 * Neither needs page numbers. A cached page is known by the position of its
 * next access, and hits[] marks the positions that will find their page cached.
 */
#include <stdlib.h>

#include "replay.h"

/* For each access, the position of that page's next one, or the string's length. */
static __u32 *find_next_uses(const struct access_string *string)
{
	__u32 *next_use = alloc_array(string->length, sizeof(*next_use));
	__u32 *seen_at = alloc_array(string->nr_pages, sizeof(*seen_at));

	for (__u32 i = string->length; i--;) {
		/* Position 0 is no access's next, so it can stand for "not seen". */
		next_use[i] = seen_at[string->accesses[i]] ?: string->length;
		seen_at[string->accesses[i]] = i;
	}
	free(seen_at);
	return next_use;
}

static __u32 lru_misses(const __u32 *next_use, __u32 length, __u32 capacity, __u32 warm_up)
{
	bool *hits = alloc_array(length + 1, sizeof(*hits));
	__u32 cached = 0, misses = 0, oldest = 0;

	for (__u32 now = 0; now < length; now++) {
		if (!hits[now]) {
			misses += now >= warm_up;
			if (cached < capacity) {
				cached++;
			} else {
				/* Pass over accesses that were not their page's latest. */
				while (next_use[oldest] < now)
					oldest++;
				hits[next_use[oldest++]] = false;
			}
		}
		hits[next_use[now]] = true;
	}
	free(hits);
	return misses;
}

struct max_heap {
	__u32 *items;
	__u32 count;
};

static void heap_push(struct max_heap *heap, __u32 item)
{
	__u32 at = heap->count++;

	for (; at && heap->items[(at - 1) / 2] < item; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = item;
}

static __u32 heap_pop(struct max_heap *heap)
{
	__u32 *items = heap->items, top = items[0], last = items[--heap->count];
	__u32 at = 0, child;

	while ((child = 2 * at + 1) < heap->count) {
		child += child + 1 < heap->count && items[child + 1] > items[child];
		if (items[child] <= last)
			break;
		items[at] = items[child];
		at = child;
	}
	items[at] = last;
	return top;
}

/* Positions that have passed stay in the heap: they are below all that are to come. */
static __u32 optimal_misses(const __u32 *next_use, __u32 length, __u32 capacity, __u32 warm_up)
{
	struct max_heap heap = { .items = alloc_array(length, sizeof(*heap.items)) };
	bool *hits = alloc_array(length + 1, sizeof(*hits));
	__u32 cached = 0, misses = 0;

	for (__u32 now = 0; now < length; now++) {
		if (!hits[now]) {
			misses += now >= warm_up;
			if (cached < capacity)
				cached++;
			else
				hits[heap_pop(&heap)] = false;
		}
		hits[next_use[now]] = true;
		heap_push(&heap, next_use[now]);
	}
	free(hits);
	free(heap.items);
	return misses;
}

/* Counts the misses from position @warm_up on. */
struct reference_misses simulate(const struct access_string *string, __u32 cache_pages,
				 __u32 warm_up)
{
	__u32 *next_use = find_next_uses(string);
	struct reference_misses misses = {
		.lru = lru_misses(next_use, string->length, cache_pages, warm_up),
		.optimal = optimal_misses(next_use, string->length, cache_pages, warm_up),
	};

	free(next_use);
	return misses;
}
