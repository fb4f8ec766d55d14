/* The data movements that the shared-memory collectives are made of, each written once over a medium. They
 * use only the node's ranks: a call's root and blocks are numbered by shm->rank. */
#pragma once

#include "algos/shm/combiner.h"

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

/* One of nearly equal shares of `bytes`, cut at multiples of `unit_bytes`. */
static inline struct block shm_share(const struct shm *shm, size_t bytes, size_t unit_bytes, int rank)
{
    const size_t share = ((bytes - 1) / ((size_t)shm->ranks * unit_bytes) + 1) * unit_bytes;
    const size_t offset = least_of((size_t)rank * share, bytes);
    return (struct block){offset, least_of(share, bytes - offset)};
}

static inline struct block shm_slice(const struct shm *shm, size_t bytes, int rank)
{
    return shm_share(shm, bytes, SHM_LINE_BYTES, rank);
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
        else if (offset == 0 && round_follow(&round, call->root, 0))
            return;
        else
            medium->get(&round, call->root, 0, call->output + offset, bytes);
        round_close(&round);
    }
}

SHM_BODY void shm_gather(const struct shm_medium *medium, struct shm *shm, const struct call *call,
                         const struct parameters *parameters)
{
    const size_t chunk_bytes = medium_chunk_bytes(medium, shm, false, parameters);
    /* The root copies its own block in longer steps, which the processor's prefetcher needs. */
    const size_t step_bytes =
        medium->is_one_line ? chunk_bytes : chunk_bytes * most_of(1, (64 << 10) / chunk_bytes);
    for (size_t offset = 0, kept_bytes = 0; offset < call->bytes; offset += chunk_bytes) {
        const size_t bytes = least_of(call->bytes - offset, chunk_bytes);
        struct shm_round round;
        medium->open(&round, shm, 1, bytes);
        if (shm->rank != call->root) {
            medium->put(&round, 0, call->input + offset, bytes);
        } else {
            const size_t keep_bytes = offset == kept_bytes ? least_of(call->bytes - offset, step_bytes) : 0;
            if (keep_bytes)
                medium_keep(medium, shm, call->output + shm->rank * call->bytes + offset,
                            call->input + offset, keep_bytes);
            kept_bytes += keep_bytes;
            if (offset == 0 && round_follow(&round, shm_leader(shm, call->root), 0))
                return;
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
            medium_keep(medium, shm, call->output + offset, call->input + shm->rank * call->bytes + offset,
                        bytes);
        } else {
            const int part = shm_behind(shm, call->root) - 1;
            if (offset == 0 && round_follow(&round, call->root, part))
                return;
            medium->get(&round, call->root, part, call->output + offset, bytes);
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
            medium_keep(medium, shm, call->output + own.offset + offset, call->input + offset, bytes);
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
        medium_keep(medium, shm, output + shm->rank * call->bytes, input + shm->rank * call->bytes, bytes);
        for (int distance = 1; distance < shm->ranks; distance++) {
            const int peer = shm_behind(shm, distance);
            medium->get(&round, peer, distance - 1, output + peer * call->bytes, bytes);
        }
        round_close(&round);
    }
}

/* The member that collects the `span` ranks from `first` on: the root if it is one of them. */
static inline int shm_collector(int first, int span, int root)
{
    return (unsigned)(root - first) < (unsigned)span ? root : first;
}

/* The ranks whose operands one rank combines: the collectors of `count` blocks of `span` ranks, from `first`
 * on. */
struct operands {
    int first, span, count, root;
    bool part_for_each; /* each has put a part for every other rank, as in shm_alltoall */
    const char *own;
};

SHM_BODY const char *shm_operand(const struct shm_medium *medium, const struct shm_round *round,
                                 const struct operands *operands, int index, char *room, size_t bytes)
{
    const int first = operands->first + index * operands->span;
    const int peer = operands->span == 1 ? first : shm_collector(first, operands->span, operands->root);
    if (peer == round->shm->rank)
        return operands->own;
    return medium->view(round, peer, operands->part_for_each ? shm_behind(round->shm, peer) - 1 : 0, room,
                        bytes);
}

SHM_BODY void shm_combine(const struct shm_medium *medium, const struct shm_round *round,
                          const struct operands *operands, const struct reduction *reduction, char *result,
                          size_t bytes)
{
    struct combiner combiner;
    combiner_start(&combiner, reduction, result, bytes, operands->count);
    if (operands->count == 2) {
        const char *left = shm_operand(medium, round, operands, 0, combiner_room(&combiner), bytes);
        reduction_combine(reduction, result, left,
                          shm_operand(medium, round, operands, 1, combiner_room(&combiner), bytes), bytes);
        return;
    }
    for (int index = 0; index < operands->count; index++)
        combiner_add(&combiner, shm_operand(medium, round, operands, index, combiner_room(&combiner), bytes));
}

/* Combines `own` with every other rank's part. */
SHM_BODY void shm_combine_parts(const struct shm_medium *medium, const struct shm_round *round,
                                bool part_for_each, const struct reduction *reduction, char *result,
                                const char *own, size_t bytes)
{
    shm_combine(medium, round, &(struct operands){0, 1, round->shm->ranks, 0, part_for_each, own}, reduction,
                result, bytes);
}

/* Up a k-nomial tree over aligned blocks of ranks, a chunk at a time. The radix is rounded down to a power of
 * two, so that each block is a subtree of the fixed tree. */
SHM_BODY void shm_reduce(const struct shm_medium *medium, struct shm *shm, const struct call *call,
                         const struct parameters *parameters)
{
    const size_t chunk_bytes = combiner_chunk_bytes(medium, shm, false, call, parameters);
    const int bits = 31 - __builtin_clz((unsigned)parameters->value[PARAMETER_RADIX]);
    const int rank = shm->rank, ranks = shm->ranks, root = call->root;
    for (size_t offset = 0; offset < call->bytes; offset += chunk_bytes) {
        const size_t bytes = least_of(call->bytes - offset, chunk_bytes);
        const char *partial = call->input + offset;
        struct shm_round round;
        medium->open(&round, shm, 1, bytes);
        for (int shift = 0; 1 << shift < ranks; shift += bits) {
            const int size = 1 << (shift + bits), first = rank & -size;
            if (shm_collector(first, size, root) != rank)
                break;
            const int count = ((ranks - first < size ? ranks - first : size) - 1 + (1 << shift)) >> shift;
            if (count == 1)
                continue;
            char *result = rank == root ? call->output + offset : combiner_spare();
            shm_combine(medium, &round, &(struct operands){first, 1 << shift, count, root, false, partial},
                        call->reduction, result, bytes);
            partial = result;
        }
        if (rank != root)
            medium->put(&round, 0, partial, bytes);
        round_close(&round);
    }
}

/* Serves equal and varying blocks. With equal ones, input may be output. */
SHM_BODY void shm_reduce_scatter(const struct shm_medium *medium, struct shm *shm, const struct call *call,
                                 const struct parameters *parameters)
{
    const size_t chunk_bytes = combiner_chunk_bytes(medium, shm, true, call, parameters);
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
            shm_combine_parts(medium, &round, true, call->reduction, call->output + offset,
                              call->input + own.offset + offset, bytes);
        round_close(&round);
    }
}
