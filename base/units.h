/* The syntax of sizes, counts and durations in options and files. Outputs are written only on success. To
 * display a measurement, use base/quantity.h. */
#pragma once

#include "base/error.h"

#include <stddef.h>

enum { UNITS_TEXT_CAPACITY = 32 };

/* "65536", "64K", "64KiB", "64 kb" and "0.0625M" are the same size: every multiple is a power of 1024. */
bool units_parse_bytes(const char *text, size_t *bytes, struct error *error);

/* A whole number from `minimum` to `maximum`. */
bool units_parse_count(const char *text, long minimum, long maximum, long *count, struct error *error);

/* A plain decimal such as "1.9", with a point whatever the locale. */
bool units_parse_decimal(const char *text, double *value, struct error *error);

/* "90", "90s", "10m", "1.5h", "1h30m", and Slurm's "1:30:00", "1-12" and "1-12:30:00". */
bool units_parse_seconds(const char *text, double *seconds, struct error *error);

/* The inverse of units_parse_bytes: writes the shortest exact form, such as "512B", "64KiB" or "65537B".
 * Returns `text`. */
const char *units_format_bytes(size_t bytes, char text[UNITS_TEXT_CAPACITY]);
