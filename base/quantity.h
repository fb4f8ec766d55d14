/* Figures rounded for people, in tables and charts. */
#pragma once

#include "base/units.h"

enum quantity {
    QUANTITY_PLAIN,
    QUANTITY_SIZE,   /* of a message, exact: "1536B" */
    QUANTITY_MEMORY, /* rounded: "1.5 KiB" */
    QUANTITY_SECONDS,
    QUANTITY_SPEEDUP,
    QUANTITY_BANDWIDTH,
    QUANTITY_RATE,
    QUANTITY_SHARE,
};

/* Returns `text`. */
const char *quantity_format(enum quantity quantity, double value, char text[UNITS_TEXT_CAPACITY]);

/* The same, in room that lasts to the end of the enclosing block. */
#define QUANTITY_TEXT(quantity, value) quantity_format(quantity, value, (char[UNITS_TEXT_CAPACITY]){0})
