/* MPICH's algorithms, of versions 4 and 5. Those that a version lacks drop out when they are forced. */
#include "mpi_config/native/control.h"
#include "mpi_config/native/library.h"

#include <ctype.h>
#include <stdio.h>

#define COUNTS_ELEMENTS                                                                                      \
    "MPICH's rules count this collective's size in elements, on which ranks need not agree"
#define STEPS_BY_TRUE_EXTENT "the result is wrong for a datatype with padding at its end"
#define WIDENS_EXTENT "the result is wrong for a datatype whose elements interleave or run backward"
#define OVERLAPS_IN_PLACE "it aborts in place when blocks differ in length"
#define CUTS_BY_DATATYPE "it cuts long blocks by the local datatype, on which ranks need not agree"
#define NONBLOCKING "nb" /* the nonblocking collective and a wait; every collective has it */
#define LIMIT_SPLITS (LIMIT_BUILT_IN_OPERATION | LIMIT_ELEMENT_PER_RANK)

// clang-format off
static const struct native_algorithm algorithms[] = {
    {COLLECTIVE_BARRIER, .name = "dissemination"},
    {COLLECTIVE_BARRIER, "k_dissemination", .radix_control = "DISSEM_KVAL"},
    {COLLECTIVE_BARRIER, "recexch", .radix_control = "RECEXCH_KVAL"},
    {COLLECTIVE_BARRIER, "smp", .limits = LIMIT_NODE_AWARE},
    {COLLECTIVE_BARRIER, .name = NONBLOCKING},

    {COLLECTIVE_BCAST, .name = "binomial"},
    {COLLECTIVE_BCAST, .name = "scatter_recursive_doubling_allgather"},
    {COLLECTIVE_BCAST, .name = "scatter_ring_allgather"},
    {COLLECTIVE_BCAST, "tree", .radix_control = "TREE_KVAL", .presets = "tree_type=0 is_non_blocking=1"},
    {COLLECTIVE_BCAST, "pipelined_tree", .radix_control = "TREE_KVAL", .segment_control = "TREE_PIPELINE_CHUNK_SIZE",
     .presets = "tree_type=0 is_non_blocking=1 recv_pre_posted=0"},
    {COLLECTIVE_BCAST, "smp", .limits = LIMIT_NODE_AWARE},
    {COLLECTIVE_BCAST, .name = NONBLOCKING},

    {COLLECTIVE_REDUCE, .name = "binomial"},
    {COLLECTIVE_REDUCE, "reduce_scatter_gather", .limits = LIMIT_SPLITS},
    {COLLECTIVE_REDUCE, "smp", .limits = LIMIT_NODE_AWARE | LIMIT_COMMUTATIVE},
    {COLLECTIVE_REDUCE, .name = NONBLOCKING},

    {COLLECTIVE_ALLREDUCE, .name = "recursive_doubling"},
    {COLLECTIVE_ALLREDUCE, "reduce_scatter_allgather", .limits = LIMIT_SPLITS},
    {COLLECTIVE_ALLREDUCE, "recursive_multiplying", LIMIT_COMMUTATIVE, .radix_control = "RECURSIVE_MULTIPLYING_KVAL"},
    {COLLECTIVE_ALLREDUCE, "tree", LIMIT_BUILT_IN_OPERATION, "TREE_KVAL", "TREE_PIPELINE_CHUNK_SIZE",
     .presets = "tree_type=1 buffer_per_child=0"},
    {COLLECTIVE_ALLREDUCE, "recexch", LIMIT_BUILT_IN_OPERATION, "RECEXCH_KVAL", .presets = "single_phase_recv=0"},
    {COLLECTIVE_ALLREDUCE, "ring", .limits = LIMIT_SPLITS},
    {COLLECTIVE_ALLREDUCE, "k_reduce_scatter_allgather", LIMIT_SPLITS, "RECEXCH_KVAL", .presets = "single_phase_recv=0"},
    {COLLECTIVE_ALLREDUCE, "smp", .limits = LIMIT_NODE_AWARE | LIMIT_COMMUTATIVE},
    {COLLECTIVE_ALLREDUCE, .name = NONBLOCKING},

    {COLLECTIVE_ALLGATHER, .name = "brucks"},
    {COLLECTIVE_ALLGATHER, "k_brucks", .radix_control = "BRUCKS_KVAL", .hazard = WIDENS_EXTENT},
    {COLLECTIVE_ALLGATHER, "recursive_doubling", .limits = LIMIT_POWER_OF_TWO},
    {COLLECTIVE_ALLGATHER, "recexch_doubling", .radix_control = "RECEXCH_KVAL", .hazard = WIDENS_EXTENT},
    {COLLECTIVE_ALLGATHER, "recexch_halving", .radix_control = "RECEXCH_KVAL", .hazard = WIDENS_EXTENT},
    {COLLECTIVE_ALLGATHER, .name = "ring"},
    {COLLECTIVE_ALLGATHER, .name = NONBLOCKING},

    {COLLECTIVE_ALLGATHERV, .name = "brucks"},
    {COLLECTIVE_ALLGATHERV, "recursive_doubling", .limits = LIMIT_POWER_OF_TWO},
    {COLLECTIVE_ALLGATHERV, "ring", .hazard = CUTS_BY_DATATYPE},
    {COLLECTIVE_ALLGATHERV, .name = NONBLOCKING},

    {COLLECTIVE_ALLTOALL, "brucks", .limits = LIMIT_NOT_IN_PLACE},
    {COLLECTIVE_ALLTOALL, "k_brucks", LIMIT_NOT_IN_PLACE, "BRUCKS_KVAL", .hazard = WIDENS_EXTENT},
    {COLLECTIVE_ALLTOALL, "pairwise", .limits = LIMIT_NOT_IN_PLACE},
    {COLLECTIVE_ALLTOALL, "scattered", .limits = LIMIT_NOT_IN_PLACE},
    {COLLECTIVE_ALLTOALL, NONBLOCKING, .limits = LIMIT_NOT_IN_PLACE},

    {COLLECTIVE_ALLTOALLV, "scattered", .limits = LIMIT_NOT_IN_PLACE},
    {COLLECTIVE_ALLTOALLV, NONBLOCKING, .limits = LIMIT_NOT_IN_PLACE},

    {COLLECTIVE_REDUCE_SCATTER_BLOCK, "noncommutative", LIMIT_POWER_OF_TWO, .hazard = STEPS_BY_TRUE_EXTENT},
    {COLLECTIVE_REDUCE_SCATTER_BLOCK, "pairwise", .limits = LIMIT_COMMUTATIVE},
    {COLLECTIVE_REDUCE_SCATTER_BLOCK, .name = "recursive_doubling"},
    {COLLECTIVE_REDUCE_SCATTER_BLOCK, "recursive_halving", .limits = LIMIT_COMMUTATIVE},
    {COLLECTIVE_REDUCE_SCATTER_BLOCK, .name = NONBLOCKING},

    /* Its "noncommutative" is missing because it serves only equal blocks, and aborts on others. */
    {COLLECTIVE_REDUCE_SCATTER, "pairwise", LIMIT_COMMUTATIVE, .hazard = OVERLAPS_IN_PLACE},
    {COLLECTIVE_REDUCE_SCATTER, .name = "recursive_doubling"},
    {COLLECTIVE_REDUCE_SCATTER, "recursive_halving", .limits = LIMIT_COMMUTATIVE},
    {COLLECTIVE_REDUCE_SCATTER, .name = NONBLOCKING},

    {COLLECTIVE_GATHER, NONBLOCKING, .hazard = COUNTS_ELEMENTS},
    {COLLECTIVE_SCATTER, NONBLOCKING, .hazard = COUNTS_ELEMENTS},
    {COLLECTIVE_GATHERV, .name = NONBLOCKING},
    {COLLECTIVE_SCATTERV, .name = NONBLOCKING},
};
// clang-format on
_Static_assert(sizeof algorithms / sizeof *algorithms <= NATIVE_ALGORITHM_CAPACITY, "room for each function");

