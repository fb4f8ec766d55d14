/* Reductions in which every rank combines one slice of the vector, so that the arithmetic is spread evenly.
 * The result goes to every rank that has an output: the root of a reduce, or all ranks of an allreduce. */
#pragma once

#include "algos/shm/cma.h"
#include "algos/shm/combiner.h"

/* Over the bulk or the stream medium. Input may be output. */
void sliced_reduce(const struct shm_medium *medium, struct shm *shm, const struct call *call,
                   const struct parameters *parameters);
void sliced_run(struct shm *shm, const struct call *call, const struct parameters *parameters);
void sliced_run_streamed(struct shm *shm, const struct call *call, const struct parameters *parameters);

/* By single copy; in-place calls, and those for which it fails, go through sliced_reduce. */
void sliced_reduce_by_cma(struct shm *shm, const struct call *call, bool to_all);

/* result = the reduction of all ranks' input at `offset`, for at most sliced_cma_chunk_bytes. */
void sliced_combine_by_cma(struct cma *cma, const struct call *call, size_t offset, char *result,
                           size_t bytes);

/* What stays in a core's own cache between the kernel's copy and the arithmetic. */
static inline size_t sliced_cma_chunk_bytes(const struct shm *shm)
{
    return least_of(least_of(128 << 10, combiner_limit_bytes(shm)), bulk_part_limit(shm, false));
}
