/* Gather in shared memory.
 *
 * inline, chunked, streamed, bypass: each rank posts its block and leaves; the root copies P blocks. Wins for
 * short blocks. direct: each rank writes its block into the root's buffer, all at once, so every rank copies
 * one block. */
#include "algos/shm/entry.h"
#include "algos/shm/patterns.h"

SHM_RUN void run_lines(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_gather(&inline_medium, shm, call, parameters);
}

SHM_RUN void run_inline(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    const struct call known = *call;
    if (call_fits_one_line(&known))
        shm_gather(&line_medium, shm, &known, parameters);
    else
        run_lines(shm, call, parameters);
}

SHM_RUN void run_chunked(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_gather(&bulk_medium, shm, call, parameters);
}

SHM_RUN void run_streamed(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_gather(&stream_medium, shm, call, parameters);
}

SHM_RUN void run_bypass(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_gather(&bypass_medium, shm, call, parameters);
}

static void run_direct(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    (void)parameters;
    if (cma_follow(shm, call))
        return;
    struct cma cma;
    if (cma_begin(&cma, shm, call)) {
        if (shm->rank == call->root)
            shm_copy(shm, call->output + shm->rank * call->bytes, call->input, call->bytes, false);
        else
            cma_write(&cma, call->root, shm->rank * call->bytes, call->input, call->bytes);
        if (cma_end(&cma))
            return;
    }
    run_streamed(shm, call, &shm_fallback_parameters);
}

const struct algorithm gather_shm_inline = {COLLECTIVE_GATHER, SHM_INLINE_ENTRY, .run = run_inline};
const struct algorithm gather_shm_chunked = {COLLECTIVE_GATHER, SHM_CHUNKED_ENTRY, .run = run_chunked};
const struct algorithm gather_shm_streamed = {COLLECTIVE_GATHER, SHM_STREAMED_ENTRY, .run = run_streamed};
const struct algorithm gather_shm_bypass = {COLLECTIVE_GATHER, SHM_BYPASS_ENTRY, .run = run_bypass};
const struct algorithm gather_shm_direct = {COLLECTIVE_GATHER, SHM_DIRECT_ENTRY, .run = run_direct};
