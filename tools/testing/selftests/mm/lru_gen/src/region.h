/* SPDX-License-Identifier: GPL-2.0 */
/* Memory of one kind, with content that is checked on every access. */
#ifndef LRU_GEN_REGION_H
#define LRU_GEN_REGION_H

#include <linux/types.h>

enum region_kind {
	REGION_ANON,
	REGION_MMAP,
	REGION_READ,
};

struct region {
	enum region_kind kind;
	__u32 nr_pages;
	/* Makes the content differ from that of every other region. */
	__u64 salt;
	int fd;
	char *memory;
	/* How often each anonymous page has been written. */
	__u32 *versions;
};

extern const char *const region_kinds[];

enum region_kind find_region_kind(const char *name);
void region_prepare(struct region *region, const char *dir);
void region_map(struct region *region);
void region_read_ahead(const struct region *region);
void region_read(const struct region *region, __u32 page, __u32 turn);
void region_write(const struct region *region, __u32 page);

#endif /* LRU_GEN_REGION_H */
