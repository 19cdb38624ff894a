// SPDX-License-Identifier: GPL-2.0
/*
 * Pricing one lruvec, and evicting from it a batch at a time.
 */
#include <linux/blkdev.h>
#include <linux/sched/signal.h>

#include "../internal.h"
#include "../swap.h"
#include "reclaim.h"

static void count_sizes(struct lru_gen_scan *scan)
{
	struct lru_gen_gens *gens = &scan->lruvec->lru_gen.gens;
	unsigned long now = lru_gen_now(scan->lruvec);

	lru_gen_count_sizes(gens, scan->general.types, MAX_NR_ZONES - 1, now, &scan->general.sizes);
	if (scan->own != &scan->general)
		lru_gen_count_sizes(gens, scan->own->types, scan->request->max_zone, now,
				    &scan->own->sizes);
}

void lru_gen_count_again(struct lru_gen_scan *scan)
{
	const unsigned long *cache = scan->general.sizes.totals[LRU_GEN_FILE];
	unsigned long before = cache[LRU_GEN_PROTECTED];

	count_sizes(scan);
	scan->promoted += cache[LRU_GEN_PROTECTED] - min(before, cache[LRU_GEN_PROTECTED]);
}

/* Recent evictions count too, since a swap device that is nearly full comes and goes. */
static bool anon_in_play(struct lruvec *lruvec, int swappiness)
{
	struct lru_gen_outcome *outcomes = lruvec->lru_gen.feedback.outcomes[LRU_GEN_ANON];

	/* A stale answer only changes the pace of one scan. */
	return data_race(outcomes[LRU_GEN_PROBATION].watched ||
			 outcomes[LRU_GEN_PROTECTED].watched) ||
	       (swappiness && lru_gen_can_evict_anon(lruvec));
}

/* With @slab, the lruvec's slab is on offer too. */
void lru_gen_begin_scan(struct lru_gen_scan *scan, struct lru_gen_request *request,
			struct lruvec *lruvec, bool slab)
{
	struct lru_gen_view *general = &scan->general, *narrow = &scan->narrow;
	int swappiness = mem_cgroup_swappiness(lruvec_memcg(lruvec));

	scan->request = request;
	scan->lruvec = lruvec;
	scan->most = 0;
	scan->promoted = 0;
	scan->scanned = 0;
	scan->reclaimed = 0;
	scan->writing = 0;
	scan->in_use = 0;

	general->scope = (struct lru_gen_scope){ .swappiness = swappiness, .slab = slab };
	narrow->scope = general->scope;
	narrow->scope.slab &= !request->boosted && request->gfp & __GFP_FS;
	/* A boost may not swap, and would take in its place all the cache that is in use. */
	if (request->boosted)
		narrow->scope.min_age[LRU_GEN_PROTECTED] = LRU_GEN_OLDEST_AGE;

	narrow->types = lru_gen_reclaimable_types(request, lruvec, &narrow->scope.swappiness);
	general->types = narrow->types & BIT(LRU_GEN_ANON) || anon_in_play(lruvec, swappiness) ?
			 LRU_GEN_ALL_TYPES : BIT(LRU_GEN_FILE);

	scan->own = narrow;
	if (narrow->types == general->types && narrow->scope.swappiness == swappiness &&
	    narrow->scope.slab == slab && !request->boosted && !request->min_ttl &&
	    request->max_zone >= READ_ONCE(lruvec_pgdat(lruvec)->nr_zones) - 1)
		scan->own = general;
	count_sizes(scan);
}

/* Do a step of aging, if any is due. Returns false if there may be more to do. */
bool lru_gen_age(struct lru_gen_scan *scan)
{
	struct lru_gen_request *request = scan->request;
	long budget = lru_gen_aging_budget(request, scan->own->sizes.capacity);
	struct lru_gen_walk walk = {
		.types = scan->general.types,
		.budget = budget,
		.capacity = scan->general.sizes.capacity,
		/* User space that names this cgroup wants its pages now. */
		.may_defer = !request->proactive || request->target != lruvec_memcg(scan->lruvec),
	};

	if (!budget)
		return false;

	if (!lru_gen_age_step(scan->lruvec, &scan->general.sizes, &walk, request->min_ttl))
		return true;

	lru_gen_count_aging(request, budget - walk.budget);
	lru_gen_count_again(scan);
	return READ_ONCE(scan->lruvec->lru_gen.aging.phase) == LRU_GEN_RESTING;
}

