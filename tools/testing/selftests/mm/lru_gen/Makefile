# SPDX-License-Identifier: GPL-2.0
# The scenarios' programs. They need only libc, so this folder builds anywhere.

OUTPUT ?= .
CFLAGS ?= -O2
override CFLAGS += -Wall -Wextra -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64

PROGRAMS := $(addprefix $(OUTPUT)/lru_gen_,balloon)

all: $(PROGRAMS)

$(OUTPUT)/lru_gen_%: src/%.c src/util.c $(wildcard src/*.h)
	@mkdir -p $(OUTPUT)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) -lm

clean:
	$(RM) $(PROGRAMS)

.PHONY: all clean
