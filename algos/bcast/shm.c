/* Bcast in shared memory.
 *
 * inline, chunked, streamed: the root posts each chunk once and all others read it, so the two copies overlap
 * and the root may run ahead. Wins up to the size at which one core's copy rate is the limit. direct: one
 * copy, shared between both ends. The root writes 1/P of the message to each rank, which reads the rest
 * itself. Wins for long messages. */
#include "algos/shm/entry.h"
#include "algos/shm/patterns.h"

SHM_RUN void run_lines(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_bcast(&inline_medium, shm, call, parameters);
}

SHM_RUN void run_inline(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    const struct call known = *call;
    if (call_fits_one_line(&known))
        shm_bcast(&line_medium, shm, &known, parameters);
    else
        run_lines(shm, call, parameters);
}

SHM_RUN void run_chunked(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_bcast(&bulk_medium, shm, call, parameters);
}

SHM_RUN void run_streamed(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_bcast(&stream_medium, shm, call, parameters);
}

static void run_direct(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    (void)parameters;
    if (cma_follow(shm, call))
        return;
    struct cma cma;
    if (cma_begin(&cma, shm, call)) {
        const size_t pushed_bytes = shm_slice(shm, call->bytes, 0).bytes;
        if (shm->rank != call->root)
            cma_read(&cma, call->root, pushed_bytes, call->output + pushed_bytes, call->bytes - pushed_bytes);
        else
            for (int distance = 1; distance < shm->ranks; distance++)
                cma_write(&cma, shm_ahead(shm, distance), 0, call->input, pushed_bytes);
        if (cma_end(&cma))
            return;
    }
    run_streamed(shm, call, &shm_fallback_parameters);
}

#define BCAST COLLECTIVE_BCAST, .traits = TRAIT_IN_PLACE

const struct algorithm bcast_shm_inline = {BCAST, SHM_INLINE_ENTRY, .run = run_inline};
const struct algorithm bcast_shm_chunked = {BCAST, SHM_CHUNKED_ENTRY, .run = run_chunked};
const struct algorithm bcast_shm_streamed = {BCAST, SHM_STREAMED_ENTRY, .run = run_streamed};
const struct algorithm bcast_shm_direct = {BCAST, SHM_DIRECT_ENTRY, .run = run_direct};
