/* Turns the arguments of an MPI call into the plain bytes that algorithms work on. All of this is inlined
 * into each collective's entry point, where the tests of the collective fold away. */
#pragma once

#include "algos/workspace.h"
#include "runtime/communicator.h"
#include "runtime/environment.h"
#include "runtime/typed_buffer.h"

/* The size that rules are written in (see collective.h). It comes from what this rank sends, if it sends,
 * since a receiver's count may be too large. Returns that side's type, or NULL if the arguments are invalid.
 */
ALWAYS_INLINE const struct datatype *call_measure(struct communicator *state, const struct arguments *a,
                                                  size_t *bytes)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    const bool by_send =
        traits->reduces ||
        (traits->input_at_root_only ? state->rank == a->root
                                    : traits->output == BUFFER_EACH && a->send.address != MPI_IN_PLACE);
    const struct side side = by_send ? a->send : a->receive;
    const struct datatype *type = datatype_find(&state->datatypes, side.type, &state->errors_returned);
    if (!type)
        return NULL;
    if (traits->input != BUFFER_VARYING && traits->output != BUFFER_VARYING) {
        *bytes = (size_t)side.count * type->layout.bytes;
        return type;
    }
    if (!side.counts)
        return NULL;
    const size_t ranks = (size_t)state->ranks;
    size_t count = (size_t)side_count(&side, a->large, 0);
    for (size_t rank = ranks - 1; rank > 0; rank--)
        count += (size_t)side_count(&side, a->large, (ptrdiff_t)rank);
    *bytes = (count * type->layout.bytes + ranks - 1) / ranks;
    return type;
}

ALWAYS_INLINE bool call_describe(struct communicator *state, enum buffer_form form, struct side side,
                                 struct typed_buffer *buffer)
{
    const struct datatype *type = datatype_find(&state->datatypes, side.type, &state->errors_returned);
    if (type)
        *buffer = (struct typed_buffer){form, side, *type};
    return type != NULL;
}

ALWAYS_INLINE struct typed_buffer call_own_block(const struct typed_buffer *whole, bool large, int rank)
{
    const struct side side = {.address = typed_buffer_address(whole, large, rank),
                              .count = typed_buffer_count(whole, large, rank)};
    return (struct typed_buffer){BUFFER_ONE, side, whole->type};
}

/* Resolves MPI_IN_PLACE. Returns false if a type is invalid. */
ALWAYS_INLINE bool call_resolve_buffers(struct communicator *state, const struct arguments *a,
                                        struct typed_buffer *input, struct typed_buffer *output)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    const int rank = state->rank;
    const bool send_in_place = arguments_send_in_place(a, rank),
               receive_in_place = arguments_receive_in_place(a, rank);
    struct side send = a->send, receive = a->receive;
    if (a->collective == COLLECTIVE_REDUCE_SCATTER)
        receive.count = side_count(&send, a->large, rank);
    if (send_in_place && traits->reduces)
        send.address = receive.address;
    *input = *output = (struct typed_buffer){BUFFER_NONE, .type.dense = true};
    if (arguments_have_output(a, rank) && !receive_in_place &&
        !call_describe(state, traits->output, receive, output))
        return false;
    if (send_in_place && !traits->reduces)
        *input = traits->input == BUFFER_ONE ? call_own_block(output, a->large, rank) : *output;
    else if (arguments_have_input(a, rank) && !call_describe(state, traits->input, send, input))
        return false;
    if (receive_in_place)
        *output = call_own_block(input, a->large, rank);
    return true;
}

ALWAYS_INLINE bool call_lacks_address(const struct typed_buffer *buffer, bool large, int ranks)
{
    if (buffer->side.address || buffer->form == BUFFER_NONE || !buffer->type.dense ||
        !buffer->type.layout.bytes)
        return false;
    for (int rank = 0; buffer->form == BUFFER_VARYING && rank < ranks; rank++)
        if (typed_buffer_count(buffer, large, rank) &&
            !(buffer->side.displacements && typed_buffer_address(buffer, large, rank)))
            return true;
    return buffer->form != BUFFER_VARYING && buffer->side.count;
}

/* Passing one buffer twice, instead of MPI_IN_PLACE, is erroneous. Where the MPI lets it through, only some
 * ranks may be doing it, so there it is served as the in-place call that was meant. */
ALWAYS_INLINE bool call_is_refused_alias(const struct arguments *a, const struct typed_buffer *input,
                                         const struct typed_buffer *output, int rank)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    if (a->collective == COLLECTIVE_BCAST || a->collective == COLLECTIVE_ALLTOALLV ||
        input->form == BUFFER_NONE || output->form == BUFFER_NONE || a->send.address == MPI_IN_PLACE ||
        a->receive.address == MPI_IN_PLACE)
        return false;
