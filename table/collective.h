/* The collectives that Tutti serves, and the form of their buffers.
 *
 * Rules are written in a call's size, which is a byte count that all ranks know:
 *   bcast, reduce, allreduce, scan, exscan                        the whole vector
 *   allgather, alltoall, gather, scatter, reduce_scatter_block    the block per peer
 *   allgatherv, reduce_scatter                                    the mean block, rounded up
 *   alltoallv, gatherv, scatterv                                  the longest block, once agreed
 *   barrier, alltoallw, neighbor_*                                none: one rule per shape, at size 0
 *
 * A non-blocking form counts as a collective of its own, whose rules also serve the persistent form. */
#pragma once

#include "table/collective_list.h"

#include <stdbool.h>
#include <stdint.h>

enum collective {
#define X(upper, ...) COLLECTIVE_##upper,
    COLLECTIVES(X)
#undef X
#define X(upper, ...) COLLECTIVE_I##upper,
        COLLECTIVES(X) COLLECTIVE_COUNT,
#undef X
    COLLECTIVE_BLOCKING_COUNT = COLLECTIVE_IBARRIER
};

/* A bit for each collective. */
typedef uint64_t collective_set;
#define COLLECTIVE_SET_ALL ((UINT64_C(1) << COLLECTIVE_COUNT) - 1)

/* Whose operands a rank's result holds: everyone's, or only those up to it. */
enum prefix { PREFIX_NONE, PREFIX_INCLUSIVE, PREFIX_EXCLUSIVE };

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
    enum prefix prefix;
    bool lists_types;      /* each block has a datatype of its own, and a displacement in bytes */
    bool among_neighbours; /* the blocks are for and from a rank's neighbours, not all ranks */
    bool sized;            /* whether all ranks know the call's size */
    bool has_size_classes; /* they do not, but may agree on one for the blocking form */
};

/* Defined in the header so that the compiler folds it into each entry point. */
static const struct collective_traits collective_traits[COLLECTIVE_COUNT] = {
#define IS_SIZED true
#define IS_UNSIZED false
#define IS_NO_DATA false
#define X(upper, lower, Name, sizing, groups, ...) {.name = #lower, .sized = IS_##sizing, __VA_ARGS__},
    COLLECTIVES(X)
#undef X
#define X(upper, lower, Name, sizing, groups, ...) {.name = "i" #lower, .sized = IS_##sizing, __VA_ARGS__},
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

static inline bool collective_is_blocking(enum collective collective)
{
    return collective < COLLECTIVE_BLOCKING_COUNT;
}

/* Whether its rules may depend on a size. */
static inline bool collective_has_sizes(enum collective collective)
{
    return collective_traits[collective].sized ||
           (collective_traits[collective].has_size_classes && collective_is_blocking(collective));
}

/* Whether a table's rules for GPU buffers apply. The other calls are staged, or left to a CUDA-aware MPI. */
static inline bool collective_has_device_rules(enum collective collective)
{
    const struct collective_traits *traits = &collective_traits[collective];
    return collective_is_blocking(collective) && traits->input != BUFFER_NONE && !traits->lists_types &&
           !traits->among_neighbours;
}

/* Each takes either form. */
static inline enum collective collective_blocking(enum collective collective)
{
    return collective % COLLECTIVE_BLOCKING_COUNT;
}

static inline enum collective collective_nonblocking(enum collective collective)
{
    return collective_blocking(collective) + COLLECTIVE_BLOCKING_COUNT;
}

static inline collective_set collective_bit(enum collective collective)
{
    return (collective_set)1 << collective;
}

/* Reads a name in any letter case, with or without "MPI_". Returns false if there is no such collective. */
bool collective_parse(const char *name, enum collective *collective);
