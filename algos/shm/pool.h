/* The memory in which a rank keeps the records of its posts, for all its channels, until they have been read.
 * Blocks are taken in turn around a short lap, which stays in the cache. One that has yet to be read is
 * passed over, and the lap grows only when it is full of those. */
#pragma once

#include "algos/shm/mailbox.h"

/* The longest record, such that a few can be in flight at once. The same on all ranks of a node. */
static inline size_t pool_limit_bytes(const struct arena_plan *plan)
{
    return plan->pool_bytes / 4;
}

/* Returns room for a post's record, aligned to a line, or NULL if there is none. It never waits. */
char *pool_take(struct mailbox *mailbox, uint64_t serial, struct peers readers, size_t bytes);

/* When the arena is about to go. */
void pool_forget(struct arena *arena);
