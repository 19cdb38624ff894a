// SPDX-License-Identifier: GPL-2.0
/*
 * Reclaim in a domain: visiting the members of its memcg LRU, cheapest first,
 * and reviewing a few of the others on the way.
 */
#include <linux/random.h>
#include <trace/events/lru_gen.h>

#include "memcg_lru.h"
#include "reclaim.h"

/**
 * struct pass - One call into a memcg LRU.
 * @request: The reclaimer.
 * @domain: Where it works.
 * @wanted: Pages that are still to be freed.
 * @scanned: Pages looked at.
 * @min_last_band: It has had to turn to the bands up to this one.
 * @refusals: Visits in a row to members that kept the cheap memory that they claim to have.
 * @slab: An estimate of the slab pages whose objects it has freed.
 * @slab_per_wait: It goes on to free this many before it waits for them.
 */
struct pass {
	struct lru_gen_request *request;
	struct lru_gen_domain *domain;
	long wanted;
	unsigned long scanned;
	int min_last_band;
	unsigned int refusals;
	unsigned long slab;
	unsigned long slab_per_wait;
};

static unsigned long slab_pages(struct lruvec *lruvec)
{
	unsigned long own = lruvec_page_state_local(lruvec, NR_SLAB_RECLAIMABLE_B) >> PAGE_SHIFT;
	unsigned long charged, all;

	if (!mem_cgroup_is_root(lruvec_memcg(lruvec)))
		return own;

	charged = lruvec_page_state(lruvec, NR_SLAB_RECLAIMABLE_B) >> PAGE_SHIFT;
	all = node_page_state_pages(lruvec_pgdat(lruvec), NR_SLAB_RECLAIMABLE_B);
	return own + all - min(all, charged);
}

/*
 * Readahead may not scan slab, which would grow ever cheaper and hide the price of
 * the member's folios. Only much of it keeps its place, for the reclaimers that may.
 */
static bool offers_slab(const struct pass *pass, struct lruvec *lruvec)
{
	long much = atomic_long_read(&pass->domain->capacity) / LRU_GEN_SLACK_SHARE;

	return lru_gen_has_slab(lruvec) &&
	       (pass->request->gfp & __GFP_FS || (long)slab_pages(lruvec) > much);
}

/* Returns what the member has above its memory.min and memory.low, and its size for turns. */
static unsigned long begin_member(struct pass *pass, struct lru_gen_member *member,
				  struct lru_gen_scan *scan, unsigned long *size)
{
	struct lruvec *lruvec = lru_gen_member_lruvec(member);

	lru_gen_begin_scan(scan, pass->request, lruvec, offers_slab(pass, lruvec));
	scan->band = LRU_GEN_EMPTY_BAND;
	*size = scan->general.sizes.capacity;
	return lru_gen_excess(pass->request, lruvec_memcg(lruvec), size);
}

static void end_member(struct pass *pass, struct lru_gen_member *member, enum lru_gen_event event,
		       int locks)
{
	struct lruvec *lruvec = lru_gen_member_lruvec(member);

	lru_gen_leave_if_empty(&pass->domain->memcg_lru, member);
	lru_gen_count_events(lruvec, event, 1);
	lru_gen_count_events(lruvec, LRU_GEN_SHARD_LOCKS, locks);
	mem_cgroup_put(lruvec_memcg(lruvec));
}

/* Out of turn it only prices the member, and leaves the rest for a review that is then due. */
static void review(struct pass *pass, struct lru_gen_member *member, bool in_turn)
{
	struct lru_gen_scan scan;
	unsigned long size, freed;
	bool finished = true;

	if (begin_member(pass, member, &scan, &size)) {
		finished = in_turn ? lru_gen_age(&scan) : !lru_gen_aging_due(&scan.general.sizes);
		lru_gen_price(&scan);
		/* Some shrinkers keep their own limits, and an empty one clears its bit. */
		if (in_turn && finished && lru_gen_has_slab(scan.lruvec))
			lru_gen_shrink_slab(pass->request, scan.lruvec, DEF_PRIORITY, &freed);
	}
	lru_gen_end_review(&pass->domain->memcg_lru, member, scan.band, size, finished);
	end_member(pass, member, LRU_GEN_MEMCG_REVIEWS, 2);
}

