#include "base/scan.h"

#include "base/ascii.h"

#include <string.h>

static bool is_blank(char character)
{
    return character == ' ' || character == '\t' || character == '\f';
}

static const char *after_blanks(const struct scan *scan)
{
    const char *at = scan->at;
    while (at < scan->end && is_blank(*at))
        at++;
    return at;
}

struct scan scan_tidy(char *text, size_t length)
{
    char *kept = text;
    for (const char *at = text, *end = text + length; at < end; at++) {
        if (at[0] == '\x1b' && end - at > 2 && at[1] == '[') {
            for (at += 2; at + 1 < end && *at >= ' ' && *at < '@';)
                at++;
        } else if (at[0] == '\xc2' && end - at > 1 && at[1] == '\xa0') {
            *kept++ = ' ';
            at++;
        } else {
            *kept++ = *at;
        }
    }
    return (struct scan){text, kept};
}

bool scan_check_is_text(struct scan text, const char *name, struct error *error)
{
    return !memchr(text.at, '\0', scan_length(text)) ||
           error_set(error, "%s: not plain text; unpack it, or save it as UTF-8", name);
}

struct scan scan_of(const char *text)
{
    return (struct scan){text, text + strlen(text)};
}

bool scan_done(struct scan *scan)
{
    scan->at = after_blanks(scan);
    return scan->at == scan->end;
}

bool scan_line(struct scan_lines *lines, struct scan *line)
{
    struct scan *rest = &lines->rest;
    if (rest->at == rest->end)
        return false;
    const char *end = rest->at;
    while (end < rest->end && *end != '\n' && *end != '\r')
        end++;
    *line = (struct scan){rest->at, end};
    rest->at = end + (end < rest->end) + (rest->end - end >= 2 && end[0] == '\r' && end[1] == '\n');
    lines->number++;

    scan_literal(line, "\xef\xbb\xbf");
    while (!scan_done(line) && is_blank(line->end[-1]))
        line->end--;
    return true;
}

static bool take_at(struct scan *scan, const char *at, const char *literal)
{
    for (; *literal; at++, literal++) {
        if (at == scan->end || ascii_lower(*at) != ascii_lower(*literal))
            return false;
    }
    scan->at = at;
    return true;
}

bool scan_literal(struct scan *scan, const char *literal)
{
    return take_at(scan, after_blanks(scan), literal);
}

bool scan_past(struct scan *scan, const char *literal)
{
    for (const char *at = scan->at; at < scan->end; at++) {
        if (take_at(scan, at, literal))
            return true;
    }
    return false;
}

bool scan_equals(struct scan scan, const char *literal)
{
    return scan_literal(&scan, literal) && scan_done(&scan);
}

static bool take_digits(struct scan *scan, const char *first, unsigned base, uint64_t *value)
{
    const char *at = first;
    uint64_t sum = 0;
    for (unsigned digit; at < scan->end && (digit = scan_digit(*at)) < base; at++) {
        if (__builtin_mul_overflow(sum, base, &sum) || __builtin_add_overflow(sum, digit, &sum))
            return false;
    }
    if (at == first)
        return false;
    scan->at = at;
    *value = sum;
    return true;
}

bool scan_decimal(struct scan *scan, int maximum, int *value)
{
    struct scan rest = *scan;
    uint64_t number;
    if (!take_digits(&rest, after_blanks(&rest), 10, &number) || (int64_t)number > maximum ||
        number > INT32_MAX)
        return false;
    *scan = rest;
    *value = (int)number;
    return true;
}

bool scan_hexadecimal(struct scan *scan, uint64_t *value)
{
    struct scan digits = {after_blanks(scan), scan->end};
    scan_literal(&digits, "0x");
    return take_digits(scan, digits.at, 16, value);
}

bool scan_word(struct scan *scan, struct scan *word)
{
    if (scan_done(scan))
        return false;
    word->at = scan->at;
    while (scan->at < scan->end && !is_blank(*scan->at))
        scan->at++;
    word->end = scan->at;
    return true;
}

bool scan_quoted(struct scan *scan, char quote, struct scan *text)
{
    const char *open = after_blanks(scan);
    const char *close = open < scan->end && *open == quote ? memrchr(open, quote, scan->end - open) : open;
    if (close == open)
        return false;
    *text = (struct scan){open + 1, close};
    scan->at = close + 1;
    return true;
}

struct scan scan_until(struct scan *scan, char stop)
{
    struct scan before = {scan->at, scan->at};
    while (before.end < scan->end && *before.end != stop)
        before.end++;
    scan->at = before.end;
    return before;
}

char *scan_copy(struct scan scan, char *copy, size_t capacity)
{
    const size_t length = scan_length(scan) < capacity ? scan_length(scan) : capacity - 1;
    if (length)
        memcpy(copy, scan.at, length);
    copy[length] = '\0';
    return copy;
}
