/* Formats quantities with their units, for messages, tables and charts. */
#pragma once

#include "base/units.h"

enum quantity {
    QUANTITY_PLAIN,
    QUANTITY_SIZE,   /* a message size, exact: "1536B" */
    QUANTITY_MEMORY, /* rounded: "1.5 KiB" */
    QUANTITY_SECONDS,
    QUANTITY_SPEEDUP,
    QUANTITY_BANDWIDTH,
    QUANTITY_RATE,
    QUANTITY_SHARE,
};

/* Formats `value` into `text`, and returns `text`. Times are in seconds ("1.25 us", "3m10s"), bandwidths in
 * bytes per second ("12.1 GB/s"), and shares from 0 to 1 ("12.5%"). */
const char *quantity_format(enum quantity quantity, double value, char text[UNITS_TEXT_CAPACITY]);

/* Like quantity_format, into a buffer that lasts until the end of the enclosing block. */
#define QUANTITY_TEXT(quantity, value) quantity_format(quantity, value, (char[UNITS_TEXT_CAPACITY]){0})
