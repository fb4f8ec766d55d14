/* Reduce in shared memory. Operands are combined straight out of the peer's segment.
 *
 * inline, chunked, streamed: chunks flow up a k-nomial tree; the root combines (radix - 1) log_radix(P)
 * vectors. Wins for short vectors, and for few ranks. sliced, direct: every rank combines 1/P of the vector
 * and hands it to the root. Wins for long vectors. */
#include "algos/shm/entry.h"
#include "algos/shm/patterns.h"
#include "algos/shm/sliced.h"

SHM_RUN void run_lines(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_reduce(&inline_medium, shm, call, parameters);
}

SHM_RUN void run_inline(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    const struct call known = *call;
    if (call_fits_one_line(&known))
        shm_reduce(&line_medium, shm, &known, parameters);
    else
        run_lines(shm, call, parameters);
}

SHM_RUN void run_chunked(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_reduce(&bulk_medium, shm, call, parameters);
}

SHM_RUN void run_streamed(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_reduce(&stream_medium, shm, call, parameters);
}

static void run_direct(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    (void)parameters;
    sliced_reduce_by_cma(shm, call, false);
}

#define REDUCE COLLECTIVE_REDUCE, .traits = SHM_REDUCTION_TRAITS
#define TREE .parameters[PARAMETER_RADIX] = SHM_RADIX_RANGE

const struct algorithm reduce_shm_inline = {REDUCE, SHM_INLINE_ENTRY, TREE, .run = run_inline};
const struct algorithm reduce_shm_chunked = {REDUCE, SHM_CHUNKED_ENTRY, TREE, .run = run_chunked};
const struct algorithm reduce_shm_streamed = {REDUCE, SHM_STREAMED_ENTRY, TREE, .run = run_streamed};
const struct algorithm reduce_shm_sliced = {REDUCE, SHM_SLICED_ENTRY, .run = sliced_run};
const struct algorithm reduce_shm_sliced_streamed = {REDUCE, SHM_SLICED_STREAMED_ENTRY,
                                                     .run = sliced_run_streamed};
const struct algorithm reduce_shm_direct = {COLLECTIVE_REDUCE, SHM_DIRECT_ENTRY, .traits = TRAIT_IN_PLACE,
                                            .run = run_direct};
