/* The collectives that Tutti serves, and the form of their buffers.
 *
 * Rules are written in a call's size, which is a byte count that all ranks know:
 *   bcast, reduce, allreduce                                      the whole vector
 *   allgather, alltoall, gather, scatter, reduce_scatter_block    the block per peer
 *   allgatherv, reduce_scatter                                    the mean block, rounded up
 *   barrier, alltoallv, gatherv, scatterv                         none: one rule per shape, at size 0 */
#pragma once

#include "table/collective_list.h"

#include <stdbool.h>

enum collective {
#define X(upper, ...) COLLECTIVE_##upper,
    COLLECTIVES(X) COLLECTIVE_COUNT
#undef X
};

/* What one buffer of a collective holds. */
enum buffer_form {
    BUFFER_NONE,
    BUFFER_ONE,     /* one block */
    BUFFER_EACH,    /* an equal block for each rank, in rank order */
    BUFFER_VARYING, /* a block for each rank, with its own length and offset */
};

struct collective_traits {
    const char *name;
    enum buffer_form input, output;
    bool input_at_root_only, output_at_root_only;
    bool reduces;
    bool sized; /* whether all ranks know the call's size */
};

/* Defined in the header so that the compiler folds it into each entry point. */
static const struct collective_traits collective_traits[COLLECTIVE_COUNT] = {
#define IS_SIZED true
#define IS_UNSIZED false
#define IS_NO_DATA false
#define X(upper, lower, Name, sizing, groups, ...) {.name = #lower, .sized = IS_##sizing, __VA_ARGS__},
    COLLECTIVES(X)
#undef X
#undef IS_SIZED
#undef IS_UNSIZED
#undef IS_NO_DATA
};

static inline const char *collective_name(enum collective collective)
{
    return collective_traits[collective].name;
}

static inline bool collective_is_rooted(enum collective collective)
{
    return collective_traits[collective].input_at_root_only ||
           collective_traits[collective].output_at_root_only;
}

/* Reads a name in any letter case, with or without "MPI_". Returns false if there is no such collective. */
bool collective_parse(const char *name, enum collective *collective);
