// SPDX-License-Identifier: GPL-2.0
/* What a use does to a folio. */
#include "fixture.h"

#define PROTECTED	LRU_GEN_USE_PROTECTED
#define AGAIN		LRU_GEN_USE_AGAIN
#define YOUNGEST	LRU_GEN_USE_YOUNGEST
#define DOOMED		LRU_GEN_USE_DOOMED
#define BY_READ		LRU_GEN_USE_READ
#define AS_TEXT		LRU_GEN_USE_TEXT
#define SHARED		LRU_GEN_USE_SHARED
#define NEAR_TAIL	LRU_GEN_USE_NEAR_TAIL
#define IN_BURST	LRU_GEN_USE_IN_BURST

static const struct {
	unsigned int use;
	enum lru_gen_effect effect;
	const char *what;
} effects[] = {
	{ BY_READ | YOUNGEST, LRU_GEN_MARK, "the first read" },
	{ BY_READ, LRU_GEN_MARK, "the first read of old readahead" },
	{ BY_READ | DOOMED, LRU_GEN_RENEW, "the first read of a doomed folio" },
	{ BY_READ | AGAIN | YOUNGEST, LRU_GEN_PROTECT, "the second read" },
	{ BY_READ | AGAIN | DOOMED, LRU_GEN_PROTECT, "the second read of a doomed folio" },

	{ YOUNGEST, LRU_GEN_MARK, "a walk finds a new folio used" },
	{ 0, LRU_GEN_RENEW, "a walk finds an older one used" },
	{ AGAIN, LRU_GEN_PROTECT, "a walk finds a second use" },
	{ AS_TEXT | YOUNGEST, LRU_GEN_PROTECT, "one use of text" },
	{ SHARED | NEAR_TAIL, LRU_GEN_PROTECT, "one use through each of two mappings" },
	{ NEAR_TAIL | YOUNGEST, LRU_GEN_RENEW, "a first use just before eviction" },

	{ IN_BURST | YOUNGEST, LRU_GEN_DEFER, "a first use in a burst" },
	{ IN_BURST, LRU_GEN_RENEW, "a burst on an older folio" },
	{ IN_BURST | YOUNGEST | NEAR_TAIL, LRU_GEN_RENEW, "a burst just before eviction" },
	{ IN_BURST | YOUNGEST | AGAIN, LRU_GEN_PROTECT, "a second use in a burst" },

	{ PROTECTED, LRU_GEN_PROTECT, "an older protected folio" },
	{ PROTECTED | BY_READ, LRU_GEN_PROTECT, "a read of an older protected folio" },
	{ PROTECTED | YOUNGEST | AGAIN, LRU_GEN_MARK, "a protected folio that has moved already" },
	{ PROTECTED | YOUNGEST | IN_BURST, LRU_GEN_MARK, "a burst on a protected folio" },
};

static void each_use_has_its_effect(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(effects); i++)
		KUNIT_EXPECT_EQ_MSG(test, lru_gen_effect_of(effects[i].use), effects[i].effect,
				    "%s", effects[i].what);
}

static void the_flags_tell_what_is_known_of_the_folio(struct kunit *test)
{
	struct lru_gen_gens *gens = new_gens(test);
	unsigned long oldest = lru_gen_slot_flags(LRU_GEN_OLDEST_SLOT);
	const struct {
		unsigned long flags;
		unsigned int use;
	} folios[] = {
		{ 0, AS_TEXT | YOUNGEST },
		{ lru_gen_slot_flags(gens->youngest), AS_TEXT | YOUNGEST },
		{ lru_gen_slot_flags(LRU_GEN_DOOMED_SLOT), AS_TEXT | DOOMED },
		{ oldest | BIT(PG_referenced), AS_TEXT | AGAIN },
		{ oldest | BIT(PG_active), AS_TEXT | PROTECTED },
		{ oldest | BIT(PG_swapbacked), 0 },
	};

	for (int i = 0; i < ARRAY_SIZE(folios); i++)
		KUNIT_EXPECT_EQ_MSG(test, lru_gen_describe_use(gens, folios[i].flags, AS_TEXT),
				    folios[i].use, "flags %#lx", folios[i].flags);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_use_has_its_effect),
	KUNIT_CASE(the_flags_tell_what_is_known_of_the_folio),
	{}
};

static struct kunit_suite use_suite = {
	.name = "lru_gen_use",
	.test_cases = cases,
};

kunit_test_suite(use_suite);
