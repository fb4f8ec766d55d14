/* The algorithms of Open MPI's "tuned" component, in versions 4.1 and 5. Its rule files cannot ask about the
 * operation or the datatype, so an algorithm that fails for any legal call has a hazard. */
#include "mpi_config/native/control.h"
#include "mpi_config/native/library.h"

#include <stdio.h>
#include <string.h>

#define REORDERS "the result is wrong for an operation that is not commutative"
#define SPLITS_BY_COUNT "it aborts when ranks pass different datatypes of one signature"
#define READS_IGNORED "Open MPI's rules read arguments that MPI says are ignored, and then hang or crash"
#define LOSES_RADIX "a rule file cannot set this radix"

#define SEGMENTED .segment_control = "segmentsize"
#define CHAINED .radix_control = "chain_fanout", SEGMENTED
#define PAIR .limits = LIMIT_TWO_RANKS
#define ENTRY(collective, number_, name, function_, ...)                                                     \
    {                                                                                                        \
        COLLECTIVE_##collective, name, .number = number_, .function = function_, __VA_ARGS__                 \
    }

enum { PRESET_KNOMIAL_RADIX = 4 };

// clang-format off
static const struct native_algorithm algorithms[] = {
    ENTRY(BARRIER, 1, "linear", "intra_basic_linear", ),
    ENTRY(BARRIER, 2, "double_ring", "intra_doublering", ),
    ENTRY(BARRIER, 3, "recursive_doubling", "intra_recursivedoubling", ),
    ENTRY(BARRIER, 4, "bruck", "intra_bruck", ),
    ENTRY(BARRIER, 5, "two_proc", "intra_two_procs", PAIR),
    ENTRY(BARRIER, 6, "tree", "intra_tree", ),

    ENTRY(BCAST, 1, "basic_linear", "intra_basic_linear", ),
    ENTRY(BCAST, 2, "chain", "intra_chain", CHAINED),
    ENTRY(BCAST, 3, "pipeline", "intra_pipeline", SEGMENTED),
    ENTRY(BCAST, 4, "split_binary_tree", "intra_split_bintree", SEGMENTED, .hazard = SPLITS_BY_COUNT),
    ENTRY(BCAST, 5, "binary_tree", "intra_bintree", SEGMENTED),
    ENTRY(BCAST, 6, "binomial", "intra_binomial", SEGMENTED),
    ENTRY(BCAST, 7, "knomial", "intra_knomial", .radix_control = "knomial_radix", SEGMENTED),
    ENTRY(BCAST, 8, "scatter_allgather", "intra_scatter_allgather", .hazard = SPLITS_BY_COUNT),
    ENTRY(BCAST, 9, "scatter_allgather_ring", "intra_scatter_allgather_ring", .hazard = SPLITS_BY_COUNT),

    ENTRY(REDUCE, 1, "linear", "intra_basic_linear", ),
    ENTRY(REDUCE, 2, "chain", "intra_chain", CHAINED, .hazard = REORDERS),
    ENTRY(REDUCE, 3, "pipeline", "intra_pipeline", SEGMENTED, .hazard = REORDERS),
    ENTRY(REDUCE, 4, "binary", "intra_binary", SEGMENTED, .hazard = REORDERS),
    ENTRY(REDUCE, 5, "binomial", "intra_binomial", SEGMENTED, .hazard = REORDERS),
    ENTRY(REDUCE, 6, "in-order_binary", "intra_in_order_binary", SEGMENTED),
    ENTRY(REDUCE, 7, "rabenseifner", "intra_redscat_gather", ),

    ENTRY(ALLREDUCE, 1, "basic_linear", "intra_basic_linear", ),
    ENTRY(ALLREDUCE, 2, "nonoverlapping", "intra_nonoverlapping", ),
    ENTRY(ALLREDUCE, 3, "recursive_doubling", "intra_recursivedoubling", ),
    ENTRY(ALLREDUCE, 4, "ring", "intra_ring", .hazard = REORDERS),
    ENTRY(ALLREDUCE, 5, "segmented_ring", "intra_ring_segmented", SEGMENTED, .hazard = REORDERS),
    ENTRY(ALLREDUCE, 6, "rabenseifner", "intra_redscat_allgather", ),

    ENTRY(ALLGATHER, 1, "linear", "intra_basic_linear", ),
    ENTRY(ALLGATHER, 2, "bruck", "intra_bruck", ),
    ENTRY(ALLGATHER, 3, "recursive_doubling", "intra_recursivedoubling", ),
    ENTRY(ALLGATHER, 4, "ring", "intra_ring", ),
    ENTRY(ALLGATHER, 5, "neighbor", "intra_neighborexchange", ),
    ENTRY(ALLGATHER, 6, "two_proc", "intra_two_procs", PAIR),
    ENTRY(ALLGATHER, 7, "sparbit", "intra_sparbit", ),

    ENTRY(ALLGATHERV, 1, "default", "intra_basic_default", ),
    ENTRY(ALLGATHERV, 2, "bruck", "intra_bruck", ),
    ENTRY(ALLGATHERV, 3, "ring", "intra_ring", ),
    ENTRY(ALLGATHERV, 4, "neighbor", "intra_neighborexchange", ),
    ENTRY(ALLGATHERV, 5, "two_proc", "intra_two_procs", PAIR),
    ENTRY(ALLGATHERV, 6, "sparbit", "intra_sparbit", ),

    ENTRY(ALLTOALL, 1, "linear", "intra_basic_linear", ),
    ENTRY(ALLTOALL, 2, "pairwise", "intra_pairwise", ),
    ENTRY(ALLTOALL, 3, "modified_bruck", "intra_bruck", ),
    ENTRY(ALLTOALL, 4, "linear_sync", "intra_linear_sync", ),
    ENTRY(ALLTOALL, 5, "two_proc", "intra_two_procs", PAIR),

    ENTRY(ALLTOALLV, 1, "basic_linear", "intra_basic_linear", ),
    ENTRY(ALLTOALLV, 2, "pairwise", "intra_pairwise", ),

    ENTRY(REDUCE_SCATTER_BLOCK, 1, "basic_linear", "basic_linear", ),
    ENTRY(REDUCE_SCATTER_BLOCK, 2, "recursive_doubling", "intra_recursivedoubling", ),
    ENTRY(REDUCE_SCATTER_BLOCK, 3, "recursive_halving", "intra_recursivehalving", ),
    ENTRY(REDUCE_SCATTER_BLOCK, 4, "butterfly", "intra_butterfly", ),

    ENTRY(REDUCE_SCATTER, 1, "non-overlapping", "intra_nonoverlapping", ),
    ENTRY(REDUCE_SCATTER, 2, "recursive_halving", "intra_basic_recursivehalving", .hazard = REORDERS),
    ENTRY(REDUCE_SCATTER, 3, "ring", "intra_ring", .hazard = REORDERS),
    ENTRY(REDUCE_SCATTER, 4, "butterfly", "intra_butterfly", ),

    ENTRY(GATHER, 1, "basic_linear", "intra_basic_linear", ),
    ENTRY(GATHER, 2, "binomial", "intra_binomial", ),
    ENTRY(GATHER, 3, "linear_sync", "intra_linear_sync", SEGMENTED),

    ENTRY(SCATTER, 1, "basic_linear", "intra_basic_linear", ),
    ENTRY(SCATTER, 2, "binomial", "intra_binomial", ),
    ENTRY(SCATTER, 3, "linear_nb", "intra_linear_nb", ),
};
// clang-format on

