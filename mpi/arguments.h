/* One collective call as the application made it, in one form for all collectives. */
#pragma once

#include "mpi/api.h"
#include "table/collective.h"

#include <stddef.h>

/* A BUFFER_VARYING side has `counts` and `displacements` in place of `count`. Reduce_scatter's input has no
 * displacements, and its output's count is not filled in: it is counts[rank] of the input. */
struct side {
    void *address;
    MPI_Count count;
    MPI_Datatype type;
    const void *counts, *displacements;
};

/* Both sides of a bcast are its buffer, and both sides of a reduction have its count and type. Whatever MPI
 * says to ignore on this rank may be junk. */
struct arguments {
    enum collective collective;
    bool large; /* a _c call: the lists hold MPI_Count and MPI_Aint, not int */
    struct side send, receive;
    MPI_Op op;
    int root;
    MPI_Comm communicator;
};

#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE MPI_Count side_count(const struct side *side, bool large, ptrdiff_t rank)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only varying sides, which have counts, get here
    return large ? ((const MPI_Count *)side->counts)[rank] : ((const int *)side->counts)[rank];
}

ALWAYS_INLINE MPI_Aint side_displacement(const struct side *side, bool large, int rank)
{
    return large ? ((const MPI_Aint *)side->displacements)[rank] : ((const int *)side->displacements)[rank];
}

// clang-format off
#define ARGUMENTS_CALL_NATIVE(c, count_type)                                                                 \
    switch (a->collective) {                                                                                 \
    case COLLECTIVE_BCAST:                                                                                   \
        return mpi.Bcast##c(r->address, (count_type)r->count, r->type, a->root, a->communicator);            \
    case COLLECTIVE_REDUCE:                                                                                  \
        return mpi.Reduce##c(s->address, r->address, (count_type)s->count, s->type, a->op, a->root,          \
                             a->communicator);                                                               \
    case COLLECTIVE_ALLREDUCE:                                                                               \
        return mpi.Allreduce##c(s->address, r->address, (count_type)s->count, s->type, a->op,                \
                                a->communicator);                                                            \
    case COLLECTIVE_ALLGATHER:                                                                               \
        return mpi.Allgather##c(s->address, (count_type)s->count, s->type, r->address, (count_type)r->count, \
                                r->type, a->communicator);                                                   \
    case COLLECTIVE_ALLTOALL:                                                                                \
        return mpi.Alltoall##c(s->address, (count_type)s->count, s->type, r->address, (count_type)r->count,  \
                               r->type, a->communicator);                                                    \
    case COLLECTIVE_ALLTOALLV:                                                                               \
        return mpi.Alltoallv##c(s->address, s->counts, s->displacements, s->type, r->address, r->counts,     \
                                r->displacements, r->type, a->communicator);                                 \
    case COLLECTIVE_REDUCE_SCATTER_BLOCK:                                                                    \
        return mpi.Reduce_scatter_block##c(s->address, r->address, (count_type)s->count, s->type, a->op,     \
                                           a->communicator);                                                 \
    case COLLECTIVE_GATHER:                                                                                  \
        return mpi.Gather##c(s->address, (count_type)s->count, s->type, r->address, (count_type)r->count,    \
                             r->type, a->root, a->communicator);                                             \
    case COLLECTIVE_SCATTER:                                                                                 \
        return mpi.Scatter##c(s->address, (count_type)s->count, s->type, r->address, (count_type)r->count,   \
                              r->type, a->root, a->communicator);                                            \
    case COLLECTIVE_ALLGATHERV:                                                                              \
        return mpi.Allgatherv##c(s->address, (count_type)s->count, s->type, r->address, r->counts,           \
                                 r->displacements, r->type, a->communicator);                                \
    case COLLECTIVE_GATHERV:                                                                                 \
        return mpi.Gatherv##c(s->address, (count_type)s->count, s->type, r->address, r->counts,              \
                              r->displacements, r->type, a->root, a->communicator);                          \
    case COLLECTIVE_SCATTERV:                                                                                \
        return mpi.Scatterv##c(s->address, s->counts, s->displacements, s->type, r->address,                 \
                               (count_type)r->count, r->type, a->root, a->communicator);                     \
    case COLLECTIVE_REDUCE_SCATTER:                                                                          \
        return mpi.Reduce_scatter##c(s->address, r->address, s->counts, s->type, a->op, a->communicator);    \
    default:                                                                                                 \
        return mpi.Barrier(a->communicator);                                                                 \
    }
// clang-format on

/* Makes the call on the MPI's own collective. */
ALWAYS_INLINE int arguments_call_native(const struct arguments *a)
{
    const struct side *s = &a->send, *r = &a->receive;
#if MPI_VERSION >= 4
    if (a->large)
        ARGUMENTS_CALL_NATIVE(_c, MPI_Count)
#endif
    ARGUMENTS_CALL_NATIVE(, int)
}

ALWAYS_INLINE bool arguments_have_input(const struct arguments *a, int rank)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    return traits->input != BUFFER_NONE && (!traits->input_at_root_only || rank == a->root);
}

ALWAYS_INLINE bool arguments_have_output(const struct arguments *a, int rank)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    return traits->output != BUFFER_NONE && (!traits->output_at_root_only || rank == a->root);
}

/* Whether the send side, or the receive side, is MPI_IN_PLACE where MPI allows that. */
ALWAYS_INLINE bool arguments_send_in_place(const struct arguments *a, int rank)
{
    return a->send.address == MPI_IN_PLACE && !collective_traits[a->collective].input_at_root_only &&
           arguments_have_output(a, rank);
}

ALWAYS_INLINE bool arguments_receive_in_place(const struct arguments *a, int rank)
{
    return (a->collective == COLLECTIVE_SCATTER || a->collective == COLLECTIVE_SCATTERV) &&
           a->receive.address == MPI_IN_PLACE && rank == a->root;
}

ALWAYS_INLINE bool side_is_plausible(const struct side *side, enum buffer_form form, bool large, int ranks,
                                     bool needs_displacements)
{
    if (side->address == MPI_IN_PLACE || side->type == mpi.DATATYPE_NULL)
        return false;
    if (form != BUFFER_VARYING)
        return side->count >= 0;
    if (!side->counts || (needs_displacements && !side->displacements))
        return false;
    for (int rank = 0; rank < ranks; rank++)
        if (side_count(side, large, rank) < 0)
            return false;
    return true;
}

/* False only for a call on an intracommunicator that MPI defines as erroneous. Asks the MPI nothing. */
ALWAYS_INLINE bool arguments_are_plausible(const struct arguments *a, int rank, int ranks)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    if ((collective_is_rooted(a->collective) && (unsigned)a->root >= (unsigned)ranks) ||
        (traits->reduces && a->op == mpi.OP_NULL))
        return false;
    struct side input = a->send;
    const bool in_place = arguments_send_in_place(a, rank);
    if (in_place)
        input.address = a->receive.address;
    if (arguments_have_input(a, rank) && (!in_place || traits->reduces) &&
        !side_is_plausible(&input, traits->input, a->large, ranks, !traits->reduces))
        return false;
    return !arguments_have_output(a, rank) || arguments_receive_in_place(a, rank) ||
           side_is_plausible(&a->receive, traits->output, a->large, ranks, true);
}
