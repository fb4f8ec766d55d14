#include "algos/shm/sliced.h"
#include "algos/shm/entry.h"
#include "algos/shm/patterns.h"

static size_t unit_of(const struct call *call)
{
    return call->reduction->operands < OPERANDS_WIDE ? SHM_LINE_BYTES : call->reduction->element_bytes;
}

static void reduce_stripe(const struct shm_medium *medium, struct shm *shm, const struct call *call,
                          size_t offset, size_t bytes)
{
    const size_t unit_bytes = unit_of(call);
    const size_t slice_bytes = shm_share(shm, bytes, unit_bytes, 0).bytes;
    const struct block own = shm_share(shm, bytes, unit_bytes, shm->rank);
    const char *input = call->input + offset;
    char *result = call->output ? call->output + offset + own.offset : combiner_spare();
    struct shm_round round;

    line_open(&round, shm, shm->ranks - 1, slice_bytes);
    for (int distance = 1; distance < shm->ranks; distance++) {
        const struct block slice = shm_share(shm, bytes, unit_bytes, shm_ahead(shm, distance));
        medium->put(&round, distance - 1, input + slice.offset, slice.bytes);
    }
    shm_combine_parts(&bulk_medium, &round, true, call->reduction, result, input + own.offset, own.bytes);
    round_close(&round);

    line_open(&round, shm, 1, slice_bytes);
    medium->put(&round, 0, result, own.bytes);
    for (int distance = 1; call->output && distance < shm->ranks; distance++) {
        const int peer = shm_behind(shm, distance);
        const struct block slice = shm_share(shm, bytes, unit_bytes, peer);
        bulk_get(&round, peer, 0, call->output + offset + slice.offset, slice.bytes);
    }
    round_close(&round);
}

void sliced_reduce(const struct shm_medium *medium, struct shm *shm, const struct call *call,
                   const struct parameters *parameters)
{
    const size_t chunk_bytes =
        whole_elements(combiner_chunk_bytes(&bulk_medium, shm, true, call, parameters), unit_of(call));
    const size_t stripe_bytes = chunk_bytes * (size_t)shm->ranks;
    for (size_t offset = 0; offset < call->bytes; offset += stripe_bytes)
        reduce_stripe(medium, shm, call, offset, least_of(call->bytes - offset, stripe_bytes));
}

void sliced_run(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    sliced_reduce(&bulk_medium, shm, call, parameters);
}

void sliced_run_streamed(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    sliced_reduce(&stream_medium, shm, call, parameters);
}

void sliced_combine_by_cma(struct cma *cma, const struct call *call, size_t offset, char *result,
                           size_t bytes)
{
    struct shm *shm = cma->round.shm;
    struct combiner combiner;
    combiner_start(&combiner, call->reduction, result, bytes, shm->ranks);
    for (int peer = 0; peer < shm->ranks; peer++) {
        if (peer != shm->rank)
            cma_read(cma, peer, offset, combiner_room(&combiner), bytes);
        combiner_add(&combiner, peer == shm->rank ? call->input + offset : combiner_room(&combiner));
    }
}

static void reduce_own_slice(struct cma *cma, const struct call *call, bool to_all)
{
    struct shm *shm = cma->round.shm;
    const struct block own = shm_slice(shm, call->bytes, shm->rank);
    for (size_t done = 0; done < own.bytes; done += sliced_cma_chunk_bytes(shm)) {
        const size_t offset = own.offset + done,
                     bytes = least_of(own.bytes - done, sliced_cma_chunk_bytes(shm));
        char *result = call->output ? call->output + offset : combiner_spare();
        sliced_combine_by_cma(cma, call, offset, result, bytes);
        for (int distance = 1; distance < shm->ranks; distance++)
            if (to_all || shm_ahead(shm, distance) == call->root)
                cma_write(cma, shm_ahead(shm, distance), offset, result, bytes);
    }
}

void sliced_reduce_by_cma(struct shm *shm, const struct call *call, bool to_all)
{
    struct cma cma;
    if (cma_begin(&cma, shm, call)) {
        if (cma_any_is_unsuitable(&cma)) {
            round_close(&cma.round);
        } else {
            reduce_own_slice(&cma, call, to_all);
            if (cma_end(&cma))
                return;
        }
    }
    sliced_reduce(&stream_medium, shm, call, &shm_fallback_parameters);
}
