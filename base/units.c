#include "base/units.h"

#include "base/ascii.h"

#include <stdint.h>
#include <stdio.h>

/* Exactly digits / scale. */
struct decimal {
    uint64_t digits, scale;
};

static const uint64_t FINEST_SCALE = 1000000000000;

/* Returns what follows the number and its blanks, or NULL if there is no number or it overflows. */
static const char *scan_decimal(const char *text, struct decimal *number)
{
    *number = (struct decimal){0, 1};
    text = ascii_skip_blanks(text);
    text += *text == '+';
    if (!ascii_is_digit(text[*text == '.']))
        return NULL;
    for (bool in_fraction = false; ascii_is_digit(*text) || (*text == '.' && !in_fraction); text++) {
        if (*text == '.') {
            in_fraction = true;
        } else if (number->scale < FINEST_SCALE) {
            if (__builtin_mul_overflow(number->digits, 10, &number->digits) ||
                __builtin_add_overflow(number->digits, *text - '0', &number->digits))
                return NULL;
            number->scale *= in_fraction ? 10 : 1;
        }
    }
    return ascii_skip_blanks(text);
}

/* "4.0" is whole, but "4.000" is four thousand in much of the world. */
static bool is_plainly_whole(struct decimal number)
{
    return number.digits % number.scale == 0 && number.scale != 1000;
}

static double decimal_value(struct decimal number)
{
    return (double)number.digits / (double)number.scale;
}

/* The unit's power of two, or -1. */
static int byte_unit_shift(const char *unit)
{
    static const char prefixes[] = "kmgt";
    const char *prefix = *unit ? strchr(prefixes, ascii_lower(*unit)) : NULL;
    if (prefix)
        unit += ascii_lower(unit[1]) == 'i' ? 2 : 1;
    if (!ascii_is_name(unit, "") && !ascii_is_name(unit, "b") && !ascii_is_name(unit, "byte") &&
        !ascii_is_name(unit, "bytes"))
        return -1;
    return prefix ? 10 * (int)(prefix - prefixes + 1) : 0;
}

bool units_parse_bytes(const char *text, size_t *bytes, struct error *error)
{
    struct decimal number;
    const char *unit = scan_decimal(text, &number);
    const int shift = unit ? byte_unit_shift(unit) : -1;
    if (shift < 0 || (shift == 0 && !is_plainly_whole(number)))
        return error_set(error, "'%.60s' is not a size; write it like 512, 64K or 1.5MiB", text);
    const __uint128_t rounded = (((__uint128_t)number.digits << shift) + number.scale / 2) / number.scale;
    if (rounded > SIZE_MAX)
        return error_set(error, "'%.60s' is too large for a size", text);
    *bytes = (size_t)rounded;
    return true;
}

bool units_parse_count(const char *text, long minimum, long maximum, long *count, struct error *error)
{
    const char *start = ascii_skip_blanks(text);
    const bool negative = *start == '-';
    struct decimal number;
    const char *rest = scan_decimal(start + negative, &number);
    const __int128_t value = (negative ? -1 : 1) * (__int128_t)(number.digits / number.scale);
    if (!rest || *rest || !is_plainly_whole(number) || value < minimum || value > maximum)
        return error_set(error, "'%.60s' is not a whole number from %ld to %ld", text, minimum, maximum);
    *count = (long)value;
    return true;
}

bool units_parse_decimal(const char *text, double *value, struct error *error)
{
    struct decimal number;
    const char *rest = scan_decimal(text, &number);
    if (!rest || *rest)
        return error_set(error, "'%.60s' is not a number; write it like 1.9", text);
    *value = decimal_value(number);
    return true;
}

/* Moves `text` past a unit of time and returns its length, or 0. */
static double scan_time_unit(const char **text)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ms", 1e-3},    {"s", 1},       {"sec", 1},     {"secs", 1},    {"second", 1},
                 {"seconds", 1},  {"m", 60},      {"min", 60},    {"mins", 60},   {"minute", 60},
                 {"minutes", 60}, {"h", 3600},    {"hr", 3600},   {"hour", 3600}, {"hours", 3600},
                 {"d", 86400},    {"day", 86400}, {"days", 86400}};
    const char *end = *text + strspn(*text, ASCII_LETTERS);
    for (size_t index = 0; index < sizeof units / sizeof *units; index++)
        if (ascii_after(*text, units[index].name) == end) {
            *text = ascii_skip_blanks(end);
            return units[index].seconds;
        }
    return 0;
}

/* As Slurm reads them: HH:MM:SS, and after "DAYS-" HH, HH:MM or HH:MM:SS. Its MM:SS looks too much like
 * hours. */
static bool parse_slurm_time(const char *text, double *seconds)
{
    static const double units[] = {86400, 3600, 60, 1};
    enum { FIELD_LIMIT = sizeof units / sizeof *units };
    const bool has_days = strchr(text, '-');
    struct decimal fields[FIELD_LIMIT];
    size_t count = 0;
    do {
        if (count + !has_days == FIELD_LIMIT || !(text = scan_decimal(text + (count > 0), &fields[count])))
            return false;
    } while (*text == (count++ == 0 && has_days ? '-' : ':'));
    if (*text || (!has_days && count < 3))
        return false;
    *seconds = 0;
    for (size_t index = 0; index < count; index++)
        *seconds += decimal_value(fields[index]) * units[has_days ? index : FIELD_LIMIT - count + index];
    return true;
}

bool units_parse_seconds(const char *text, double *seconds, struct error *error)
{
    if (units_parse_decimal(text, seconds, error) || parse_slurm_time(text, seconds))
        return true;
    double total = 0;
    const char *rest = text;
    do {
        struct decimal number;
        rest = scan_decimal(rest, &number);
        const double unit_seconds = rest ? scan_time_unit(&rest) : 0;
        if (!rest || unit_seconds == 0)
            return error_set(error, "'%.60s' is not a duration; write it like 90s, 10m, 1h30m or 1:30:00",
                             text);
        total += decimal_value(number) * unit_seconds;
    } while (*rest);
    *seconds = total;
    return true;
}

const char *units_format_bytes(size_t bytes, char text[UNITS_TEXT_CAPACITY])
{
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes && bytes % 1024 == 0 && unit + 1 < sizeof names / sizeof *names; unit++)
        bytes /= 1024;
    snprintf(text, UNITS_TEXT_CAPACITY, "%zu%s", bytes, names[unit]);
    return text;
}
