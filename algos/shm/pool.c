#include "algos/shm/pool.h"

#include "algos/workspace.h"
#include "base/budget.h"
#include "base/extremes.h"

enum { SHORTEST_LAP_BYTES = 256 << 10, BLOCKS_IN_LAP = 3, RESIDENT_STEP_BYTES = 64 << 10 };

/* It lies just before its record, and only the owner reads it. */
struct pool_block {
    _Alignas(SHM_LINE_BYTES) struct pool_block *next;
    size_t end; /* from the start of the pool */
    struct mailbox *mailbox;
    uint64_t serial;
    struct peers readers;
};

static char *start_of(const struct arena *arena)
{
    return arena_segment(arena, arena->rank) + arena->plan.pool_start;
}

static bool make_resident(struct arena *arena, size_t end)
{
    struct pool *pool = &arena->pool;
    if (end <= pool->resident_bytes)
        return true;
    const size_t bytes =
        least_of((end + RESIDENT_STEP_BYTES - 1) & -(size_t)RESIDENT_STEP_BYTES, arena->plan.pool_bytes) -
        pool->resident_bytes;
    /* Scratch that is not kept only costs page faults, but a record without room goes by messages. */
    if (!budget_take(bytes, arena->plan.cap_bytes) &&
        !(workspace_trim() && budget_take(bytes, arena->plan.cap_bytes)))
        return false;
    if (!arena_make_resident(start_of(arena) + pool->resident_bytes, bytes)) {
        budget_return(bytes);
        return false;
    }
    arena->charged_bytes += bytes;
    pool->resident_bytes += bytes;
    return true;
}

/* Links in a block at the first gap between `before`, which may be NULL, and `lap_bytes`. */
static struct pool_block *insert(struct arena *arena, struct pool_block *before, size_t bytes,
                                 size_t lap_bytes)
{
    for (;;) {
        struct pool_block **link = before ? &before->next : &arena->pool.first, *next = *link;
        const size_t start = before ? before->end : 0;
        if (start + bytes > lap_bytes)
            return NULL;
        if (next && (char *)next < start_of(arena) + start + bytes) {
            if (mailbox_is_read(next->mailbox, next->serial, next->readers)) {
                *link = next->next;
                mailbox_release(next->mailbox);
            } else {
                before = next;
            }
            continue;
        }
        if (!make_resident(arena, start + bytes))
            return NULL;
        struct pool_block *block = *link = (struct pool_block *)(start_of(arena) + start);
        block->next = next;
        block->end = start + bytes;
        return block;
    }
}

char *pool_take(struct mailbox *mailbox, uint64_t serial, struct peers readers, size_t bytes)
{
    struct arena *arena = mailbox->channel->arena;
    bytes = sizeof(struct pool_block) + ((bytes + SHM_LINE_BYTES - 1) & -(size_t)SHM_LINE_BYTES);
    const size_t lap_bytes =
        least_of(most_of(BLOCKS_IN_LAP * bytes, SHORTEST_LAP_BYTES), arena->plan.pool_bytes);
    if (arena->threaded)
        pthread_mutex_lock(&arena->lock);
    struct pool_block *block = insert(arena, arena->pool.latest, bytes, lap_bytes);
    if (!block)
        block = insert(arena, NULL, bytes, arena->plan.pool_bytes);
    arena->pool.latest = block;
    if (block) {
        block->mailbox = mailbox;
        block->serial = serial;
        block->readers = readers;
        mailbox->references++;
    }
    if (arena->threaded)
        pthread_mutex_unlock(&arena->lock);
    return block ? (char *)(block + 1) : NULL;
}

void pool_forget(struct arena *arena)
{
    for (const struct pool_block *block = arena->pool.first; block; block = block->next)
        mailbox_release(block->mailbox);
    arena->pool.first = arena->pool.latest = NULL;
}
