/* Reduce-scatter in shared memory, with equal or varying blocks.
 *
 * inline, chunked, streamed: each rank posts a chunk for every peer and combines its own straight out of
 * their segments. direct: each rank reads its block from the peers' buffers, in pieces that stay in its
 * cache.
 */
#include "algos/shm/entry.h"
#include "algos/shm/patterns.h"
#include "algos/shm/sliced.h"

SHM_RUN void run_lines(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_reduce_scatter(&inline_medium, shm, call, parameters);
}

SHM_RUN void run_inline(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    const struct call known = *call;
    if (call_fits_one_line(&known))
        shm_reduce_scatter(&line_medium, shm, &known, parameters);
    else
        run_lines(shm, call, parameters);
}

SHM_RUN void run_chunked(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_reduce_scatter(&bulk_medium, shm, call, parameters);
}

SHM_RUN void run_streamed(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_reduce_scatter(&stream_medium, shm, call, parameters);
}

static void run_direct(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    (void)parameters;
    const struct block own = shm_block(call->input_blocks, call->bytes, shm->rank);
    struct cma cma;
    if (cma_begin(&cma, shm, call)) {
        if (cma_any_is_unsuitable(&cma)) {
            round_close(&cma.round);
        } else {
            for (size_t done = 0; done < own.bytes; done += sliced_cma_chunk_bytes(shm))
                sliced_combine_by_cma(&cma, call, own.offset + done, call->output + done,
                                      least_of(own.bytes - done, sliced_cma_chunk_bytes(shm)));
            if (cma_end(&cma))
                return;
        }
    }
    run_streamed(shm, call, &shm_fallback_parameters);
}

#define EQUAL COLLECTIVE_REDUCE_SCATTER_BLOCK, .traits = SHM_REDUCTION_TRAITS
#define VARYING COLLECTIVE_REDUCE_SCATTER, .traits = TRAIT_ANY_ELEMENT

const struct algorithm reduce_scatter_block_shm_inline = {EQUAL, SHM_INLINE_ENTRY, .run = run_inline};
const struct algorithm reduce_scatter_block_shm_chunked = {EQUAL, SHM_CHUNKED_ENTRY, .run = run_chunked};
const struct algorithm reduce_scatter_block_shm_streamed = {EQUAL, SHM_STREAMED_ENTRY, .run = run_streamed};
const struct algorithm reduce_scatter_block_shm_direct = {COLLECTIVE_REDUCE_SCATTER_BLOCK, SHM_DIRECT_ENTRY,
                                                          .traits = TRAIT_IN_PLACE, .run = run_direct};
const struct algorithm reduce_scatter_shm_inline = {VARYING, SHM_INLINE_ENTRY, .run = run_inline};
const struct algorithm reduce_scatter_shm_chunked = {VARYING, SHM_CHUNKED_ENTRY, .run = run_chunked};
const struct algorithm reduce_scatter_shm_streamed = {VARYING, SHM_STREAMED_ENTRY, .run = run_streamed};
const struct algorithm reduce_scatter_shm_direct = {COLLECTIVE_REDUCE_SCATTER, SHM_DIRECT_ENTRY,
                                                    .run = run_direct};
