// SPDX-License-Identifier: GPL-2.0
/* The engine's table of constants and rules, as variables that can be set by name. */
#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <strings.h>

#include "model.h"

#define PREFIX	"LRU_GEN_"

struct setting {
	const char *name;
	unsigned long *value;
	unsigned long least, most;
	/* For a rule. */
	const char *summary;
};

static struct setting settings[64];
static int nr_settings;

static void add_setting(const char *name, unsigned long *value, const char *summary,
			unsigned long initial, unsigned long least, unsigned long most)
{
	/* An empty one ends the table. */
	assert(nr_settings < ARRAY_SIZE(settings) - 1);
	*value = initial;
	settings[nr_settings++] = (struct setting){
		name + strlen(PREFIX), value, least, most, summary
	};
}

#undef LRU_GEN_CONSTANT
#undef LRU_GEN_RULE
#define LRU_GEN_CONSTANT(name, ...)	unsigned long name
#define LRU_GEN_RULE(name, ...)		unsigned long name
#include <policy/tuning.h>

#undef LRU_GEN_CONSTANT
#undef LRU_GEN_RULE
#define LRU_GEN_CONSTANT(name, ...)	add_setting(#name, &(name), NULL, __VA_ARGS__)
#define LRU_GEN_RULE(name, summary)	add_setting(#name, &(name), summary, 1, 0, 1)

static void __attribute__((__constructor__)) add_settings(void)
{
#include <policy/tuning.h>
}

void tuning_list(void)
{
	for (struct setting *setting = settings; setting->name; setting++) {
		printf(setting->summary ? "rule " : "constant ");
		for (const char *c = setting->name; *c; c++)
			putchar(tolower(*c));
		if (setting->summary)
			printf(" %s\n", setting->summary);
		else
			printf(" %lu %lu %lu\n", *setting->value, setting->least, setting->most);
	}
}

/* NAME=VALUE */
void tuning_set(char *assignment)
{
	const char *name = strsep(&assignment, "=");
	struct setting *setting = settings;

	while (setting->name && strcasecmp(setting->name, name))
		setting++;
	if (!setting->name || !assignment)
		errx(1, "'%s' sets no constant or rule: see --list", name);

	*setting->value = parse_number(assignment, name);
	if (*setting->value < setting->least || *setting->value > setting->most)
		errx(1, "%s must be from %lu to %lu", name, setting->least, setting->most);
}
