/* The data movements that the shared-memory collectives are made of, each written once over a medium. They
 * use only the node's ranks: a call's root and blocks are numbered by shm->rank. */
#pragma once

#include "algos/shm/medium.h"

/* A rank's block of a buffer that has one for each, equal or not. */
static inline struct block shm_block(const struct block *blocks, size_t bytes, int rank)
{
    return blocks ? blocks[rank] : (struct block){(size_t)rank * bytes, bytes};
}

static inline size_t shm_longest_block(const struct shm *shm, const struct block *blocks, size_t bytes)
{
    for (int rank = 0; blocks && rank < shm->ranks; rank++)
        bytes = blocks[rank].bytes > bytes ? blocks[rank].bytes : bytes;
    return bytes;
}

/* One of nearly equal shares of `bytes`, cut on cache lines. */
static inline struct block shm_slice(const struct shm *shm, size_t bytes, int rank)
{
    const size_t share = ((bytes - 1) / ((size_t)shm->ranks * SHM_LINE_BYTES) + 1) * SHM_LINE_BYTES;
    const size_t offset = least_of((size_t)rank * share, bytes);
    return (struct block){offset, least_of(share, bytes - offset)};
}

SHM_BODY void shm_bcast(const struct shm_medium *medium, struct shm *shm, const struct call *call,
                        const struct parameters *parameters)
{
    const size_t chunk_bytes = medium_chunk_bytes(medium, shm, false, parameters);
    for (size_t offset = 0; offset < call->bytes; offset += chunk_bytes) {
        const size_t bytes = least_of(call->bytes - offset, chunk_bytes);
        struct shm_round round;
        medium->open(&round, shm, 1, bytes);
        if (shm->rank == call->root)
            medium->put(&round, 0, call->output + offset, bytes);
        else
            medium->get(&round, call->root, 0, call->output + offset, bytes);
        round_close(&round);
    }
}

SHM_BODY void shm_gather(const struct shm_medium *medium, struct shm *shm, const struct call *call,
                         const struct parameters *parameters)
{
    const size_t chunk_bytes = medium_chunk_bytes(medium, shm, false, parameters);
    for (size_t offset = 0; offset < call->bytes; offset += chunk_bytes) {
        const size_t bytes = least_of(call->bytes - offset, chunk_bytes);
        struct shm_round round;
        medium->open(&round, shm, 1, bytes);
        if (shm->rank != call->root) {
            medium->put(&round, 0, call->input + offset, bytes);
        } else {
            medium_keep(medium, call->output + shm->rank * call->bytes + offset, call->input + offset, bytes);
            for (int distance = 1; distance < shm->ranks; distance++) {
                const int peer = shm_ahead(shm, distance);
                medium->get(&round, peer, 0, call->output + peer * call->bytes + offset, bytes);
            }
        }
        round_close(&round);
    }
}

SHM_BODY void shm_scatter(const struct shm_medium *medium, struct shm *shm, const struct call *call,
                          const struct parameters *parameters)
{
    const size_t chunk_bytes = medium_chunk_bytes(medium, shm, true, parameters);
    for (size_t offset = 0; offset < call->bytes; offset += chunk_bytes) {
        const size_t bytes = least_of(call->bytes - offset, chunk_bytes);
        struct shm_round round;
        medium->open(&round, shm, shm->ranks - 1, bytes);
        if (shm->rank == call->root) {
            for (int distance = 1; distance < shm->ranks; distance++)
                medium->put(&round, distance - 1,
                            call->input + shm_ahead(shm, distance) * call->bytes + offset, bytes);
            medium_keep(medium, call->output + offset, call->input + shm->rank * call->bytes + offset, bytes);
        } else {
            medium->get(&round, call->root, shm_behind(shm, call->root) - 1, call->output + offset, bytes);
        }
        round_close(&round);
    }
}

/* Also serves allgatherv. */
SHM_BODY void shm_allgather(const struct shm_medium *medium, struct shm *shm, const struct call *call,
                            const struct parameters *parameters)
{
    const size_t chunk_bytes = medium_chunk_bytes(medium, shm, false, parameters);
    const size_t longest_bytes = shm_longest_block(shm, call->output_blocks, call->bytes);
    const struct block own = shm_block(call->output_blocks, call->bytes, shm->rank);
    for (size_t offset = 0; offset < longest_bytes; offset += chunk_bytes) {
        struct shm_round round;
        medium->open(&round, shm, 1, least_of(longest_bytes - offset, chunk_bytes));
        size_t bytes = piece_bytes(own.bytes, offset, chunk_bytes);
        if (bytes) {
            medium->put(&round, 0, call->input + offset, bytes);
            medium_keep(medium, call->output + own.offset + offset, call->input + offset, bytes);
        }
        for (int distance = 1; distance < shm->ranks; distance++) {
            const int peer = shm_behind(shm, distance);
            const struct block block = shm_block(call->output_blocks, call->bytes, peer);
            if ((bytes = piece_bytes(block.bytes, offset, chunk_bytes)))
                medium->get(&round, peer, 0, call->output + block.offset + offset, bytes);
        }
        round_close(&round);
    }
}

