/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The policy's constants, and the rules that it could do without.
 *
 *	LRU_GEN_CONSTANT(name, value, least, most)
 *	LRU_GEN_RULE(name, summary)
 *
 * In the kernel they are fixed. tools/testing/lru_gen includes this file again,
 * which is why it has no guard, and can then set each constant within its range
 * and switch each rule off. A rule stays only while that shows a loss.
 */

/* Time */

/* The three younger generations then span most of a turnover. */
LRU_GEN_CONSTANT(LRU_GEN_GENS_PER_TURNOVER, 4, 1, 64);
/* The feedback's sums fade by this share this often: slower than a burst, faster than a phase. */
LRU_GEN_CONSTANT(LRU_GEN_STEPS_PER_TURNOVER, 16, 2, 256);
/* Longer than a runnable task waits for a CPU, or an mmap_lock is held without I/O. */
LRU_GEN_CONSTANT(LRU_GEN_MOMENT_JIFFIES, HZ / 10, 0, 60 * HZ);
/* Longer than memory that is in use goes untouched, or pressure pauses. */
LRU_GEN_CONSTANT(LRU_GEN_LULL_JIFFIES, 2 * HZ, 0, 60 * HZ);

/* Respites */

/*
 * A refault counts for this many steps. A longer watch takes a loop's return for
 * a reason to keep its pages longer, which cannot help. A shorter one overlooks
 * reuse that a longer probation would catch.
 */
LRU_GEN_CONSTANT(LRU_GEN_WATCH_STEPS, 10, 1, 256);
/* Back so soon, a page has been idle for under half as long as the oldest generation. */
LRU_GEN_CONSTANT(LRU_GEN_EARLY_STEPS, 3, 0, 256);
/* Enough to outweigh what an old working set left in the sums. More takes chance for change. */
LRU_GEN_CONSTANT(LRU_GEN_EARLY_WEIGHT, 4, 1, 64);
/* The prior counts as much as half a batch of refaults. */
LRU_GEN_CONSTANT(LRU_GEN_PRIOR_REFAULTS, 16, 1, 512);
/* In turnovers. Silence during the watch says little about the time beyond it. */
LRU_GEN_CONSTANT(LRU_GEN_MAX_RESPITE, 16, 4, 64);
/* Slab is scanned this often in the time for which the cheapest page stays away. */
LRU_GEN_CONSTANT(LRU_GEN_SLAB_ODDS, 4, 1, 64);

/* Admission */

/* Enough to see a quick second use, while a loop loses only this much memory to it. */
LRU_GEN_CONSTANT(LRU_GEN_MIN_PROBATION_PERCENT, 2, 0, 50);
/* Of the coldest page's idle time, which in a steady load is partly bad luck. */
LRU_GEN_CONSTANT(LRU_GEN_HORIZON_PERCENT, 75, 0, 100);

/* Reprieves */

/* More gain nothing, and keep a set that has gone cold for longer. */
LRU_GEN_CONSTANT(LRU_GEN_MAX_REPRIEVES, 2, 0, 3);
/* Were recency all that counts, a page would stay away for many times its idle time. */
LRU_GEN_CONSTANT(LRU_GEN_CHANCE_RESPITE, 3, 1, 64);
/* For each page that a batch asks for, so that a hold of the lru_lock stays short. */
LRU_GEN_CONSTANT(LRU_GEN_REPRIEVES_PER_PAGE, 4, 1, 64);

/* Between lruvecs */

/* The prices of small, equal loads stray over this many. */
LRU_GEN_CONSTANT(LRU_GEN_BANDS_SERVED, 3, 1, LRU_GEN_NR_BANDS);
/* Twice in a generation, so that one opens nearly on time. */
LRU_GEN_CONSTANT(LRU_GEN_REVIEWS_PER_TURNOVER, 8, 1, 256);

/* Readahead */

/* With half of a file cached at random, one miss in 65,536 follows so many cached blocks. */
LRU_GEN_CONSTANT(LRU_GEN_TRAIL_BLOCKS, 16, 2, 512);
/* A guess then takes an eighth of the smallest probation. */
LRU_GEN_CONSTANT(LRU_GEN_GUESS_SHARE, 400, 1, 1 << 20);
/* A mapping's guesses that all fail then add up to that probation's size. */
LRU_GEN_CONSTANT(LRU_GEN_MISSES_TO_HALVE, 4, 1, 1000);

/* Effort */

