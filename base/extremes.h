/* The minimum, the maximum and the rounded-up quotient of two sizes. */
#pragma once

#include <stddef.h>

static inline size_t least_of(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t most_of(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* A piece holds at least one. The common case of a single piece needs no division. */
static inline size_t piece_count(size_t whole, size_t piece)
{
    return whole <= piece ? whole > 0 : (whole - 1) / most_of(piece, 1) + 1;
}
