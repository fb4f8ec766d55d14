/* Serves one call on host buffers: finds the rule, and runs the algorithm or the MPI's own collective.
 *
 * A call goes native only for a reason that every rank shares, or because its arguments are invalid. All of
 * this is inlined into each collective's entry point, where the tests of the collective fold away. */
#pragma once

#include "algos/registry.h"
#include "algos/shm/shm.h"
#include "runtime/statistics.h"
#include "runtime/typed_buffer.h"

/* For a communicator at any stage. */
int serve_host(struct communicator *state, const struct arguments *arguments);

/* Prints what is wrong, and raises it on the communicator. */
int serve_mismatch(const struct communicator *state, enum collective collective, size_t input_bytes,
                   size_t output_bytes);

ALWAYS_INLINE int serve_native(const struct communicator *state, const struct arguments *a,
                               enum fallback fallback, bool observed)
{
    if (observed && state->counting)
        statistics_count(registry_native(a->collective), fallback);
    return arguments_call_native(a);
}

/* The size that rules are written in (see collective.h), from a side that is significant on every rank. Needs
 * a team. Returns that side's type, or NULL if the arguments are invalid. */
ALWAYS_INLINE const struct datatype *serve_measure(struct communicator *state, const struct arguments *a,
                                                   size_t *bytes)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    const bool by_send = traits->reduces ||
                         (a->collective == COLLECTIVE_GATHER && a->send.address != MPI_IN_PLACE) ||
                         (a->collective == COLLECTIVE_SCATTER && a->receive.address == MPI_IN_PLACE);
    const struct side side = by_send ? a->send : a->receive;
    const struct datatype *type =
        datatype_find(&state->datatypes, side.type, &state->team->group.communicator);
    if (!type)
        return NULL;
    if (traits->input != BUFFER_VARYING && traits->output != BUFFER_VARYING) {
        *bytes = (size_t)side.count * type->bytes;
        return type;
    }
    if (!side.counts)
        return NULL;
    const size_t ranks = (size_t)state->ranks;
    size_t count = (size_t)side_count(&side, a->large, 0);
    for (size_t rank = ranks - 1; rank > 0; rank--)
        count += (size_t)side_count(&side, a->large, (ptrdiff_t)rank);
    *bytes = (count * type->bytes + ranks - 1) / ranks;
    return type;
}

ALWAYS_INLINE bool serve_describe(struct communicator *state, enum buffer_form form, struct side side,
                                  struct typed_buffer *buffer)
{
    const struct datatype *type =
        datatype_find(&state->datatypes, side.type, &state->team->group.communicator);
    if (type)
        *buffer = (struct typed_buffer){form, side, *type};
    return type != NULL;
}

ALWAYS_INLINE struct typed_buffer serve_own_block(const struct typed_buffer *whole, bool large, int rank)
{
    const struct side side = {.address = typed_buffer_address(whole, large, rank),
                              .count = typed_buffer_count(whole, large, rank)};
    return (struct typed_buffer){BUFFER_ONE, side, whole->type};
}

/* Resolves MPI_IN_PLACE. Returns false if a type is invalid. */
ALWAYS_INLINE bool serve_resolve_buffers(struct communicator *state, const struct arguments *a,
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
        !serve_describe(state, traits->output, receive, output))
        return false;
    if (send_in_place && !traits->reduces)
        *input = traits->input == BUFFER_ONE ? serve_own_block(output, a->large, rank) : *output;
    else if (arguments_have_input(a, rank) && !serve_describe(state, traits->input, send, input))
        return false;
    if (receive_in_place)
        *output = serve_own_block(input, a->large, rank);
    return true;
}

ALWAYS_INLINE size_t serve_own_bytes(const struct typed_buffer *buffer, bool large, int rank)
{
    return (size_t)typed_buffer_count(buffer, large, rank) * buffer->type.bytes;
}

ALWAYS_INLINE bool serve_lacks_address(const struct typed_buffer *buffer, bool large, int ranks)
{
    if (buffer->side.address || buffer->form == BUFFER_NONE || !buffer->type.dense)
        return false;
    for (int rank = 0; buffer->form == BUFFER_VARYING && rank < ranks; rank++)
        if (typed_buffer_count(buffer, large, rank) &&
            !(buffer->side.displacements && typed_buffer_address(buffer, large, rank)))
            return true;
    return buffer->form != BUFFER_VARYING && buffer->side.count;
}

/* Passing one buffer twice, instead of MPI_IN_PLACE, is erroneous. Where the MPI lets it through, only some
 * ranks may be doing it, so there it is served as the in-place call that was meant. */
ALWAYS_INLINE bool serve_is_refused_alias(const struct arguments *a, const struct typed_buffer *input,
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
           input->type.handle == output->type.handle && serve_own_bytes(output, a->large, rank);
#endif
}

ALWAYS_INLINE char *serve_dense_side(const struct typed_buffer *buffer, bool large, int ranks,
                                     struct block *blocks, const struct block **call_blocks)
{
    if (buffer->form != BUFFER_VARYING)
        return buffer->side.address;
    *call_blocks = blocks;
    return buffer->type.dense ? typed_buffer_dense_blocks(buffer, large, ranks, blocks) : NULL;
}

