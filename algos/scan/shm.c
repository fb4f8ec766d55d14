/* Scan and exscan in shared memory, over a Fenwick tree. Each rank posts the total of the largest aligned
 * block that ends with it, and builds its result from one such total for each set bit of its rank. That is
 * the fixed tree. Costs one post and at most log2(P) reads per chunk, and lower ranks may run ahead. */
#include "algos/shm/entry.h"
#include "algos/shm/patterns.h"

SHM_BODY void scan_chunk(const struct shm_medium *medium, struct shm *shm, const struct call *call,
                         size_t offset, size_t bytes, bool is_inclusive)
{
    const int rank = shm->rank, own_size = (rank + 1) & -(rank + 1);
    const bool posts = rank + 1 < shm->ranks;
    char *result = call->output ? call->output + offset : NULL, *kept = combiner_spare(),
         *room = kept + ((bytes + SHM_LINE_BYTES - 1) & -(size_t)SHM_LINE_BYTES);
    const char *total = call->input + offset, *prefix = is_inclusive ? total : NULL;
    struct shm_round round;
    medium->open(&round, shm, 1, bytes);
    for (int size = 1; size <= rank + 1; size *= 2) {
        if (size == own_size && posts)
            medium->put(&round, 0, total, bytes);
        if (!(rank & size))
            continue;
        const char *left = medium->view(&round, (rank & -size) - 1, 0, room, bytes);
        if (size < own_size && posts && !is_inclusive)
            reduction_combine(call->reduction, kept, left, total, bytes);
        if (prefix)
            reduction_combine(call->reduction, result, left, prefix, bytes);
        else
            medium_keep(medium, shm, result, left, bytes);
        prefix = result;
        total = is_inclusive ? result : kept;
    }
    if (rank == 0 && is_inclusive)
        medium_keep(medium, shm, result, prefix, bytes);
    round_close(&round);
}

SHM_BODY void scan(const struct shm_medium *medium, struct shm *shm, const struct call *call,
                   const struct parameters *parameters)
{
    const size_t chunk_bytes = combiner_chunk_bytes(medium, shm, false, call, parameters);
    for (size_t offset = 0; offset < call->bytes; offset += chunk_bytes)
        scan_chunk(medium, shm, call, offset, least_of(call->bytes - offset, chunk_bytes),
                   signature_collective(shm->signature) == COLLECTIVE_SCAN);
}

SHM_RUN void run_inline(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    if (call_fits_one_line(call))
        scan(&line_medium, shm, call, parameters);
    else
        scan(&inline_medium, shm, call, parameters);
}

SHM_RUN void run_chunked(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    scan(&bulk_medium, shm, call, parameters);
}

SHM_RUN void run_streamed(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    scan(&stream_medium, shm, call, parameters);
}

#define SCAN COLLECTIVE_SCAN, .traits = SHM_REDUCTION_TRAITS
#define EXSCAN COLLECTIVE_EXSCAN, .traits = SHM_REDUCTION_TRAITS

const struct algorithm scan_shm_inline = {SCAN, SHM_INLINE_ENTRY, .run = run_inline};
const struct algorithm scan_shm_chunked = {SCAN, SHM_CHUNKED_ENTRY, .run = run_chunked};
const struct algorithm scan_shm_streamed = {SCAN, SHM_STREAMED_ENTRY, .run = run_streamed};
const struct algorithm exscan_shm_inline = {EXSCAN, SHM_INLINE_ENTRY, .run = run_inline};
const struct algorithm exscan_shm_chunked = {EXSCAN, SHM_CHUNKED_ENTRY, .run = run_chunked};
const struct algorithm exscan_shm_streamed = {EXSCAN, SHM_STREAMED_ENTRY, .run = run_streamed};
