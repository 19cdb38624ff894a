// SPDX-License-Identifier: GPL-2.0
/*
 * A trace has one page number a line, decimal or 0x hexadecimal, of up to 64
 * bits. Blank lines, and what follows a '#', are ignored.
 */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "replay.h"

#define MAX_LINE	256
#define UTF8_BOM	"\xef\xbb\xbf"

/* Reads up to an LF, CRLF or CR, without the comment. Returns false at the end. */
static bool read_line(FILE *file, char *line, __u64 number)
{
	bool in_comment = false;
	int c, length = 0;

	while ((c = getc_unlocked(file)) != EOF && c != '\n' && c != '\r') {
		in_comment |= c == '#';
		if (in_comment)
			continue;
		if (!c)
			errx(1, "line %llu: has a NUL byte; save the trace as UTF-8", number);
		if (length == MAX_LINE)
			errx(1, "line %llu: is longer than %d bytes", number, MAX_LINE);
		line[length++] = c;
	}
	if (c == '\r') {
		c = getc_unlocked(file);
		if (c != '\n')
			ungetc(c, file);
	}
	if (ferror_unlocked(file))
		err(1, "line %llu", number);

	while (length && isspace((unsigned char)line[length - 1]))
		length--;
	line[length] = '\0';
	return c != EOF || length;
}

static __u64 parse_page(char *text, __u64 number)
{
	bool hex = text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
	__u64 page;
	char *end;

	errno = 0;
	page = strtoull(text, &end, hex ? 16 : 10);
	if (!isdigit((unsigned char)text[0]) || *end) {
		for (end = text; *end; end++)
			*end = isprint((unsigned char)*end) ? *end : '?';
		errx(1, "line %llu: '%.40s' is not a page number", number, text);
	}
	if (errno)
		errx(1, "line %llu: %.40s does not fit in 64 bits", number, text);
	return page;
}

static __u32 read_pages(FILE *file, __u64 **pages)
{
	__u32 count = 0, room = 0;
	char line[MAX_LINE + 1];

	for (__u64 number = 1; read_line(file, line, number); number++) {
		char *text = line;

		if (number == 1 && !strncmp(text, UTF8_BOM, strlen(UTF8_BOM)))
			text += strlen(UTF8_BOM);
		while (isspace((unsigned char)*text))
			text++;
		if (!*text)
			continue;
		if (count == MAX_ACCESSES)
			errx(1, "line %llu: a trace can have at most %d accesses",
			     number, MAX_ACCESSES);
		if (count == room) {
			room = room * 2 ?: 1024;
			*pages = reallocarray(*pages, room, sizeof(**pages));
			if (!*pages)
				err(1, "line %llu", number);
		}
		(*pages)[count++] = parse_page(text, number);
	}
	return count;
}

/* The positions 0 to @count - 1 in order of their pages, by a radix sort. */
static __u32 *sort_positions(const __u64 *pages, __u32 count)
{
	__u32 *order = alloc_array(count, sizeof(*order));
	__u32 *spare = alloc_array(count, sizeof(*spare));
	__u64 varying = 0;
	__u32 i;

	for (i = 0; i < count; i++) {
		order[i] = i;
		varying |= pages[i] ^ pages[0];
	}
	for (int shift = 0; shift < 64 && varying >> shift; shift += 8) {
		__u32 start[256 + 1] = { }, *sorted = spare;

		for (i = 0; i < count; i++)
			start[(__u8)(pages[i] >> shift) + 1]++;
		for (i = 0; i < 256; i++)
			start[i + 1] += start[i];
		for (i = 0; i < count; i++)
			sorted[start[(__u8)(pages[order[i]] >> shift)]++] = order[i];
		spare = order;
		order = sorted;
	}
	free(spare);
	return order;
}

/* Renumbers the pages densely and in order, so that a sequential run stays one. */
void read_trace(struct access_string *string, const char *path)
{
	FILE *file = fopen(path, "r");
	__u32 *order, dense = 0;
	__u64 *pages = NULL;

	if (!file)
		err(1, "%s", path);
	string->length = read_pages(file, &pages);
	fclose(file);
	if (!string->length)
		errx(1, "holds no page numbers");

	order = sort_positions(pages, string->length);
	string->accesses = alloc_array(string->length, sizeof(*string->accesses));
	for (__u32 i = 0; i < string->length; i++) {
		dense += i && pages[order[i]] != pages[order[i - 1]];
		string->accesses[order[i]] = dense;
	}
	string->nr_pages = dense + 1;
	free(order);
	free(pages);
}
