# SPDX-License-Identifier: GPL-2.0
# The multi-gen LRU's part of this folder. To build no more than that:
#
#   make lru_gen_tests

include ../cgroup/lib/libcgroup.mk

LRU_GEN_LIB := $(wildcard lru_gen_lib_*.c) vm_util.c hugepage_settings.c
LRU_GEN_TESTS := $(patsubst %.c,$(OUTPUT)/%,$(filter-out $(LRU_GEN_LIB),$(wildcard lru_gen_*.c)))
LRU_GEN_LIB_O := $(patsubst %.c,$(OUTPUT)/lib/%.o,$(LRU_GEN_LIB))

# Installed and cleaned, but run only through run_vmtests.sh.
TEST_GEN_PROGS_EXTENDED += $(LRU_GEN_TESTS)
EXTRA_CLEAN += $(LRU_GEN_LIB_O)

all: lru_gen_tests

lru_gen_tests: $(LRU_GEN_TESTS)

$(LRU_GEN_TESTS): $(LRU_GEN_LIB_O) $(LIBCGROUP_O)

$(LRU_GEN_LIB_O): $(OUTPUT)/lib/%.o: %.c lru_gen_lib.h vm_util.h | $(LIBCGROUP_O_DIRS)
	$(call msg,CC,,$@)
	$(Q)$(COMPILE.c) $< -o $@

.PHONY: lru_gen_tests