static void apply_min_ttl(struct lru_gen_scan *scan)
{
	struct lru_gen_request *request = scan->request;
	struct lru_gen_view *own = scan->own;
	int age = lru_gen_ttl_min_age(scan->lruvec->lru_gen.gens.birth, &own->sizes,
				      request->min_ttl, jiffies, &request->min_ttl_pending);

	own->scope.min_age[LRU_GEN_PROTECTED] = max(age, request->boosted ? LRU_GEN_OLDEST_AGE : 0);
	for_each_lru_gen_type(type)
		request->min_ttl_held |= own->sizes.totals[type][LRU_GEN_PROTECTED] &&
			lru_gen_oldest_age(&own->sizes, type, LRU_GEN_PROTECTED) < age;
}

static void price_locked(struct lru_gen_scan *scan)
{
	struct lru_gen_view *general = &scan->general, *own = scan->own;
	struct lruvec *lruvec = scan->lruvec;
	struct lru_gen_domain *domain = lru_gen_domain(scan->request->target, lruvec_pgdat(lruvec));
	struct lru_gen_feedback *feedback = &lruvec->lru_gen.feedback;
	unsigned long now, idle;

	lockdep_assert_held(&lruvec->lru_lock);
	if (scan->request->min_ttl)
		apply_min_ttl(scan);

	/* Without anon pages it may be off a memcg LRU, and the first must bring it back. */
	lruvec->lru_gen.anon_stuck = lruvec->lru_gen.gens.nr_pages[LRU_GEN_ANON] &&
				     !(general->types & BIT(LRU_GEN_ANON));
	lru_gen_check_capacity(lruvec);

	now = lru_gen_now(lruvec);
	lru_gen_count_pressure(lruvec, &general->sizes, scan->promoted, now - feedback->updated_at);
	scan->promoted = 0;
	lru_gen_update_feedback(feedback, now);

	scan->offer = lru_gen_make_offer(feedback, &general->sizes, &general->scope);
	scan->band = lru_gen_band(&scan->offer);
	lruvec->lru_gen.review_at = lru_gen_review_at(&general->sizes);
	idle = lru_gen_report_idle(&domain->coldest, lruvec, scan->offer.displaced_idle,
				   lru_gen_domain_now(domain));
	if (scan->offer.has_list)
		WRITE_ONCE(feedback->horizon, lru_gen_horizon(&scan->offer, idle));

	if (own != general)
		scan->offer = lru_gen_make_offer(feedback, &own->sizes, &own->scope);
}

/*
 * Bring the feedback up to date, and work out the offer, the band and the horizon.
 *
 * Context: Takes the lru_lock, with interrupts on.
 */
void lru_gen_price(struct lru_gen_scan *scan)
{
	lru_gen_drain_tally();
	lruvec_lock_irq(scan->lruvec);
	price_locked(scan);
	lruvec_unlock_irq(scan->lruvec);
}

/* As too_many_isolated(), which goes by the inactive list; probation can be tiny. */
static void wait_for_isolated(struct pglist_data *pgdat, gfp_t gfp)
{
	unsigned long isolated = node_page_state(pgdat, NR_ISOLATED_ANON) +
				 node_page_state(pgdat, NR_ISOLATED_FILE);
	unsigned long listed = 0;
	enum lru_list lru;

	if (current_is_kswapd() || !gfp_has_io_fs(gfp))
		return;

	for_each_evictable_lru(lru)
		listed += node_page_state(pgdat, NR_LRU_BASE + lru);

	if (isolated > listed / LRU_GEN_SLACK_SHARE)
		reclaim_throttle(pgdat, VMSCAN_THROTTLE_ISOLATED);
	else
		wake_throttle_isolated(pgdat);
}

