# SPDX-License-Identifier: GPL-2.0

obj-y := access_kunit.o admission_kunit.o features_kunit.o feedback_kunit.o flags_kunit.o \
	 gens_kunit.o marks_kunit.o min_ttl_kunit.o offer_kunit.o pace_kunit.o shares_kunit.o \
	 sizes_kunit.o token_kunit.o use_kunit.o

obj-$(CONFIG_MEMCG) += memcg_model_kunit.o memcg_queues_kunit.o
obj-$(CONFIG_LRU_GEN_WALKS_MMU) += filter_kunit.o
obj-$(CONFIG_DEBUG_FS) += command_kunit.o
