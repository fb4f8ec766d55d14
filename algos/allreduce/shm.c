/* Allreduce in shared memory. Operands are combined straight out of the peer's segment.
 *
 * inline, chunked, streamed: every rank posts its vector and combines all P. One hand-over, so
 * it wins for short vectors and few ranks. tree: a reduce and a bcast in cache lines. Wins for short
 * vectors on many ranks. sliced, direct: every rank combines 1/P of the vector and hands it to all. Wins for
 * long vectors. */
#include "algos/shm/entry.h"
#include "algos/shm/patterns.h"
#include "algos/shm/sliced.h"

SHM_BODY void combine_all(const struct shm_medium *medium, struct shm *shm, const struct call *call,
                          const struct parameters *parameters)
{
    const size_t chunk_bytes = combiner_chunk_bytes(medium, shm, false, call, parameters);
    for (size_t offset = 0; offset < call->bytes; offset += chunk_bytes) {
        const size_t bytes = least_of(call->bytes - offset, chunk_bytes);
        const char *input = call->input + offset;
        char *output = call->output + offset;
        struct shm_round round;
        medium->open(&round, shm, 1, bytes);
        medium->put(&round, 0, input, bytes);
        shm_combine_parts(medium, &round, false, call->reduction, output, input, bytes);
        round_close(&round);
    }
}

SHM_RUN void run_lines(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    combine_all(&inline_medium, shm, call, parameters);
}

SHM_RUN void run_inline(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    const struct call known = *call;
    if (call_fits_one_line(&known))
        combine_all(&line_medium, shm, &known, parameters);
    else
        run_lines(shm, call, parameters);
}

SHM_RUN void run_chunked(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    combine_all(&bulk_medium, shm, call, parameters);
}

SHM_RUN void run_streamed(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    combine_all(&stream_medium, shm, call, parameters);
}

SHM_RUN void run_tree(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    shm_reduce(&inline_medium, shm, call, parameters);
    shm_bcast(&inline_medium, shm, call, parameters);
}

static void run_direct(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    (void)parameters;
    sliced_reduce_by_cma(shm, call, true);
}

#define ALLREDUCE COLLECTIVE_ALLREDUCE, .traits = SHM_REDUCTION_TRAITS
#define FLAT ALLREDUCE | TRAIT_READS_ALL

const struct algorithm allreduce_shm_inline = {FLAT, SHM_INLINE_ENTRY, .run = run_inline};
const struct algorithm allreduce_shm_chunked = {FLAT, SHM_CHUNKED_ENTRY, .run = run_chunked};
const struct algorithm allreduce_shm_streamed = {FLAT, SHM_STREAMED_ENTRY, .run = run_streamed};
const struct algorithm allreduce_shm_sliced = {ALLREDUCE, SHM_SLICED_ENTRY, .run = sliced_run};
const struct algorithm allreduce_shm_sliced_streamed = {ALLREDUCE, SHM_SLICED_STREAMED_ENTRY,
                                                        .run = sliced_run_streamed};
const struct algorithm allreduce_shm_direct = {COLLECTIVE_ALLREDUCE, SHM_DIRECT_ENTRY,
                                               .traits = TRAIT_IN_PLACE, .run = run_direct};
const struct algorithm allreduce_shm_tree = {
    ALLREDUCE,          .name = "shm_tree",        .parameters[PARAMETER_RADIX] = SHM_RADIX_RANGE,
    .needs = SHM_NEEDS, .race_to_bytes = 16 << 10, .run = run_tree,
};
