// SPDX-License-Identifier: GPL-2.0
/*
 * memtier_benchmark has no option for a seed: its keys are always the same, or
 * with --randomize come from srandom() of the time. With this library
 * preloaded, they come from $LRU_GEN_SEED.
 */
#include <stdlib.h>

void srandom(unsigned int seed)
{
	/* The size of the C library's own state, and aligned as that is. */
	static int state[32];
	const char *chosen = getenv("LRU_GEN_SEED");

	initstate(chosen ? strtoul(chosen, NULL, 10) : seed, (char *)state, sizeof(state));
}