#ifdef OPEN_MPI
    (void)traits, (void)rank;
    return a->send.address == a->receive.address &&
           (a->collective == COLLECTIVE_REDUCE ||
            (a->collective == COLLECTIVE_ALLREDUCE && a->send.count > 1));
#else
    const bool whole = traits->reduces || traits->input == traits->output;
    return (whole || traits->input == BUFFER_ONE ? input->side.address
                                                 : typed_buffer_address(input, a->large, rank)) ==
               (whole || traits->output == BUFFER_ONE ? output->side.address
                                                      : typed_buffer_address(output, a->large, rank)) &&
           input->type.handle == output->type.handle && typed_buffer_own_bytes(output, a->large, rank) &&
           !environment.tolerates_aliases;
#endif
}

/* Fills the buffers in, unless it returns false. */
ALWAYS_INLINE bool call_is_valid(struct communicator *state, const struct arguments *a,
                                 struct typed_buffer *input, struct typed_buffer *output)
{
    if (!arguments_are_plausible(a, state->rank, state->ranks) ||
        !call_resolve_buffers(state, a, input, output))
        return false;
    return !call_lacks_address(input, a->large, state->ranks) &&
           !call_lacks_address(output, a->large, state->ranks) &&
           !call_is_refused_alias(a, input, output, state->rank);
}

/* For a valid call with size classes. A rank's block for itself does not count. */
static inline struct size_ballot call_ballot(const struct communicator *state, const struct arguments *a,
                                             const struct typed_buffer *input,
                                             const struct typed_buffer *output)
{
    const struct typed_buffer *side =
        input->form == BUFFER_VARYING || output->form == BUFFER_NONE ? input : output;
    struct size_ballot ballot = {side->form == BUFFER_ONE ? side->side.count : 0, .peers = 0};
    for (int rank = 0; side->form == BUFFER_VARYING && rank < state->ranks; rank++) {
        const MPI_Count count = rank == state->rank ? 0 : side_count(&side->side, a->large, rank);
        ballot.longest_bytes = count > ballot.longest_bytes ? count : ballot.longest_bytes;
        ballot.peers += count > 0;
    }
    ballot.longest_bytes *= (int64_t)side->type.layout.bytes;
    return ballot;
}

/* Room for the input's blocks and then the output's, until this thread's next call. */
static inline struct block *call_blocks(const struct communicator *state)
{
    struct block *blocks =
        (struct block *)scratch_reserve(&workspace_get()->blocks, 2 * (size_t)state->ranks * sizeof *blocks);
    if (!blocks)
        world_stop(state->context->world, "a rank is out of memory for a call's counts");
    return blocks;
}

/* The call as it is if both sides are dense. Otherwise its addresses are those of the first elements. */
ALWAYS_INLINE struct call call_of(const struct communicator *state, const struct arguments *a,
                                  const struct typed_buffer *input, const struct typed_buffer *output)
{
    const bool by_input = input->form == BUFFER_ONE || output->form == BUFFER_NONE;
    struct call call = {input->side.address, output->side.address,
                        by_input ? typed_buffer_own_bytes(input, a->large, state->rank)
                                 : typed_buffer_own_bytes(output, a->large, state->rank),
                        .root = collective_is_rooted(a->collective) ? a->root : 0};
    struct block *blocks =
        input->form == BUFFER_VARYING || output->form == BUFFER_VARYING ? call_blocks(state) : NULL;
    if (input->form == BUFFER_VARYING) {
        call.input = typed_buffer_blocks(input, a->large, state->ranks, blocks);
        call.input_blocks = blocks;
    }
    if (output->form == BUFFER_VARYING) {
        call.output = typed_buffer_blocks(output, a->large, state->ranks, blocks + state->ranks);
        call.output_blocks = blocks + state->ranks;
    }
    return call;
}

/* `bytes` is the call's size, or 0 if it has none. */
ALWAYS_INLINE struct signature call_signature(const struct communicator *state, enum collective collective,
                                              const struct call *call, size_t bytes)
{
    const struct collective_traits *traits = &collective_traits[collective];
    const struct block *blocks = traits->input == BUFFER_VARYING ? call->input_blocks : call->output_blocks;
    uint64_t counts = 0;
    const bool varies = traits->input == BUFFER_VARYING || traits->output == BUFFER_VARYING;
    for (int rank = 0; traits->sized && varies && blocks && rank < state->ranks; rank++)
        counts = (counts + blocks[rank].bytes) * HASH_MULTIPLIER;
    struct signature signature =
        signature_of(collective, bytes, call->root, counts >> SIGNATURE_COUNTS_SHIFT);
    if (traits->sized && !traits->reduces &&
        (traits->input_at_root_only ? state->rank != call->root
                                    : traits->output_at_root_only && state->rank == call->root))
        signature.kind |= SIGNATURE_FOLLOWS;
    return signature;
}
