/* The minimum and maximum of two sizes. */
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
