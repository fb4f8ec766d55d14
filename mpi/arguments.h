/* One collective call as the application made it, in one form for all collectives. */
#pragma once

#include "mpi/api.h"
#include "mpi/signature.h"
#include "table/collective.h"

#include <stddef.h>

/* A BUFFER_VARYING side has `counts` and `displacements` in place of `count`. Reduce_scatter's input has no
 * displacements, and its output's count is not filled in: it is counts[rank] of the input. */
struct side {
    void *address;
    MPI_Count count;
    MPI_Datatype type;
    const void *counts, *displacements;
    const MPI_Datatype *types; /* in place of `type`, where the collective lists them */
};

enum call_form { FORM_BLOCKING, FORM_NONBLOCKING, FORM_PERSISTENT };

/* Both sides of a bcast are its buffer, and both sides of a reduction have its count and type. Whatever MPI
 * says to ignore on this rank may be junk. */
struct arguments {
    enum collective collective; /* the blocking one, in every form */
    bool large;                 /* a _c call: the lists hold MPI_Count and MPI_Aint, not int */
    struct side send, receive;
    MPI_Op op;
    int root;
    MPI_Comm communicator;
    enum call_form form;
    MPI_Info info;
    MPI_Request *request;
};

/* The initializer for a function whose parameters are PARAMETERS(form, width, groups). */
#define ARGUMENTS(upper, call_form, width, groups)                                                           \
    {                                                                                                        \
        .collective = COLLECTIVE_##upper, .large = IS_LARGE_##width, .form = FORM_##call_form,               \
        SIGNATURE(AS_FIELD, groups) TAIL_##call_form(AS_TAIL_FIELD)                                          \
    }
#define AS_FIELD(kind, name, field) .field = (__typeof__((struct arguments){0}.field))name,
#define AS_TAIL_FIELD(type, name) .name = name
enum { IS_LARGE_PLAIN, IS_LARGE_LARGE };

#ifdef __SANITIZE_ADDRESS__
#define ALWAYS_INLINE static inline /* or dispatch.c takes minutes to compile */
#else
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#endif

ALWAYS_INLINE MPI_Count side_count(const struct side *side, bool large, ptrdiff_t rank)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only varying sides, which have counts, get here
    return large ? ((const MPI_Count *)side->counts)[rank] : ((const int *)side->counts)[rank];
}

ALWAYS_INLINE MPI_Aint side_displacement(const struct side *side, bool large, int rank)
{
    return large ? ((const MPI_Aint *)side->displacements)[rank] : ((const int *)side->displacements)[rank];
}

/* Fills in the fields that a call's signature leaves out because they repeat others. */
ALWAYS_INLINE void arguments_complete(struct arguments *a)
{
    if (a->collective == COLLECTIVE_BCAST)
        a->send = a->receive;
    if (collective_traits[a->collective].reduces) {
        a->receive.count = a->send.count;
        a->receive.type = a->send.type;
    }
}

/* For SIGNATURE: passes a field of the `struct arguments *a` in scope to the plain call, or the large-count
 * one. */
#define AS_PLAIN_ARGUMENT(kind, name, field) (C_TYPE_##kind(int, int)) a->field,
#define AS_LARGE_ARGUMENT(kind, name, field) (C_TYPE_##kind(MPI_Count, MPI_Aint)) a->field,

/* The collective whose rules the call follows. */
ALWAYS_INLINE enum collective arguments_ruling(const struct arguments *a)
{
    return a->form == FORM_BLOCKING ? a->collective : collective_nonblocking(a->collective);
}

/* Makes the call, in any form, on the MPI's own collective, and returns its result. */
int arguments_pass_on(const struct arguments *a);

/* The same for a blocking call, and quicker where the collective is a constant. */
ALWAYS_INLINE int arguments_call_native(const struct arguments *a)
{
    switch (a->collective) {
#define CALL_IF_LARGE(Name, groups)                                                                          \
    if (a->large)                                                                                            \
        return mpi.Name##_c(SIGNATURE(AS_LARGE_ARGUMENT, groups) a->communicator);
#define X(upper, lower, Name, sizing, groups, ...)                                                           \
    case COLLECTIVE_##upper:                                                                                 \
        IF_HAS_DATA(sizing, CALL_IF_LARGE(Name, groups))                                                     \
        return mpi.Name(SIGNATURE(AS_PLAIN_ARGUMENT, groups) a->communicator);
        COLLECTIVES(X)
#undef X
#undef CALL_IF_LARGE
    default:
        __builtin_unreachable();
    }
}

ALWAYS_INLINE bool arguments_have_input(const struct arguments *a, int rank)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    return traits->input != BUFFER_NONE && (!traits->input_at_root_only || rank == a->root);
}

ALWAYS_INLINE bool arguments_have_output(const struct arguments *a, int rank)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    if (traits->prefix == PREFIX_EXCLUSIVE && rank == 0)
        return a->send.address == MPI_IN_PLACE;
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

/* Returns false only for a call on an intracommunicator that MPI defines as erroneous. Asks the MPI nothing.
 */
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
