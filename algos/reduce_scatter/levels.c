/* Reduce-scatter that follows the node's hierarchy: the ranks of a cache each combine a share of the blocks,
 * so a rank then reads one operand per cache, and not one per rank. Very uneven blocks go the flat way. */
#include "algos/levels/slices.h"
#include "algos/shm/patterns.h"

static void run(struct shm *shm, const struct call *call, const struct parameters *parameters, bool is_bulk)
{
    const size_t longest_bytes = levels_padded_bytes(shm, call->input_blocks, call->bytes);
    if (!longest_bytes) {
        shm_reduce_scatter(&bulk_medium, shm, call, &shm_fallback_parameters);
        return;
    }
    struct slices slices = {shm, levels_hierarchy(shm, call, parameters), .is_bulk = is_bulk};
    const size_t chunk_bytes = levels_chunk_bytes(slices_limit_bytes(&slices, parameters), shm->ranks);
    const size_t own_bytes = shm_block(call->input_blocks, call->bytes, shm->rank).bytes;
    const int top = slices.hierarchy->top;
    for (size_t offset = 0; offset < longest_bytes; offset += chunk_bytes) {
        const size_t unit_bytes = least_of(longest_bytes - offset, chunk_bytes),
                     bytes = piece_bytes(own_bytes, offset, chunk_bytes);
        slices_post_blocks(&slices, call, offset, unit_bytes);
        slices_reduce_up(&slices, top - 1, call->reduction);
        if (bytes) {
            char *result = bytes == unit_bytes ? call->output + offset : combiner_spare();
            slices_combine(&slices, top, slices_own(&slices, top), call->reduction, result);
            shm_copy(shm, call->output + offset, result, bytes, false);
        }
        round_close(&slices.round);
        wait_report_release(shm, is_bulk ? 2 * slices.bytes : 0);
    }
}

static void run_inline(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    run(shm, call, parameters, false);
}

static void run_chunked(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    run(shm, call, parameters, true);
}

#define EQUAL COLLECTIVE_REDUCE_SCATTER_BLOCK, .traits = TRAIT_IN_PLACE
#define INLINE LEVELS_INLINE_ENTRY(0, 256), .run = run_inline
#define CHUNKED LEVELS_CHUNKED_ENTRY(0), .run = run_chunked

const struct algorithm reduce_scatter_block_shm_levels_inline = {EQUAL, INLINE};
const struct algorithm reduce_scatter_block_shm_levels_chunked = {EQUAL, CHUNKED};
const struct algorithm reduce_scatter_shm_levels_inline = {COLLECTIVE_REDUCE_SCATTER, INLINE};
const struct algorithm reduce_scatter_shm_levels_chunked = {COLLECTIVE_REDUCE_SCATTER, CHUNKED};
