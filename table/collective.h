/* The collectives that Tutti serves.
 *
 * A call's size, which rules are written in, is a byte count that all ranks share:
 *   bcast, reduce, allreduce                                      the whole vector
 *   allgather, alltoall, gather, scatter, reduce_scatter_block    one peer's block
 *   allgatherv, reduce_scatter                                    the mean block, rounded up
 *   barrier, alltoallv, gatherv, scatterv                         none: one rule a shape, at size 0 */
#pragma once

#include <stdbool.h>

enum collective {
    COLLECTIVE_BARRIER,
    COLLECTIVE_BCAST,
    COLLECTIVE_REDUCE,
    COLLECTIVE_ALLREDUCE,
    COLLECTIVE_ALLGATHER,
    COLLECTIVE_ALLTOALL,
    COLLECTIVE_ALLTOALLV,
    COLLECTIVE_REDUCE_SCATTER_BLOCK,
    COLLECTIVE_GATHER,
    COLLECTIVE_SCATTER,
    COLLECTIVE_ALLGATHERV,
    COLLECTIVE_GATHERV,
    COLLECTIVE_SCATTERV,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_COUNT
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
    bool sized; /* whether ranks share a byte count */
};

/* Defined here so that the compiler folds it into each wrapper. */
static const struct collective_traits collective_traits[COLLECTIVE_COUNT] = {
    [COLLECTIVE_BARRIER] = {"barrier", BUFFER_NONE, BUFFER_NONE, .sized = false},
    [COLLECTIVE_BCAST] = {"bcast", BUFFER_ONE, BUFFER_ONE, .input_at_root_only = true, .sized = true},
    [COLLECTIVE_REDUCE] = {"reduce", BUFFER_ONE, BUFFER_ONE, .output_at_root_only = true, .reduces = true,
                           .sized = true},
    [COLLECTIVE_ALLREDUCE] = {"allreduce", BUFFER_ONE, BUFFER_ONE, .reduces = true, .sized = true},
    [COLLECTIVE_ALLGATHER] = {"allgather", BUFFER_ONE, BUFFER_EACH, .sized = true},
    [COLLECTIVE_ALLTOALL] = {"alltoall", BUFFER_EACH, BUFFER_EACH, .sized = true},
    [COLLECTIVE_ALLTOALLV] = {"alltoallv", BUFFER_VARYING, BUFFER_VARYING, .sized = false},
    [COLLECTIVE_REDUCE_SCATTER_BLOCK] = {"reduce_scatter_block", BUFFER_EACH, BUFFER_ONE, .reduces = true,
                                         .sized = true},
    [COLLECTIVE_GATHER] = {"gather", BUFFER_ONE, BUFFER_EACH, .output_at_root_only = true, .sized = true},
    [COLLECTIVE_SCATTER] = {"scatter", BUFFER_EACH, BUFFER_ONE, .input_at_root_only = true, .sized = true},
    [COLLECTIVE_ALLGATHERV] = {"allgatherv", BUFFER_ONE, BUFFER_VARYING, .sized = true},
    [COLLECTIVE_GATHERV] = {"gatherv", BUFFER_ONE, BUFFER_VARYING, .output_at_root_only = true},
    [COLLECTIVE_SCATTERV] = {"scatterv", BUFFER_VARYING, BUFFER_ONE, .input_at_root_only = true},
    [COLLECTIVE_REDUCE_SCATTER] = {"reduce_scatter", BUFFER_VARYING, BUFFER_ONE, .reduces = true,
                                   .sized = true},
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

/* Accepts any letter case, with or without "MPI_". */
bool collective_parse(const char *name, enum collective *collective);
