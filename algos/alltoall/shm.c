/* Alltoall in shared memory.
 *
 * inline, chunked, streamed, bypass: each rank posts a chunk for every peer, then collects its own: 2P - 1
 * block copies per rank, half of them within the cache. direct: each rank reads its blocks from the peers'
 * buffers: P copies, and a system call for each. */
#include "algos/shm/entry.h"
#include "algos/shm/patterns.h"

SHM_RUN void run_lines(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_alltoall(&inline_medium, shm, call, parameters);
}

SHM_RUN void run_inline(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    const struct call known = *call;
    if (call_fits_one_line(&known))
        shm_alltoall(&line_medium, shm, &known, parameters);
    else
        run_lines(shm, call, parameters);
}

SHM_RUN void run_chunked(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_alltoall(&bulk_medium, shm, call, parameters);
}

SHM_RUN void run_streamed(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_alltoall(&stream_medium, shm, call, parameters);
}

SHM_RUN void run_bypass(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_alltoall(&bypass_medium, shm, call, parameters);
}

static void run_direct(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    (void)parameters;
    const size_t own_offset = shm->rank * call->bytes;
    struct cma cma;
    if (cma_begin(&cma, shm, call)) {
        if (cma_any_is_unsuitable(&cma)) {
            round_close(&cma.round);
        } else {
            shm_copy(shm, call->output + own_offset, call->input + own_offset, call->bytes, false);
            for (int distance = 1; distance < shm->ranks; distance++) {
                const int peer = shm_behind(shm, distance);
                cma_read(&cma, peer, own_offset, call->output + peer * call->bytes, call->bytes);
            }
            if (cma_end(&cma))
                return;
        }
    }
    run_streamed(shm, call, &shm_fallback_parameters);
}

const struct algorithm alltoall_shm_inline = {COLLECTIVE_ALLTOALL, SHM_INLINE_ENTRY, .traits = TRAIT_IN_PLACE,
                                              .run = run_inline};
const struct algorithm alltoall_shm_chunked = {COLLECTIVE_ALLTOALL, SHM_CHUNKED_ENTRY,
                                               .traits = TRAIT_IN_PLACE, .run = run_chunked};
const struct algorithm alltoall_shm_streamed = {COLLECTIVE_ALLTOALL, SHM_STREAMED_ENTRY,
                                                .traits = TRAIT_IN_PLACE, .run = run_streamed};
const struct algorithm alltoall_shm_bypass = {COLLECTIVE_ALLTOALL, SHM_BYPASS_ENTRY, .traits = TRAIT_IN_PLACE,
                                              .run = run_bypass};
const struct algorithm alltoall_shm_direct = {COLLECTIVE_ALLTOALL, SHM_DIRECT_ENTRY, .traits = TRAIT_IN_PLACE,
                                              .run = run_direct};