static const char *hazard(const struct native_variant *variant)
{
    return variant->algorithm->hazard;
}

enum { NAME_CAPACITY = 128 };

static const char *control_name(enum collective collective, const char *ending, char name[NAME_CAPACITY])
{
    snprintf(name, NAME_CAPACITY, "MPIR_CVAR_%s_%s", collective_name(collective), ending);
    for (char *letter = name; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return name;
}

static bool set_choice(const char *name, const char *choice)
{
    const int number = control_find_choice(name, choice);
    return number >= 0 && control_set(name, number);
}

/* The device layer has collectives of its own, which would take the call before the choice is read. */
static bool force_named(enum collective collective, const char *algorithm)
{
    char name[NAME_CAPACITY];
    return set_choice("MPIR_CVAR_DEVICE_COLLECTIVES", "none") &&
           set_choice(control_name(collective, "INTRA_ALGORITHM", name), algorithm);
}

static bool force(const struct native_variant *variant)
{
    const struct native_algorithm *algorithm = variant->algorithm;
    const enum collective collective = algorithm->collective;
    char name[NAME_CAPACITY];
    return force_named(collective, algorithm->name) &&
           (!algorithm->radix_control ||
            control_set(control_name(collective, algorithm->radix_control, name), variant->radix)) &&
           (!algorithm->segment_control ||
            control_set(control_name(collective, algorithm->segment_control, name), variant->segment_bytes));
}

static void trace_forced(MPI_Comm ranks, const struct traced_call *call, const char *algorithm,
                         struct trace *trace)
{
    force_named(call->collective, algorithm);
    trace_take(ranks, ranks, call, trace);
    control_undo();
}

/* MPICH's functions have no exported names, so an algorithm is known by its address. Where the automatic and
 * the nonblocking path part is where a forced algorithm is called; one that cannot apply takes the automatic
 * path there. Returns 0 for that. */
static uintptr_t find_function(MPI_Comm ranks, const struct traced_call *call, const char *algorithm)
{
    struct trace automatic, nonblocking, forced;
    trace_forced(ranks, call, "auto", &automatic);
    trace_forced(ranks, call, NONBLOCKING, &nonblocking);
    trace_forced(ranks, call, algorithm, &forced);
    const size_t depth = trace_common_depth(&automatic, &nonblocking);
    const bool parts_there = depth < automatic.count && depth < nonblocking.count && depth < forced.count &&
                             trace_common_depth(&automatic, &forced) == depth;
    return parts_there ? forced.functions[depth] : 0;
}

static bool shows(struct native_switch *state, const struct native_variant *variant,
                  const struct traced_call *call, const struct trace *trace)
{
    uintptr_t *function = &state->functions[variant->algorithm - algorithms];
    if (!*function)
        *function = find_function(state->ranks, call, variant->algorithm->name);
    for (size_t index = 0; index < trace->count; index++)
        if (trace->functions[index] == *function)
            return true;
    return false;
}

const struct native_library native_mpich = {
    .name = "mpich",
    .title = "MPICH",
    .algorithms = algorithms,
    .algorithm_count = sizeof algorithms / sizeof *algorithms,
    .rules_see_placement = true,
    .rule_cost_seconds = 100e-9, /* two tree searches and the device layer, on a Zen 3 core */
    .hazard = hazard,
    .force = force,
    .shows = shows,
};
