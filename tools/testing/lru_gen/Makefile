# SPDX-License-Identifier: GPL-2.0
# The multi-gen LRU in user space: see README.

OUTPUT ?= .
CFLAGS ?= -O2 -g

TOP := ../../..
ENGINE := $(TOP)/mm/lru_gen
REPLAY := ../selftests/mm/lru_gen/src

# All but the switch and the user interfaces. model/ includes shrink.c, and has its own sample.c.
LEFT_OUT := $(addprefix $(ENGINE)/,command.c curve_file.c debugfs.c sample.c shrink.c switch.c \
				   sysfs.c)
ENGINE_SOURCES := $(filter-out $(LEFT_OUT),$(wildcard $(ENGINE)/*.c $(ENGINE)/policy/*.c))
COMMON := $(ENGINE_SOURCES) $(wildcard model/*.c) $(addprefix $(REPLAY)/,patterns.c util.c)
SIMULATOR := main.c load.c world.c $(addprefix $(REPLAY)/,simulate.c trace.c)

ENGINE_FILES := $(wildcard $(ENGINE)/*.[ch] $(ENGINE)/policy/*.[ch] \
			   $(TOP)/include/linux/lru_gen*.h $(TOP)/include/trace/events/lru_gen.h)
HEADERS := $(ENGINE_FILES) $(wildcard *.h */*.h $(REPLAY)/*.h)

# shim/ stands in for every kernel header but the engine's own, so each gets an empty file.
STUBS := $(OUTPUT)/stubs
INCLUDED := $(sort $(shell sed -n 's/^.include <\(.*\)>$$/\1/p' $(ENGINE_FILES)))
STUB_NAMES := $(filter-out linux/types.h linux/lru_gen% %/lru_gen.h,$(INCLUDED)) \
	      internal.h swap.h

# In a kernel tree, include/linux/ must not hide the C library's headers of the same names.
override CFLAGS += -std=gnu11 -Wall -fno-strict-aliasing -fno-strict-overflow -D_GNU_SOURCE \
		   -I$(ENGINE) -I$(STUBS) -iquote $(STUBS)/linux -idirafter $(TOP)/include \
		   -I$(REPLAY) -include shim/shim.h
SANITIZERS := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all

all: $(OUTPUT)/lru_gen_sim
tests: $(OUTPUT)/lru_gen_tests

check: tests
	$(OUTPUT)/lru_gen_tests

$(OUTPUT)/lru_gen_sim: $(COMMON) $(SIMULATOR) $(HEADERS) $(STUBS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(COMMON) $(SIMULATOR) -lm

$(OUTPUT)/lru_gen_tests: $(COMMON) $(wildcard tests/*.c) $(HEADERS) $(STUBS)
	$(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) -o $@ $(COMMON) $(wildcard tests/*.c) -lm

$(STUBS): $(ENGINE_FILES)
	@mkdir -p $(sort $(dir $(addprefix $@/,$(STUB_NAMES))))
	@touch $(addprefix $@/,$(STUB_NAMES)) $@

clean:
	$(RM) -r $(STUBS) $(OUTPUT)/lru_gen_sim $(OUTPUT)/lru_gen_tests

.PHONY: all tests check clean
