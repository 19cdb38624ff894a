// SPDX-License-Identifier: GPL-2.0
/*
 * Reads and commands the debugfs files. Nodes number their generations apart,
 * so whatever spans nodes names a generation by its depth: 0 is the youngest.
 */
#include "lru_gen_lib.h"

/* The lines of @file below @cgroup's memcg line, each starting with a newline. */
char *memcg_section(const char *file, const char *cgroup)
{
	char *header = format("memcg %llu %s\n", cgroup_id(cgroup), cgroup_path(cgroup));
	char *text = read_file_text(file), *section = strstr(text, header), *end;

	if (!section)
		die("%s does not list %s", file, cgroup);
	section += strlen(header) - 1;
	end = strstr(section, "\nmemcg ") ?: strrchr(section, '\n');
	section = strndup(section, end - section);
	free(header);
	free(text);
	return section;
}

/* Parses one node and moves @text past it. The memcg stays until @text names another. */
bool next_lruvec(char **text, struct lruvec *lruvec)
{
	struct generation gen;
	int length = 0;

	if (sscanf(*text, " memcg %llu%*[^\n]%n", &lruvec->memcg, &length) == 1)
		*text += length;
	if (!(*text)[strspn(*text, "\n ")])
		return false;
	if (sscanf(*text, " node %d%n", &lruvec->node, &length) != 1)
		die("%s has \"%.40s\" in place of a node", LRU_GEN, *text);
	*text += length;

	lruvec->nr_gens = 0;
	while (sscanf(*text, "%lu %ld %ld %ld%n", &gen.seq, &gen.age_ms, &gen.anon, &gen.file,
		      &length) == 4) {
		if (lruvec->nr_gens == NR_GENS)
			die("node %d has more than %d generations", lruvec->node, NR_GENS);
		lruvec->gens[lruvec->nr_gens++] = gen;
		*text += length;
	}
	if (!lruvec->nr_gens)
		die("node %d has no generation", lruvec->node);
	return true;
}

struct lruvec read_lruvec(const char *cgroup, int node)
{
	char *text = memcg_section(LRU_GEN, cgroup);
	struct lruvec lruvec = { .memcg = cgroup_id(cgroup) };

	while (next_lruvec(&text, &lruvec))
		if (lruvec.node == node)
			return lruvec;
	die("%s is not listed on node %d", cgroup, node);
}

unsigned long youngest_seq(const char *cgroup, int node)
{
	struct lruvec lruvec = read_lruvec(cgroup, node);

	return lruvec.gens[lruvec.nr_gens - 1].seq;
}

/* Of all memcgs, without a @cgroup. */
long pages_at_depth(const char *cgroup, int first, int last)
{
	char *text = cgroup ? memcg_section(LRU_GEN, cgroup) : read_file_text(LRU_GEN);
	struct lruvec lruvec;
	long pages = 0;

	while (next_lruvec(&text, &lruvec)) {
		const struct generation *youngest = &lruvec.gens[lruvec.nr_gens - 1];

		for (int depth = first; depth <= last && depth < lruvec.nr_gens; depth++)
			pages += youngest[-depth].anon + youngest[-depth].file;
	}
	return pages;
}

long listed_pages(const char *cgroup)
{
	return pages_at_depth(cgroup, 0, NR_GENS - 1);
}

/* A row of lru_gen_full, summed over nodes and over anon and file. */
long full_counter(const char *cgroup, const char *name)
{
	char *label = format("\n  %s ", name);
	char *row = strstr(memcg_section(LRU_GEN_FULL, cgroup), label);
	long sum = 0;

	if (!row)
		die("%s has no row %s", LRU_GEN_FULL, name);
	do {
		row += strlen(label);
		sum += strtol(row, &row, 10);
		if (*row == ' ')
			sum += strtol(row, NULL, 10);
	} while ((row = strstr(row, label)));
	return sum;
}

/* With CONFIG_LRU_GEN_DEBUG the kernel checks its lists against its counters. */
bool lists_are_sound(void)
{
	char *text, *line;
	bool sound = true;

	if (access(LRU_GEN_CHECK, R_OK))
		return true;
	text = read_file_text(LRU_GEN_CHECK);
	while ((line = strsep(&text, "\n"))) {
		if (!strncmp(line, "  ", 2) && strcmp(line, "  ok")) {
			fprintf(stderr, "#%s\n", line);
			sound = false;
		}
	}
	return sound;
}

static void command_each_node(char command, const char *cgroup, int depth, const char *options)
{
	const int *nodes;

	for (int i = 0; i < memory_nodes(&nodes); i++)
		must_write(LRU_GEN, format("%c %llu %d %lu %s", command, cgroup_id(cgroup),
					   nodes[i], youngest_seq(cgroup, nodes[i]) - depth,
					   options));
}

void age(const char *cgroup, const char *options)
{
	command_each_node('+', cgroup, 0, options);
}

/* With full walks of both types. */
void age_times(const char *cgroup, int times)
{
	while (times--)
		age(cgroup, "1 1");
}

/* Evicts the generation at @depth and those older. */
void evict(const char *cgroup, int depth, const char *options)
{
	command_each_node('-', cgroup, depth, options);
}