/* However many members there are: a batch of those that have changed, and one other. */
static noinline_for_stack void review_some(struct pass *pass, unsigned int shard)
{
	struct lru_gen_memcg_lru *lru = &pass->domain->memcg_lru;
	unsigned long now = lru_gen_domain_now(pass->domain);
	struct lru_gen_member *member;

	for (int i = 0; i < SWAP_CLUSTER_MAX; i++) {
		member = lru_gen_next_changed(lru, shard, now, lru_gen_pin_memcg);
		if (!member)
			break;
		review(pass, member, false);
	}

	member = lru_gen_next_due(lru, shard, now, lru_gen_pin_memcg);
	if (member)
		review(pass, member, true);
}

/* Scan a few batches' worth of slab. Its size may be two seconds out of date. */
static void scan_slab(struct pass *pass, struct lru_gen_scan *scan)
{
	struct lruvec *lruvec = scan->lruvec;
	unsigned long size = slab_pages(lruvec), objects, freed;
	int priority = ilog2(max(size / LRU_GEN_LOCK_BATCH, 2 * LRU_GEN_SLACK_SHARE));

	priority = min(priority, pass->request->priority);
	objects = lru_gen_shrink_slab(pass->request, lruvec, priority, &freed);
	/* A shrinker puts off less than its batch, which may be much of a small cache. */
	if (!objects) {
		priority -= 2;
		objects = lru_gen_shrink_slab(pass->request, lruvec, priority, &freed);
	}
	pass->wanted -= freed;
	if (objects >= SWAP_CLUSTER_MAX) {
		unsigned long folios = max(atomic_long_read(&pass->domain->capacity), 0L);
		u64 pages = clamp(2 * size >> priority, objects / SWAP_CLUSTER_MAX, objects);

		/* The capacity leaves slab out, and time would race where that fills memory. */
		lru_gen_advance_clock(pass->domain, div64_ul(pages * folios, folios + size + 1));
		pass->slab += pages;
		pass->slab_per_wait = min(size / LRU_GEN_SLACK_SHARE, LRU_GEN_SLAB_PER_WAIT);
	}

	lruvec_lock_irq(lruvec);
	lru_gen_note_slab_scan(&lruvec->lru_gen.feedback, priority, objects >= SWAP_CLUSTER_MAX);
	lruvec_unlock_irq(lruvec);
}

static bool wants_slab(const struct pass *pass)
{
	if (!pass->request->may_await_slab)
		return !pass->slab;
	return pass->slab < max_t(long, pass->wanted, pass->slab_per_wait);
}

/* Whether slab that is on its way will make up what is wanted. */
static bool awaits_slab(const struct pass *pass)
{
	return pass->request->may_await_slab && (long)pass->slab >= pass->wanted;
}

/* Its slab is the cheapest. Returns whether its folios were nearly as cheap. */
static bool collect_slab(struct pass *pass, struct lru_gen_visit *visit, struct lru_gen_scan *scan,
			 unsigned long goal)
{
	int band = scan->band, last_band = min(visit->last_band, lru_gen_last_band_served(band));
	bool cheap = false;

	if (wants_slab(pass))
		scan_slab(pass, scan);

	scan->own->scope.slab = false;
	if (pass->wanted > (long)scan->reclaimed)
		cheap = lru_gen_evict(scan, goal, LRU_GEN_SCAN_RATIO * goal, last_band);
	if (pass->slab)
		scan->band = band;
	return cheap;
}

/* Take what the member owes and the pass wants, up to @excess. */
static void collect(struct pass *pass, struct lru_gen_visit *visit, struct lru_gen_scan *scan,
		    unsigned long excess)
{
	/* Take a whole batch even so. The rest is a debt that later turns pay off. */
	long owed = max_t(long, visit->credit + visit->quota, SWAP_CLUSTER_MAX);
	unsigned long goal = umin(min(owed, pass->wanted), excess), kept;
	bool cheap;

	/* User space counts on the amount that it asked for. */
	if (!pass->request->proactive)
		scan->most = excess;
	cheap = lru_gen_evict(scan, goal, LRU_GEN_SCAN_RATIO * goal, visit->last_band);

	if (cheap && (visit->last_band < LRU_GEN_EMPTY_BAND || scan->reclaimed < goal)) {
		/*
		 * At a price that it no longer has, it could keep its equals from being served.
		 * And a visit that fell short has protected many pages, which the counters follow.
		 */
		lru_gen_count_again(scan);
		lru_gen_price(scan);
	} else if (!cheap && scan->offer.kind == LRU_GEN_OFFER_SLAB &&
		   lru_gen_band(&scan->offer) <= visit->last_band) {
		cheap = collect_slab(pass, visit, scan, goal);
	}

	/* Looking counts too, so that a member whose pages are in use is scanned by its size. */
	kept = scan->scanned - min(scan->scanned, scan->reclaimed);
	visit->taken = max_t(long, scan->reclaimed + scan->writing,
			     DIV_ROUND_UP(kept, LRU_GEN_SCAN_RATIO));
	visit->exhausted = !cheap;
	pass->scanned += scan->scanned;
	pass->wanted -= scan->reclaimed;
	lru_gen_report_visit(scan);
}