static const char *hazard(const struct native_variant *variant)
{
    const struct native_algorithm *algorithm = variant->algorithm;
    switch (algorithm->collective) {
    /* Any rule at all makes these read the send type, also in place or where only the root's counts. */
    case COLLECTIVE_GATHER:
    case COLLECTIVE_SCATTER:
    case COLLECTIVE_ALLGATHER:
    case COLLECTIVE_ALLGATHERV:
    case COLLECTIVE_ALLTOALL:
        return READS_IGNORED;
    case COLLECTIVE_BCAST:
        if (variant->segment_bytes)
            return SPLITS_BY_COUNT;
        if (strcmp(algorithm->name, "knomial") == 0 && variant->radix != PRESET_KNOMIAL_RADIX)
            return LOSES_RADIX;
        return algorithm->hazard;
    default:
        return algorithm->hazard;
    }
}

static bool set(enum collective collective, const char *ending, int value)
{
    char name[128];
    snprintf(name, sizeof name, "coll_tuned_%s_algorithm%s%s", collective_name(collective),
             *ending ? "_" : "", ending);
    return control_set(name, value);
}

static bool force(const struct native_variant *variant)
{
    const struct native_algorithm *algorithm = variant->algorithm;
    return set(algorithm->collective, "", algorithm->number) &&
           (!algorithm->radix_control ||
            set(algorithm->collective, algorithm->radix_control, variant->radix)) &&
           (!algorithm->segment_control ||
            set(algorithm->collective, algorithm->segment_control, variant->segment_bytes));
}

static bool is_function(const char *name, enum collective collective, const char *ending)
{
    char expected[128];
    snprintf(expected, sizeof expected, "ompi_coll_base_%s_%s", collective_name(collective), ending);
    return strcmp(name, expected) == 0;
}

/* An algorithm that cannot apply calls another, so the innermost one on the stack is the one that runs. */
static bool shows(struct native_switch *state, const struct native_variant *variant,
                  const struct traced_call *call, const struct trace *trace)
{
    (void)state;
    bool in_tree_engine = false;
    for (size_t depth = trace->count; depth-- > 0;) {
        const char *name = trace_name(trace->functions[depth]);
        in_tree_engine |= is_function(name, call->collective, "intra_generic") ||
                          is_function(name, call->collective, "generic");
        for (size_t index = 0; index < sizeof algorithms / sizeof *algorithms; index++)
            if (algorithms[index].collective == call->collective &&
                is_function(name, call->collective, algorithms[index].function))
                return &algorithms[index] == variant->algorithm;
    }
    /* Those with a radix take as many arguments as the engine, so compilers jump to it and leave no frame. */
    return in_tree_engine && variant->radix;
}

const struct native_library native_openmpi = {
    .name = "openmpi",
    .title = "Open MPI",
    .algorithms = algorithms,
    .algorithm_count = sizeof algorithms / sizeof *algorithms,
    .segments_are_optional = true,
    .hazard = hazard,
    .force = force,
    .needs_duplicate = true,
    .shows = shows,
};
