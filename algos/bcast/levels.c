/* Bcast that follows the node's hierarchy.
 *
 * levels: the root writes one copy per cache. Wins for a cache line or two on many caches.
 * levels_inline, levels_chunked: the ranks of each group fetch a slice apiece and pass the slices round,
 * level by level, while the root goes on to the next chunk. Each line enters a cache once, so this wins for
 * longer messages. */
#include "algos/levels/fan_out.h"
#include "algos/levels/slices.h"

static void run_short(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    fan_out_bcast(shm, levels_hierarchy(shm, call, parameters), call);
}

/* The root posts the chunk, and the members of the groups at `level` post their slices of it. */
static bool start_chunk(struct slices *slices, int level, int root, const char *chunk, bool is_first)
{
    struct shm *shm = slices->shm;
    const size_t whole_bytes = shm->rank == root ? slices->bytes : 0;
    char *room = slices_room(slices, whole_bytes);
    shm_copy(shm, room, chunk, whole_bytes, false);
    slices_post(slices, 0, room, whole_bytes);
    const struct slice own = slices_own(slices, level);
    if (is_first && shm->rank != root &&
        round_follow(&slices->round, root, slices->is_bulk ? 0 : (int)own.first))
        return false;
    const size_t bytes = slices_bytes(slices, own).bytes;
    room = slices_room(slices, bytes);
    slices_fetch(slices, 0, slices->hierarchy->position_of[root], own, room);
    round_close(&slices->round);
    slices_post(slices, level, room, bytes);
    return true;
}

static void run_sliced(struct shm *shm, const struct call *call, const struct parameters *parameters,
                       bool is_bulk)
{
    struct slices slices = {shm, levels_hierarchy(shm, call, parameters), .is_bulk = is_bulk};
    const size_t chunk_bytes = slices_limit_bytes(&slices, parameters);
    const int level = slices.hierarchy->top > 1 ? slices.hierarchy->top - 1 : 1;
    for (size_t offset = 0; offset < call->bytes; offset += chunk_bytes) {
        char *chunk = call->output + offset;
        slices_cut(&slices, least_of(call->bytes - offset, chunk_bytes), 0);
        if (!start_chunk(&slices, level, call->root, chunk, offset == 0))
            return;
        slices_spread(&slices, level, LEVELS_ALL, chunk, shm->rank == call->root ? chunk : NULL);
    }
}

static void run_inline(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    run_sliced(shm, call, parameters, false);
}

static void run_chunked(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    run_sliced(shm, call, parameters, true);
}

#define BCAST COLLECTIVE_BCAST, .traits = TRAIT_IN_PLACE

const struct algorithm bcast_shm_levels = {BCAST, LEVELS_SHORT_ENTRY, .run = run_short};
const struct algorithm bcast_shm_levels_inline = {BCAST, LEVELS_INLINE_ENTRY(512, 16 << 10),
                                                  .run = run_inline};
const struct algorithm bcast_shm_levels_chunked = {BCAST, LEVELS_CHUNKED_ENTRY(2 << 10), .run = run_chunked};
