/* Reduce in shared memory. Operands are combined straight out of the peer's board.
 *
 * inline, chunked, streamed: chunks flow up a k-nomial tree; the root combines (radix - 1) log_radix(P)
 * vectors. Wins for short vectors, and for few ranks. sliced, direct: every rank combines 1/P of the vector
 * and hands it to the root. Wins for long vectors. */
#include "algos/shm/entry.h"
#include "algos/shm/patterns.h"
#include "algos/shm/sliced.h"

SHM_DEFINE_RUNS(shm_reduce)

static int run_direct(struct team *team, const struct call *call, const struct parameters *parameters)
{
    (void)parameters;
    sliced_reduce_by_cma(team->shm, call, false);
    return MPI_SUCCESS;
}

#define REDUCE COLLECTIVE_REDUCE, .traits = TRAIT_IN_PLACE
#define TREE .parameters[PARAMETER_RADIX] = SHM_RADIX_RANGE

const struct algorithm reduce_shm_inline = {REDUCE, SHM_INLINE_ENTRY, TREE, .run = run_inline};
const struct algorithm reduce_shm_chunked = {REDUCE, SHM_CHUNKED_ENTRY, TREE, .run = run_chunked};
const struct algorithm reduce_shm_streamed = {REDUCE, SHM_STREAMED_ENTRY, TREE, .run = run_streamed};
const struct algorithm reduce_shm_sliced = {REDUCE, SHM_SLICED_ENTRY, .run = sliced_run};
const struct algorithm reduce_shm_sliced_streamed = {REDUCE, SHM_SLICED_STREAMED_ENTRY,
                                                     .run = sliced_run_streamed};
const struct algorithm reduce_shm_direct = {REDUCE, SHM_DIRECT_ENTRY, .run = run_direct};
