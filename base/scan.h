/* Scanning primitives for the parsers of fabrics, routes and host lists. A scan is a span of text, not
 * necessarily NUL-terminated. Each function skips leading blanks, and consumes text only if it succeeds. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct scan {
    const char *at, *end;
};

struct scan_lines {
    struct scan rest;
    int number; /* of the line that scan_line last returned */
};

/* The arguments for "%.*s" that print a scan's first 80 characters. */
#define SCAN_QUOTE(scan) (int)(scan_length(scan) < 80 ? scan_length(scan) : 80), (scan).at

static inline size_t scan_length(struct scan scan)
{
    return (size_t)(scan.end - scan.at);
}

/* The value of a hexadecimal digit, or 16. */
static inline unsigned scan_digit(char character)
{
    if (character >= '0' && character <= '9')
        return character - '0';
    const int letter = (character | ('a' - 'A')) - 'a';
    return letter >= 0 && letter < 6 ? 10 + letter : 16;
}

struct scan scan_of(const char *text);

/* Removes terminal colour codes and no-break spaces, which pasted text often has. Works in place. */
struct scan scan_tidy(char *text, size_t length);

/* Fails for archives and UTF-16. `name` is for the message. */
bool scan_check_is_text(struct scan text, const char *name, struct error *error);

/* Reads the next line, without a byte-order mark or surrounding blanks. Lines end in LF, CRLF or CR. Returns
 * false at the end of the text. */
bool scan_line(struct scan_lines *lines, struct scan *line);

/* Whether only blanks are left. */
bool scan_done(struct scan *scan);

/* These ignore case. scan_literal consumes `literal` at the start, scan_past consumes everything through its
 * first occurrence, and scan_equals compares the whole scan. */
bool scan_literal(struct scan *scan, const char *literal);
bool scan_past(struct scan *scan, const char *literal);
bool scan_equals(struct scan scan, const char *literal);

bool scan_decimal(struct scan *scan, int maximum, int *value);
bool scan_hexadecimal(struct scan *scan, uint64_t *value); /* with or without "0x" */

/* Consumes the text up to the next blank. */
bool scan_word(struct scan *scan, struct scan *word);

/* Consumes a quoted string. It ends at the last quote in the scan, because the InfiniBand tools do not escape
 * quotes within names. */
bool scan_quoted(struct scan *scan, char quote, struct scan *text);

/* Consumes and returns the text before the first `stop`, or all of it if there is none. */
struct scan scan_until(struct scan *scan, char stop);

/* Copies the scan as a NUL-terminated string, truncated to fit. Returns `copy`. */
char *scan_copy(struct scan scan, char *copy, size_t capacity);
