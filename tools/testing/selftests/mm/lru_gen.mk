# SPDX-License-Identifier: GPL-2.0
# The multi-gen LRU's part of this folder. To build no more than that:
#
#   make lru_gen_tests        the lru_gen_* programs
#   make lru_gen_scenarios    the programs of the scenarios in lru_gen/

include ../cgroup/lib/libcgroup.mk

LRU_GEN_LIB := $(wildcard lru_gen_lib_*.c) vm_util.c hugepage_settings.c
LRU_GEN_TESTS := $(patsubst %.c,$(OUTPUT)/%,$(filter-out $(LRU_GEN_LIB),$(wildcard lru_gen_*.c)))
LRU_GEN_LIB_O := $(patsubst %.c,$(OUTPUT)/lib/%.o,$(LRU_GEN_LIB))
LRU_GEN_KVM_O := $(OUTPUT)/lib/kvm_lru_gen_util.o
LRU_GEN_TOOL := $(if $(shell command -v python3),$(OUTPUT)/working_set.py)

# Installed and cleaned, but run only through run_vmtests.sh.
TEST_GEN_PROGS_EXTENDED += $(LRU_GEN_TESTS) $(LRU_GEN_TOOL)
TEST_FILES += lru_gen $(OUTPUT)/lru_gen
EXTRA_CLEAN += $(LRU_GEN_LIB_O) $(LRU_GEN_KVM_O)

all: lru_gen_tests lru_gen_scenarios
clean: lru_gen_scenarios_clean

lru_gen_tests: $(LRU_GEN_TESTS) $(LRU_GEN_TOOL)

$(LRU_GEN_TESTS): $(LRU_GEN_LIB_O) $(LIBCGROUP_O)

$(LRU_GEN_LIB_O): $(OUTPUT)/lib/%.o: %.c lru_gen_lib.h vm_util.h | $(LIBCGROUP_O_DIRS)
	$(call msg,CC,,$@)
	$(Q)$(COMPILE.c) $< -o $@

# KVM's tests have their own parser of the debugfs file, which must keep working.
$(OUTPUT)/lru_gen_consumers: $(LRU_GEN_KVM_O)
$(OUTPUT)/lru_gen_consumers $(LRU_GEN_KVM_O): private CFLAGS += -I$(top_srcdir)/tools/include

$(LRU_GEN_KVM_O): ../kvm/lib/lru_gen_util.c | $(LIBCGROUP_O_DIRS)
	$(call msg,CC,,$@)
	$(Q)$(COMPILE.c) -I../kvm/include $< -o $@

# The tool and its modules, in one file.
$(OUTPUT)/working_set.py: $(top_srcdir)/tools/mm/working_set.py $(top_srcdir)/tools/mm/working_set_lib/*.py
	$(Q)install -D -m 644 -t $@.d/working_set_lib $(filter-out $<,$^)
	$(Q)cp $< $@.d/__main__.py
	$(Q)python3 -m zipapp -p '/usr/bin/env python3' -o $@ $@.d
	$(Q)$(RM) -r $@.d

lru_gen_scenarios:
	$(Q)mkdir -p $(OUTPUT)/lru_gen
	$(Q)$(MAKE) -C lru_gen OUTPUT=$(abspath $(OUTPUT))/lru_gen CC="$(CC)"

lru_gen_scenarios_clean:
	$(Q)$(MAKE) -C lru_gen OUTPUT=$(abspath $(OUTPUT))/lru_gen clean

.PHONY: lru_gen_tests lru_gen_scenarios lru_gen_scenarios_clean
