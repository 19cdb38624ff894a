// SPDX-License-Identifier: GPL-2.0
/* The per-CPU batch of uses. */
#include <linux/folio_batch.h>

#include "fixture.h"

/* Memory failure can isolate and uncharge a folio while it waits in the batch. */
static void an_uncharged_folio_is_dropped(struct kunit *test)
{
	struct folio *folio = folio_alloc(GFP_KERNEL, 0);
	struct folio_batch batch;

	KUNIT_ASSERT_NOT_NULL(test, folio);
	folio_batch_init(&batch);
	for (int use = 0; use < 2; use++) {
		folio_get(folio);
		folio_batch_add(&batch, folio);
	}

	lru_gen_record_batch(&batch);
	KUNIT_EXPECT_EQ(test, folio_ref_count(folio), 1);
	KUNIT_EXPECT_FALSE(test, folio_test_referenced(folio));
	folio_put(folio);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(an_uncharged_folio_is_dropped),
	{}
};

static struct kunit_suite access_suite = {
	.name = "lru_gen_access",
	.test_cases = cases,
};

kunit_test_suite(access_suite);
