/* Allgather and allgatherv in shared memory.
 *
 * inline, chunked, streamed, bypass: each rank posts its block once and reads all the others: P + 1 block
 * copies per rank. direct: each rank reads the others' blocks from their buffers: P copies, and a system call
 * for each.
 */
#include "algos/shm/entry.h"
#include "algos/shm/patterns.h"

SHM_RUN void run_lines(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_allgather(&inline_medium, shm, call, parameters);
}

SHM_RUN void run_inline(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    const struct call known = *call;
    if (call_fits_one_line(&known))
        shm_allgather(&line_medium, shm, &known, parameters);
    else
        run_lines(shm, call, parameters);
}

SHM_RUN void run_chunked(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_allgather(&bulk_medium, shm, call, parameters);
}

SHM_RUN void run_streamed(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_allgather(&stream_medium, shm, call, parameters);
}

SHM_RUN void run_bypass(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_allgather(&bypass_medium, shm, call, parameters);
}

static void run_direct(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    (void)parameters;
    struct cma cma;
    if (cma_begin(&cma, shm, call)) {
        shm_copy(shm, call->output + shm_block(call->output_blocks, call->bytes, shm->rank).offset,
                 call->input, call->bytes, false);
        for (int distance = 1; distance < shm->ranks; distance++) {
            const int peer = shm_behind(shm, distance);
            const struct block block = shm_block(call->output_blocks, call->bytes, peer);
            cma_read(&cma, peer, 0, call->output + block.offset, block.bytes);
        }
        if (cma_end(&cma))
            return;
    }
    run_streamed(shm, call, &shm_fallback_parameters);
}

const struct algorithm allgather_shm_inline = {COLLECTIVE_ALLGATHER, SHM_INLINE_ENTRY, .run = run_inline};
const struct algorithm allgather_shm_chunked = {COLLECTIVE_ALLGATHER, SHM_CHUNKED_ENTRY, .run = run_chunked};
const struct algorithm allgather_shm_streamed = {COLLECTIVE_ALLGATHER, SHM_STREAMED_ENTRY,
                                                 .run = run_streamed};
const struct algorithm allgather_shm_bypass = {COLLECTIVE_ALLGATHER, SHM_BYPASS_ENTRY, .run = run_bypass};
const struct algorithm allgather_shm_direct = {COLLECTIVE_ALLGATHER, SHM_DIRECT_ENTRY, .run = run_direct};
const struct algorithm allgatherv_shm_inline = {COLLECTIVE_ALLGATHERV, SHM_INLINE_ENTRY, .run = run_inline};
const struct algorithm allgatherv_shm_chunked = {COLLECTIVE_ALLGATHERV, SHM_CHUNKED_ENTRY,
                                                 .run = run_chunked};
const struct algorithm allgatherv_shm_streamed = {COLLECTIVE_ALLGATHERV, SHM_STREAMED_ENTRY,
                                                  .run = run_streamed};
const struct algorithm allgatherv_shm_bypass = {COLLECTIVE_ALLGATHERV, SHM_BYPASS_ENTRY, .run = run_bypass};
const struct algorithm allgatherv_shm_direct = {COLLECTIVE_ALLGATHERV, SHM_DIRECT_ENTRY, .run = run_direct};
