/* Growable arrays. The capacity is the next power of two, so only the count needs storing. */
#pragma once

#include <stdlib.h>

/* Makes room for one item after the first `count`, and returns the array, which may have moved. When out of
 * memory, returns NULL and leaves the array valid. `items` starts as NULL. */
static inline void *array_grow(void *items, size_t count, size_t item_bytes)
{
    return count & (count - 1) ? items : reallocarray(items, count ? 2 * count : 1, item_bytes);
}
