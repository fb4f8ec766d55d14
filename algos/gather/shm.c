/* Gather in shared memory.
 *
 * inline, chunked, streamed, bypass: each rank posts its block and leaves; the root copies P blocks. Wins for
 * short blocks. direct: each rank writes its block into the root's buffer, all at once, so every rank copies
 * one block. */
#include "algos/shm/entry.h"
#include "algos/shm/patterns.h"

SHM_DEFINE_RUNS(shm_gather)
SHM_DEFINE_RUN(run_bypass, bypass_medium, shm_gather)

static int run_direct(struct team *team, const struct call *call, const struct parameters *parameters)
{
    (void)parameters;
    struct shm *shm = team->shm;
    struct cma cma;
    if (cma_begin(&cma, shm, call)) {
        if (shm->rank == call->root)
            copy_unless_in_place(call->output + shm->rank * call->bytes, call->input, call->bytes);
        else
            cma_write(&cma, call->root, shm->rank * call->bytes, call->input, call->bytes);
        if (cma_end(&cma))
            return MPI_SUCCESS;
    }
    return run_chunked(team, call, &shm_fallback_parameters);
}

const struct algorithm gather_shm_inline = {COLLECTIVE_GATHER, SHM_INLINE_ENTRY, .run = run_inline};
const struct algorithm gather_shm_chunked = {COLLECTIVE_GATHER, SHM_CHUNKED_ENTRY, .run = run_chunked};
const struct algorithm gather_shm_streamed = {COLLECTIVE_GATHER, SHM_STREAMED_ENTRY, .run = run_streamed};
const struct algorithm gather_shm_bypass = {COLLECTIVE_GATHER, SHM_BYPASS_ENTRY, .run = run_bypass};
const struct algorithm gather_shm_direct = {COLLECTIVE_GATHER, SHM_DIRECT_ENTRY, .run = run_direct};