/* The call, as far as its sides are dense. */
ALWAYS_INLINE struct call serve_dense_call(struct communicator *state, const struct arguments *a,
                                           const struct typed_buffer *input,
                                           const struct typed_buffer *output)
{
    const bool by_input = input->form == BUFFER_ONE || output->form == BUFFER_NONE;
    struct call call = {.bytes = by_input ? serve_own_bytes(input, a->large, state->rank)
                                          : serve_own_bytes(output, a->large, state->rank),
                        .root = collective_is_rooted(a->collective) ? a->root : 0};
    call.input = serve_dense_side(input, a->large, state->ranks, state->blocks, &call.input_blocks);
    call.output =
        serve_dense_side(output, a->large, state->ranks, state->blocks + state->ranks, &call.output_blocks);
    return call;
}

ALWAYS_INLINE int serve_conclude(const struct communicator *state, const struct arguments *a,
                                 const struct rule *rule, int status, bool observed)
{
    if (observed && state->counting) {
        const bool denied =
            rule->method.algorithm->needs & NEED_SINGLE_COPY && state->team->shm->single_copy_lost;
        statistics_count(rule->method.algorithm, denied ? FALLBACK_NO_SINGLE_COPY : rule->fallback);
    }
    if (status != MPI_SUCCESS)
        mpi.Comm_call_errhandler(a->communicator, status);
    return status;
}

ALWAYS_INLINE int serve_by_algorithm(struct communicator *state, const struct arguments *a,
                                     const struct rule *rule, const struct reduction *reduction, bool empty,
                                     bool observed)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    const int rank = state->rank, ranks = state->ranks;
    struct typed_buffer input, output;
    if (!arguments_are_plausible(a, rank, ranks) || !serve_resolve_buffers(state, a, &input, &output) ||
        serve_lacks_address(&input, a->large, ranks) || serve_lacks_address(&output, a->large, ranks) ||
        serve_is_refused_alias(a, &input, &output, rank))
        return serve_native(state, a, FALLBACK_INVALID, observed);
    const size_t input_bytes = serve_own_bytes(&input, a->large, rank);
    const size_t output_bytes = serve_own_bytes(&output, a->large, rank);
    if (input.form != BUFFER_NONE && output.form != BUFFER_NONE &&
        (traits->sized ? input_bytes != output_bytes : input_bytes > output_bytes))
        return collective_is_rooted(a->collective) || !traits->sized
                   ? serve_mismatch(state, a->collective, input_bytes, output_bytes)
                   : serve_native(state, a, FALLBACK_INVALID, observed);

    struct call call = serve_dense_call(state, a, &input, &output);
    call.reduction = reduction;
    if (a->collective == COLLECTIVE_BCAST)
        call.input = call.output;
    int status;
    if (empty) {
        status = MPI_SUCCESS;
    } else if (__builtin_expect(input.type.dense && output.type.dense, 1)) {
        status = team_run(state->team, &rule->method, &call);
    } else {
        /* Copies, so that the dense path need not keep the originals in memory. */
        const struct typed_buffer buffers[] = {input, output};
        const bool holds_source =
            a->collective == COLLECTIVE_BCAST ? rank == a->root : arguments_receive_in_place(a, rank);
        status = typed_buffer_run_packed(state, &rule->method, &call, &buffers[0], &buffers[1], a->large,
                                         !holds_source);
    }
    return serve_conclude(state, a, rule, status, observed);
}

/* A short cut past serve_by_algorithm's checks, for the commonest call: equal blocks of one dense type, in
 * separate buffers. Where this fills `call` in, that would arrive at the same. */
ALWAYS_INLINE bool serve_is_simple(const struct communicator *state, const struct arguments *a,
                                   const struct datatype *type, struct call *call)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    if (traits->input == BUFFER_VARYING || traits->output == BUFFER_VARYING || !type->dense || !call->bytes ||
        a->send.type != a->receive.type || a->send.count != a->receive.count || a->send.count < 0 ||
        (unsigned)call->root >= (unsigned)state->ranks)
        return false;
    const bool is_bcast = a->collective == COLLECTIVE_BCAST;
    if ((is_bcast || arguments_have_input(a, state->rank)) &&
        (!(call->input = a->send.address) || a->send.address == MPI_IN_PLACE))
        return false;
    if (arguments_have_output(a, state->rank) &&
        (!(call->output = a->receive.address) || a->receive.address == MPI_IN_PLACE))
        return false;
    const uintptr_t input = (uintptr_t)call->input, output = (uintptr_t)call->output;
    const size_t own_offset = traits->input == traits->output ? 0 : (size_t)state->rank * call->bytes;
    return is_bcast || (input != output && input != output + own_offset && output != input + own_offset);
}

/* `observed` is false where statistics are known to be off. */
ALWAYS_INLINE int serve(struct communicator *state, const struct arguments *a, bool observed)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    const struct rule *rule = state->rules.of[a->collective];
    const struct reduction *reduction = NULL;
    if (rule->native && rule->up_to_bytes == SIZE_MAX)
        return serve_native(state, a, rule->fallback, observed);
    size_t bytes = 0;
    if (traits->sized) {
        const struct datatype *type = serve_measure(state, a, &bytes);
        if (!type)
            return serve_native(state, a, FALLBACK_INVALID, observed);
        rule = rules_find(rule, bytes);
        if (rule->native)
            return serve_native(state, a, rule->fallback, observed);
        if (traits->reduces && !(reduction = datatype_reduction(type, a->op)))
            return serve_native(state, a, FALLBACK_OPERATION, observed);
        struct call call = {.bytes = bytes,
                            .root = collective_is_rooted(a->collective) ? a->root : 0,
                            .reduction = reduction};
        if (__builtin_expect(serve_is_simple(state, a, type, &call), 1))
            return serve_conclude(state, a, rule, team_run(state->team, &rule->method, &call), observed);
    }
    return serve_by_algorithm(state, a, rule, reduction, traits->sized && !bytes, observed);
}
