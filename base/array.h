/* Arrays that grow by one item at a time, and need no capacity beside their count. */
#pragma once

#include <stdlib.h>

/* Returns the array, perhaps moved, with room for one more than its `count` items. Out of memory, returns
 * NULL and leaves it as it was. */
static inline void *array_grow(void *items, size_t count, size_t item_bytes)
{
    return count & (count - 1) ? items : reallocarray(items, count ? 2 * count : 1, item_bytes);
}