/* Finding folios in use is progress too, unless they are all that there is. */
static bool made_progress(const struct lru_gen_scan *scan)
{
	return scan->reclaimed || scan->writing > 0 ||
	       (scan->in_use && scan->scanned < scan->own->sizes.capacity);
}

static noinline_for_stack void visit_member(struct pass *pass, struct lru_gen_visit *visit)
{
	struct lruvec *lruvec = lru_gen_member_lruvec(visit->member);
	struct lru_gen_scan scan = {};
	unsigned long slab = pass->slab;

	/* A debt is paid off within a bounded number of laps. */
	if (visit->credit + visit->quota > 0) {
		unsigned long excess = begin_member(pass, visit->member, &scan, &visit->size);

		if (excess)
			collect(pass, visit, &scan, excess);
		else
			visit->exhausted = true;

		if (made_progress(&scan) || pass->slab > slab)
			pass->refusals = 0;
		else if (scan.scanned || scan.band <= max(visit->band, visit->last_band))
			pass->refusals++;
		visit->band = scan.band;
	}

	if (lru_gen_put_back(&pass->domain->memcg_lru, visit))
		trace_lru_gen_rotate_memcg(lruvec, visit->band <= visit->last_band, visit->lap,
					   scan.reclaimed);
	end_member(pass, visit->member, LRU_GEN_MEMCG_VISITS, visit->locks);
}

/* Turn to the next band after a few refusals. Returns false once all members have refused. */
static bool widen(struct pass *pass)
{
	struct lru_gen_memcg_lru *lru = &pass->domain->memcg_lru;
	int last = max(lru_gen_last_band_served(lru_gen_next_band(lru, -1)), pass->min_last_band);
	unsigned int nr_members = lru_gen_count_members(lru, last);

	if (last == LRU_GEN_EMPTY_BAND)
		return pass->refusals <= nr_members;

	if (pass->refusals >= min_t(unsigned int, nr_members, LRU_GEN_NR_SHARDS)) {
		if (awaits_slab(pass))
			return false;
		pass->min_last_band = lru_gen_next_band(lru, last);
		pass->refusals = 0;
	}
	return true;
}

/**
 * lru_gen_reclaim_domain - Take the cheapest memory of a node, or below a limit.
 * @request: The reclaimer. Its target has a memcg LRU.
 * @wanted: The pages to free.
 * @promised: Receives those that slab is left to make up, once RCU has freed it.
 *
 * Return: false if the domain has no member.
 */
bool lru_gen_reclaim_domain(struct lru_gen_request *request, unsigned long wanted,
			    unsigned long *promised)
{
	struct pass pass = {
		.request = request,
		.domain = lru_gen_domain(request->target, request->pgdat),
		.wanted = wanted,
	};
	struct lru_gen_memcg_lru *lru = &pass.domain->memcg_lru;
	long capacity = atomic_long_read(&pass.domain->capacity);
	unsigned long budget = lru_gen_scan_budget(request, wanted, max(capacity, 0L));

	while (pass.wanted > 0 && pass.scanned < budget && !lru_gen_request_done(request)) {
		unsigned int shard = lru->nr_shards > 1 ? get_random_u8() : 0;
		struct lru_gen_visit visit;

		review_some(&pass, shard);
		if (!lru_gen_pick(lru, pass.min_last_band, shard, lru_gen_pin_memcg, &visit))
			return lru_gen_count_members(lru, LRU_GEN_EMPTY_BAND);

		visit_member(&pass, &visit);
		if (pass.refusals && !widen(&pass)) {
			*promised = awaits_slab(&pass) ? max(pass.wanted, 0L) : 0;
			break;
		}
		cond_resched();
	}
	return true;
}