/* A chunk leaves before the one that replaces it arrives, so input may be output. */
SHM_BODY void shm_alltoall(const struct shm_medium *medium, struct shm *shm, const struct call *call,
                           const struct parameters *parameters)
{
    const size_t chunk_bytes = medium_chunk_bytes(medium, shm, true, parameters);
    for (size_t offset = 0; offset < call->bytes; offset += chunk_bytes) {
        const size_t bytes = least_of(call->bytes - offset, chunk_bytes);
        const char *input = call->input + offset;
        char *output = call->output + offset;
        struct shm_round round;
        medium->open(&round, shm, shm->ranks - 1, bytes);
        for (int distance = 1; distance < shm->ranks; distance++)
            medium->put(&round, distance - 1, input + shm_ahead(shm, distance) * call->bytes, bytes);
        medium_keep(medium, output + shm->rank * call->bytes, input + shm->rank * call->bytes, bytes);
        for (int distance = 1; distance < shm->ranks; distance++) {
            const int peer = shm_behind(shm, distance);
            medium->get(&round, peer, distance - 1, output + peer * call->bytes, bytes);
        }
        round_close(&round);
    }
}

/* Up a k-nomial tree, a chunk at a time. */
SHM_BODY void shm_reduce(const struct shm_medium *medium, struct shm *shm, const struct call *call,
                         const struct parameters *parameters)
{
    const size_t chunk_bytes = medium_chunk_bytes(medium, shm, false, parameters);
    const int radix = (int)parameters->value[PARAMETER_RADIX], place = shm_behind(shm, call->root);
    for (size_t offset = 0; offset < call->bytes; offset += chunk_bytes) {
        const size_t bytes = least_of(call->bytes - offset, chunk_bytes);
        const char *partial = call->input + offset;
        char *result = place == 0 ? call->output + offset : shm->work[0];
        struct shm_round round;
        medium->open(&round, shm, 1, bytes);
        for (int span = 1; place + span < shm->ranks && (place == 0 || place % (span * radix) == 0);
             span *= radix)
            for (int child = span; child < span * radix && place + child < shm->ranks; child += span) {
                call->reduction->combine(result, partial,
                                         medium->view(&round, shm_ahead(shm, child), 0, bytes), bytes);
                partial = result;
            }
        if (place != 0)
            medium->put(&round, 0, partial, bytes);
        round_close(&round);
    }
}

/* Combines `own` with the part that each other rank put for this one, as in shm_alltoall. */
SHM_BODY void shm_combine_parts(const struct shm_medium *medium, const struct shm_round *round,
                                const struct reduction *reduction, char *result, const char *own,
                                size_t bytes)
{
    for (int distance = 1; distance < round->shm->ranks; distance++, own = result)
        reduction->combine(result, own,
                           medium->view(round, shm_behind(round->shm, distance), distance - 1, bytes), bytes);
}

/* Serves equal and varying blocks. With equal ones, input may be output. */
SHM_BODY void shm_reduce_scatter(const struct shm_medium *medium, struct shm *shm, const struct call *call,
                                 const struct parameters *parameters)
{
    const size_t chunk_bytes = medium_chunk_bytes(medium, shm, true, parameters);
    const size_t longest_bytes = shm_longest_block(shm, call->input_blocks, call->bytes);
    const struct block own = shm_block(call->input_blocks, call->bytes, shm->rank);
    for (size_t offset = 0, bytes; offset < longest_bytes; offset += chunk_bytes) {
        struct shm_round round;
        medium->open(&round, shm, shm->ranks - 1, least_of(longest_bytes - offset, chunk_bytes));
        for (int distance = 1; distance < shm->ranks; distance++) {
            const struct block block = shm_block(call->input_blocks, call->bytes, shm_ahead(shm, distance));
            if ((bytes = piece_bytes(block.bytes, offset, chunk_bytes)))
                medium->put(&round, distance - 1, call->input + block.offset + offset, bytes);
        }
        if ((bytes = piece_bytes(own.bytes, offset, chunk_bytes)))
            shm_combine_parts(medium, &round, call->reduction, call->output + offset,
                              call->input + own.offset + offset, bytes);
        round_close(&round);
    }
}