static bool offers_folios(struct lru_gen_scan *scan)
{
	struct lru_gen_scope *scope = &scan->own->scope;

	price_locked(scan);

	/* With nothing else left, the lists that were in the way get another try. */
	if (!scan->offer.kind && scan->request->priority <= LRU_GEN_DESPERATE) {
		memset(scope->blocked, 0, sizeof(scope->blocked));
		price_locked(scan);
	}
	return scan->offer.kind == LRU_GEN_OFFER_DOOMED || scan->offer.kind == LRU_GEN_OFFER_LIST;
}

/* Where folios prove to be in use, asking for just the rest would take ever smaller batches. */
static unsigned long batch_size(const struct lru_gen_scan *scan, unsigned long wanted)
{
	if (!scan->in_use || scan->most <= scan->reclaimed)
		return wanted;
	return max(wanted, min3(2 * wanted, SWAP_CLUSTER_MAX, scan->most - scan->reclaimed));
}

/* Take a batch towards @goal. Returns false if no folios are on offer up to @last_band. */
static bool take_batch(struct lru_gen_scan *scan, unsigned long goal, int last_band)
{
	struct lru_gen_batch batch = { .folios = LIST_HEAD_INIT(batch.folios) };
	unsigned long wanted = goal - scan->reclaimed;
	bool cheap;

	lru_gen_drain_tally();
	lruvec_lock_irq(scan->lruvec);
	cheap = offers_folios(scan) && lru_gen_band(&scan->offer) <= last_band;
	if (cheap)
		lru_gen_isolate_batch(scan, &batch, batch_size(scan, wanted));
	lruvec_unlock_irq(scan->lruvec);

	if (cheap)
		lru_gen_evict_batch(scan, &batch, wanted);
	return cheap;
}

/* One look clears a folio's accessed bits, and the next can evict it. */
static unsigned long useful_scan(const struct lru_gen_scan *scan)
{
	return 2 * scan->own->sizes.capacity;
}

/**
 * lru_gen_evict - Evict folios, aging on the way.
 * @scan: Freshly begun.
 * @goal: The pages to free.
 * @budget: The most pages to look at.
 * @last_band: Stop at folios that are dearer than this.
 *
 * Return: false if it stopped because of what was on offer.
 */
bool lru_gen_evict(struct lru_gen_scan *scan, unsigned long goal, unsigned long budget,
		   int last_band)
{
	struct lru_gen_request *request = scan->request;
	struct blk_plug plug;
	bool cheap;

	budget = min(budget, useful_scan(scan));
	wait_for_isolated(lruvec_pgdat(scan->lruvec), request->gfp);
	blk_start_plug(&plug);

	for (;;) {
		lru_gen_age(scan);
		cheap = take_batch(scan, goal, last_band);
		if (!cheap || scan->reclaimed >= goal || scan->scanned >= budget ||
		    lru_gen_request_done(request))
			break;

		/* Folios whose writes have ended wait in a per-CPU batch. */
		lru_add_drain();
		lru_gen_count_again(scan);
	}

	blk_finish_plug(&plug);
	return cheap;
}

/* Evict up to @nr_pages from the generations up to @seq. Returns 0 or -EINTR. */
int lru_gen_evict_old(struct lru_gen_request *request, struct lruvec *lruvec, unsigned long seq,
		      unsigned long nr_pages)
{
	struct lru_gen_scan scan;
	unsigned long budget;

	lru_gen_begin_scan(&scan, request, lruvec, false);
	/* Its minimum age must not pass for the lruvec's price. */
	scan.own = &scan.narrow;
	lru_gen_count_again(&scan);

	for (budget = useful_scan(&scan); scan.scanned < budget && scan.reclaimed < nr_pages;) {
		unsigned long age = scan.own->sizes.max_seq - seq;

		if (signal_pending(current))
			return -EINTR;
		if (age > LRU_GEN_OLDEST_AGE)
			break;

		for_each_lru_gen_class(class)
			scan.own->scope.min_age[class] = age;
		if (!take_batch(&scan, nr_pages, LRU_GEN_EMPTY_BAND))
			break;

		lru_add_drain();
		lru_gen_count_again(&scan);
	}
	return 0;
}
