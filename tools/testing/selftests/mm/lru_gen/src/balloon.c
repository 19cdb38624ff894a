// SPDX-License-Identifier: GPL-2.0
/*
 * Locks memory until only LEAVE_MIB are free above the zones' high watermarks,
 * prints "ready", and holds on to it until standard input ends.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util.h"

/* Free pages, on per-CPU lists too, that can be used before kswapd has work. */
static long spare_pages(void)
{
	FILE *zoneinfo = fopen("/proc/zoneinfo", "r");
	long pages, spare = 0;
	char line[256];

	if (!zoneinfo)
		err(1, "/proc/zoneinfo");
	while (fgets(line, sizeof(line), zoneinfo)) {
		if (sscanf(line, " pages free %ld", &pages) == 1 ||
		    sscanf(line, " count: %ld", &pages) == 1)
			spare += pages;
		else if (sscanf(line, " high %ld", &pages) == 1)
			spare -= pages;
	}
	fclose(zoneinfo);
	return spare;
}

int main(int argc, char **argv)
{
	long page_size = getpagesize(), pages_per_mib = MIB / page_size;
	long leave, excess;

	if (argc != 2)
		errx(1, "usage: lru_gen_balloon LEAVE_MIB");
	leave = parse_number(argv[1], "LEAVE_MIB") * pages_per_mib;

	excess = spare_pages() - leave;
	if (excess < 0)
		errx(1, "the machine is %ld MiB short", -excess / pages_per_mib + 1);

	/* By halves, because the page tables take memory as well. */
	for (; excess > pages_per_mib / 4; excess = spare_pages() - leave) {
		size_t bytes = excess / 2 * page_size;

		if (mlock(map_anon(bytes), bytes))
			err(1, "cannot lock %zu bytes", bytes);
	}
	pause_at("ready");
	return 0;
}
