// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/mm/lru_gen: see Documentation/ABI/testing/sysfs-kernel-mm-lru_gen. */
#include <linux/kobject.h>
#include <linux/sysfs.h>

#include "control.h"

static ssize_t enabled_show(struct kobject *dir, struct kobj_attribute *file, char *page)
{
	return sysfs_emit(page, "0x%04x\n", lru_gen_features());
}

static ssize_t enabled_store(struct kobject *dir, struct kobj_attribute *file,
			     const char *text, size_t size)
{
	unsigned int features;
	int err = lru_gen_parse_features(text, &features);

	if (err)
		return err;

	lru_gen_set_features(features);
	return size;
}

static ssize_t min_ttl_ms_show(struct kobject *dir, struct kobj_attribute *file, char *page)
{
	return sysfs_emit(page, "%u\n", jiffies_to_msecs(READ_ONCE(lru_gen_min_ttl)));
}

static ssize_t min_ttl_ms_store(struct kobject *dir, struct kobj_attribute *file,
				const char *text, size_t size)
{
	unsigned int ms;

	if (kstrtouint(text, 0, &ms))
		return -EINVAL;

	WRITE_ONCE(lru_gen_min_ttl, msecs_to_jiffies(ms));
	return size;
}

static ssize_t policy_show(struct kobject *dir, struct kobj_attribute *file, char *page)
{
	return sysfs_emit(page, "respite\n");
}

static struct kobj_attribute enabled_file = __ATTR_RW(enabled);
static struct kobj_attribute min_ttl_ms_file = __ATTR_RW(min_ttl_ms);
static struct kobj_attribute policy_file = __ATTR_RO(policy);

static struct attribute *files[] = {
	&enabled_file.attr,
	&min_ttl_ms_file.attr,
	&policy_file.attr,
	NULL
};

static const struct attribute_group directory = {
	.name = "lru_gen",
	.attrs = files,
};

static int __init lru_gen_sysfs_init(void)
{
	return sysfs_create_group(mm_kobj, &directory);
}
late_initcall(lru_gen_sysfs_init);
