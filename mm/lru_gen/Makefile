# SPDX-License-Identifier: GPL-2.0
# reclaim.c, and what it includes, is compiled as part of mm/vmscan.c.

GCOV_PROFILE := $(CONFIG_GCOV_PROFILE_LRU_GEN)

obj-y := access.o aging.o balance.o feedback.o gens.o harvest.o lruvec.o \
	 min_ttl.o refault.o switch.o

obj-$(CONFIG_MEMCG) += memcg.o memcg_lru.o
obj-$(CONFIG_LRU_GEN_WALKS_MMU) += filter.o mm_list.o walk.o
obj-$(CONFIG_SYSFS) += sysfs.o
obj-$(CONFIG_DEBUG_FS) += command.o debugfs.o
obj-$(CONFIG_LRU_GEN_DEBUG) += validate.o
obj-$(CONFIG_LRU_GEN_KUNIT_TEST) += validate.o tests/
