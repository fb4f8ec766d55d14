#include "algos/levels/fan_out.h"

#include "algos/levels/slices.h"

void fan_out_bcast(struct shm *shm, const struct hierarchy *hierarchy, const struct call *call)
{
    const struct level *caches = &hierarchy->levels[hierarchy->cache_level > 0 ? hierarchy->cache_level : 1];
    const size_t chunk_bytes = inline_part_limit(shm, true);
    for (size_t offset = 0; offset < call->bytes; offset += chunk_bytes) {
        const size_t bytes = least_of(call->bytes - offset, chunk_bytes);
        struct shm_round round;
        inline_open(&round, shm, caches->count, bytes);
        for (int cache = 0; shm->rank == call->root && cache < caches->count; cache++)
            inline_put(&round, cache, call->output + offset, bytes);
        if (shm->rank != call->root && offset == 0 && round_follow(&round, call->root, caches->own))
            return;
        if (shm->rank != call->root)
            inline_get(&round, call->root, caches->own, call->output + offset, bytes);
        round_close(&round);
        wait_report_release(shm, 0);
    }
}

void fan_out_scatter(struct shm *shm, const struct hierarchy *hierarchy, const struct call *call)
{
    struct slices slices = {shm, hierarchy, .is_bulk = false};
    const size_t chunk_bytes = levels_chunk_bytes(levels_inline_limit(shm), shm->ranks);
    for (size_t offset = 0; offset < call->bytes; offset += chunk_bytes) {
        const size_t bytes = least_of(call->bytes - offset, chunk_bytes),
                     place = bytes * (size_t)hierarchy_position(hierarchy);
        if (shm->rank == call->root) {
            slices_post_blocks(&slices, call, offset, bytes);
            shm_copy(shm, call->output + offset, call->input + (size_t)shm->rank * call->bytes + offset,
                     bytes, false);
        } else {
            slices_cut(&slices, bytes * (size_t)shm->ranks, bytes);
            slices_post(&slices, 0, NULL, 0);
            if (offset == 0 && round_follow(&slices.round, call->root, (int)(place / SHM_LINE_PAYLOAD_BYTES)))
                return;
            shm_copy(shm, call->output + offset,
                     slices_view(&slices, call->root, place, combiner_spare(), bytes), bytes, false);
        }
        round_close(&slices.round);
        wait_report_release(shm, 0);
    }
}