/* At first, pages looked at for each one that is wanted. Lower priorities allow more. */
LRU_GEN_CONSTANT(LRU_GEN_SCAN_RATIO, 4, 1, 64);
/* Pages that an allocating task looks at in vain for each one wanted: two milliseconds. */
LRU_GEN_CONSTANT(LRU_GEN_PATIENCE, 32, 1, 1 << 20);
/* Entries in one step of a walk, which then outruns eviction many times over. */
LRU_GEN_CONSTANT(LRU_GEN_AGING_STEP, 4096, 64, 1 << 20);
/* In a generation, for each page held: enough for a mapping that is mostly evicted. */
LRU_GEN_CONSTANT(LRU_GEN_ENTRIES_PER_PAGE, 4, 1, 1 << 10);
/* The processes that made a walk dear may be gone by then. */
LRU_GEN_CONSTANT(LRU_GEN_MAX_GENS_PER_WALK, 16, 1, 256);
/* A grace period is worth waiting for once this many pages of slab are on their way. */
LRU_GEN_CONSTANT(LRU_GEN_SLAB_PER_WAIT, 1024, 1, 1 << 20);
/* An rmap walk costs as much as reading this many entries. */
LRU_GEN_CONSTANT(LRU_GEN_PTES_PER_RMAP, 32, 1, 256);
/* Look-around wants this share of its window accessed: half a batch for one hold of the lock. */
LRU_GEN_CONSTANT(LRU_GEN_BUSY_SHARE, 4, 1, 1024);
/* An eighth of a size may be uncounted, isolated or scanned at once before it matters. */
LRU_GEN_CONSTANT(LRU_GEN_SLACK_SHARE, 8, 2, 256);
/* From this priority on, reclaim has had three rounds and stops being choosy. */
LRU_GEN_CONSTANT(LRU_GEN_STRUGGLING, DEF_PRIORITY - 3, 0, DEF_PRIORITY);
/* From this one on, a kill is near. */
LRU_GEN_CONSTANT(LRU_GEN_DESPERATE, 2, 1, DEF_PRIORITY);

/* Counters */

/* Of a cache under pressure: a third, and a margin for what is promoted between batches. */
LRU_GEN_CONSTANT(LRU_GEN_INACTIVE_PERCENT, 38, 0, 100);

/* Rules. Each has its reason where it is applied. */

LRU_GEN_RULE(LRU_GEN_PROTECT_TEXT, "Protecting text at one use");
LRU_GEN_RULE(LRU_GEN_DEFER_BURSTS, "Leaving a burst for later");
LRU_GEN_RULE(LRU_GEN_AGE_WHEN_NEW, "Aging when most is new");
LRU_GEN_RULE(LRU_GEN_MARK_IDLE_TIME, "Marks in the oldest generation");
LRU_GEN_RULE(LRU_GEN_FEEDBACK, "Learning from refaults");
LRU_GEN_RULE(LRU_GEN_EARLY_REFAULTS, "Early refaults counting more");
LRU_GEN_RULE(LRU_GEN_UNDO_PROMPT, "Prompt refaults buying no time");
LRU_GEN_RULE(LRU_GEN_DOUBT_STALE, "Doubting untried stale pages");
LRU_GEN_RULE(LRU_GEN_REPRIEVE, "Reprieves for frequent use");
LRU_GEN_RULE(LRU_GEN_RECENT_REUSE_LAST, "Recent reuse going last");
LRU_GEN_RULE(LRU_GEN_PROTECTED_COSTS_TWICE, "A protected page costing twice");
LRU_GEN_RULE(LRU_GEN_DOUBT_NEW_ANON, "New anon's benefit of the doubt");
LRU_GEN_RULE(LRU_GEN_STREAMS_ARE_FREE, "Streams costing nothing");
LRU_GEN_RULE(LRU_GEN_ADMIT_BY_DISTANCE, "Admitting by distance");
LRU_GEN_RULE(LRU_GEN_ADMIT_TO_ROOM, "Admitting to free room");
LRU_GEN_RULE(LRU_GEN_SHARE_HORIZON, "One horizon for a domain");
LRU_GEN_RULE(LRU_GEN_IDLE_BOUNDS_PRICE, "Idle time bounding the price");
LRU_GEN_RULE(LRU_GEN_FIND_STREAMS, "Finding streams of faults");
LRU_GEN_RULE(LRU_GEN_LIMIT_GUESSES, "Limiting readahead's guesses");
LRU_GEN_RULE(LRU_GEN_MAP_UNUSED, "Fault-around being no use");
LRU_GEN_RULE(LRU_GEN_SAMPLE_LARGE, "Sampling a large folio");
