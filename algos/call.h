/* One collective call as algorithms see it: plain contiguous bytes, with no datatypes. */
#pragma once

#include "algos/reduction.h"
#include "algos/view.h"
#include "table/collective.h"

#include <stddef.h>

/* One rank's part of a BUFFER_VARYING buffer. Blocks may come in any order, with gaps. */
struct block {
    size_t offset, bytes;
};

/* A buffer that the collective does not use on this rank is NULL.
 *
 * In-place calls arrive with overlapping buffers:
 *   bcast                          input == output on every rank, always
 *   allgather(v), gather(v)        input is this rank's own block of output
 *   scatter(v)                     the root's output is its own block of input, and must not be written
 * Every algorithm accepts those, by skipping a copy onto itself. For the reductions and alltoall(v), in
 * place means input == output, and only algorithms with TRAIT_IN_PLACE see it: the others get a copy. */
struct call {
    const char *input;
    char *output;
    size_t bytes; /* one block; for the varying collectives, the BUFFER_ONE side's length on this rank */
    int root;     /* 0 where there is none */
    const struct block *input_blocks, *output_blocks; /* for BUFFER_VARYING sides, else NULL */
    const struct reduction *reduction;                /* Returns NULL unless the collective reduces */
    const struct views *views; /* NULL unless a buffer has a virtual address; never in a reduction */
};
