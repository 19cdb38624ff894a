// SPDX-License-Identifier: GPL-2.0
/*
 * A trace has one page number a line, decimal or 0x hexadecimal, of up to 64
 * bits. A word "w" after it makes the access a write, and "r" changes nothing.
 * Blank lines, and what follows a '#', are ignored.
 */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

/* Cuts off a last word "r" or "w". Returns whether it was "w". */
static bool take_operation(char *text)
{
	size_t length = strlen(text);
	int letter = tolower((unsigned char)text[length - 1]);

	if (length < 3 || !isblank((unsigned char)text[length - 2]) || !strchr("rw", letter))
		return false;
	for (length--; isblank((unsigned char)text[length - 1]); length--)
		;
	text[length] = '\0';
	return letter == 'w';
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

struct page_list {
	__u64 *pages;
	bool *writes;
	__u32 count, room;
};

static void append(struct page_list *list, __u64 page, bool write, __u64 number)
{
	if (list->count == MAX_ACCESSES)
		errx(1, "line %llu: a trace can have at most %d accesses", number, MAX_ACCESSES);
	if (list->count == list->room) {
		list->room = list->room * 2 ?: 1024;
		list->pages = reallocarray(list->pages, list->room, sizeof(*list->pages));
		if (!list->pages)
			err(1, "line %llu", number);
	}
	if (write) {
		/* Only the part that is used takes memory. */
		if (!list->writes)
			list->writes = alloc_array(MAX_ACCESSES, sizeof(*list->writes));
		list->writes[list->count] = true;
	}
	list->pages[list->count++] = page;
}

/* Appends each page that the block numbered @block, of @size bytes, lies in. */
static void append_block(struct page_list *list, __u64 block, __u64 size, bool write,
			 __u64 number)
{
	__u64 first, last;

	if (__builtin_mul_overflow(block, size, &first) ||
	    __builtin_add_overflow(first, size - 1, &last))
		errx(1, "line %llu: %llu times %llu bytes does not fit in 64 bits",
		     number, block, size);
	for (__u64 page = first / getpagesize(); page <= last / getpagesize(); page++)
		append(list, page, write, number);
}

static void read_pages(FILE *file, __u64 unit, struct page_list *list)
{
	char line[MAX_LINE + 1];

	for (__u64 number = 1; read_line(file, line, number); number++) {
		char *text = line;
		bool write;

		if (number == 1 && !strncmp(text, UTF8_BOM, strlen(UTF8_BOM)))
			text += strlen(UTF8_BOM);
		while (isspace((unsigned char)*text))
			text++;
		if (!*text)
			continue;
		write = take_operation(text);
		if (unit)
			append_block(list, parse_page(text, number), unit, write, number);
		else
			append(list, parse_page(text, number), write, number);
	}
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

static void add_to_spacing(struct trace_spacing *spacing, __u64 previous, __u64 page)
{
	spacing->adjacent += page - previous == 1;
	spacing->near += (page ^ previous) < (__u64)getpagesize();
	spacing->gap_bits |= page - previous;
	spacing->largest = page;
}

/*
 * Renumbers the pages densely and in order, so that a sequential run stays one.
 * The file's numbers count blocks of @unit bytes, or pages if that is 0.
 */
struct trace_spacing read_trace(struct access_string *string, const char *path, __u64 unit)
{
	struct trace_spacing spacing = { };
	FILE *file = fopen(path, "r");
	struct page_list list = { };
	__u32 *order, dense = 0;

	if (!file)
		err(1, "%s", path);
	read_pages(file, unit, &list);
	fclose(file);
	if (!list.count)
		errx(1, "holds no page numbers");

	order = sort_positions(list.pages, list.count);
	string->length = list.count;
	string->writes = list.writes;
	string->accesses = alloc_array(list.count, sizeof(*string->accesses));
	for (__u32 i = 1; i < list.count; i++) {
		__u64 previous = list.pages[order[i - 1]], page = list.pages[order[i]];

		if (page != previous) {
			dense++;
			add_to_spacing(&spacing, previous, page);
		}
		string->accesses[order[i]] = dense;
	}
	string->nr_pages = dense + 1;
	free(order);
	free(list.pages);
	return spacing;
}
