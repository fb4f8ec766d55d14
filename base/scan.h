/* The few moves that the parsers of fabrics, routes and host lists are made of. A scan is a piece of text
 * that need not end in a zero byte. A move skips blanks first, and takes text off the front only if it
 * succeeds. */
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
    int number; /* of the line last taken */
};

/* For printing a scan's beginning with "%.*s". */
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

/* Rids text, in place, of a terminal's colour codes and a web page's no-break spaces. */
struct scan scan_tidy(char *text, size_t length);

/* Refuses archives and UTF-16. `name` is for the message. */
bool scan_check_is_text(struct scan text, const char *name, struct error *error);

/* Lines end in LF, CRLF or CR, and come without a byte-order mark or blanks at either end. */
bool scan_line(struct scan_lines *lines, struct scan *line);

/* Whether only blanks are left. */
bool scan_done(struct scan *scan);

/* These ignore case. scan_literal matches at the front, and scan_past anywhere. */
bool scan_literal(struct scan *scan, const char *literal);
bool scan_past(struct scan *scan, const char *literal);
bool scan_equals(struct scan scan, const char *literal);

bool scan_decimal(struct scan *scan, int maximum, int *value);
bool scan_hexadecimal(struct scan *scan, uint64_t *value); /* with or without "0x" */

/* Up to the next blank. */
bool scan_word(struct scan *scan, struct scan *word);

/* From a quote at the front to the last one, since the tools do not escape those in between. */
bool scan_quoted(struct scan *scan, char quote, struct scan *text);

/* Takes everything before the first `stop`, or all. */
struct scan scan_until(struct scan *scan, char stop);

/* Cuts the text short if need be. Returns `copy`. */
char *scan_copy(struct scan scan, char *copy, size_t capacity);
