#include "runtime/serve.h"

#include <stdlib.h>

int serve_host(struct communicator *state, const struct arguments *arguments)
{
    return serve(state, arguments, true);
}

#ifndef OPEN_MPI
/* Returns whether it changed the side. */
static bool name_missing_type(struct side *side, enum buffer_form form, bool large, int ranks)
{
    if (side->type != mpi.DATATYPE_NULL || (form == BUFFER_VARYING ? !side->counts : side->count != 0))
        return false;
    for (int rank = 0; form == BUFFER_VARYING && rank < ranks; rank++)
        if (side_count(side, large, rank) != 0)
            return false;
    side->type = mpi.BYTE;
    return true;
}
#endif

int serve_invalid(struct communicator *state, const struct arguments *arguments)
{
#ifndef OPEN_MPI
    /* MPICH does not look at the type of an empty buffer, and other ranks may have data. */
    const struct collective_traits *traits = &collective_traits[arguments->collective];
    struct arguments named = *arguments;
    const bool varies =
        !traits->reduces && (traits->input == BUFFER_VARYING || traits->output == BUFFER_VARYING);
    const bool sends =
        varies && arguments_have_input(&named, state->rank) && !arguments_send_in_place(&named, state->rank);
    const bool receives = varies && arguments_have_output(&named, state->rank);
    if ((sends && name_missing_type(&named.send, traits->input, named.large, state->ranks)) ||
        (receives && name_missing_type(&named.receive, traits->output, named.large, state->ranks)))
        return serve_host(state, &named);
#endif
    return serve_native(state, arguments, FALLBACK_INVALID, true);
}

int serve_setback(struct communicator *state, const struct arguments *arguments, int status)
{
    return status == TEAM_FOLLOW ? serve_irregular(state, arguments, state->team.shm->followed_bytes)
                                 : communicator_raise(state, arguments->collective, status);
}

static const struct rule *find_rule(const struct communicator *state, enum collective collective,
                                    size_t bytes)
{
    return state->rules->by_size_class & collective_bit(collective)
               ? size_class_rule(&state->size_classes[size_class_index(collective)], state->rules, collective)
               : rules_find(state->rules, collective, OPERANDS_EXACT, bytes);
}

int serve_by_size_class(struct communicator *state, const struct arguments *a, bool observed)
{
    struct typed_buffer input, output;
    if (!call_is_valid(state, a, &input, &output))
        return serve_invalid(state, a);
    struct size_class *class = &state->size_classes[size_class_index(a->collective)];
    struct size_ballot own = call_ballot(state, a, &input, &output), all = {0};
    if (size_class_is_due(class, state->rules, a->collective, state->ranks, &own)) {
        const int count = sizeof own / sizeof own.peers;
        const int status = serve(state,
                                 &(struct arguments){COLLECTIVE_ALLREDUCE, .send = {&own, count, mpi.INT64_T},
                                                     .receive = {&all, count, mpi.INT64_T}, .op = mpi.MAX,
                                                     .communicator = state->team.communicator},
                                 false);
        if (status != MPI_SUCCESS)
            return status;
        size_class_adopt(class, state->rules, a->collective, state->ranks, &all);
    }
    const struct rule *rule = find_rule(state, a->collective, 0);
    return rule->native ? serve_native(state, a, rule->fallback, observed)
                        : serve_any(state, a, rule, NULL, 0, observed);
}

/* A call whose buffers are ready for any algorithm. */
struct irregular {
    struct communicator *state;
    const struct arguments *a;
    struct call call;
    struct views views;
    size_t sent_bytes, room_bytes; /* of this rank's own block, on the two sides */
    bool in_place, aliased;
};

/* Returns where the algorithms are to see the side, whose first element is at `base`. */
static char *open_side(struct irregular *irregular, enum view_side side, const struct typed_buffer *buffer,
                       const char *base)
{
    char *address = typed_buffer_open(buffer, base, side, &irregular->views);
    if (view_is_virtual(address))
        irregular->call.views = &irregular->views;
    return address;
}

static char *block_at(const char *buffer, const struct block *blocks, size_t block_bytes, int rank)
{
    return (char *)((uintptr_t)buffer + (blocks ? blocks[rank].offset : (size_t)rank * block_bytes));
}

static void open_buffers(struct irregular *irregular)
{
    const struct arguments *a = irregular->a;
    const int rank = irregular->state->rank;
    struct typed_buffer input, output;
    struct call *call = &irregular->call;
    call_resolve_buffers(irregular->state, a, &input, &output);
    *call = call_of(irregular->state, a, &input, &output);
    irregular->sent_bytes = typed_buffer_own_bytes(&input, a->large, rank);
    irregular->room_bytes = typed_buffer_own_bytes(&output, a->large, rank);
    irregular->aliased = a->send.address == a->receive.address;
    irregular->in_place = a->collective == COLLECTIVE_BCAST || arguments_send_in_place(a, rank) ||
                          arguments_receive_in_place(a, rank);
    if (arguments_receive_in_place(a, rank)) {
        call->input = open_side(irregular, VIEW_INPUT, &input, call->input);
        call->output = block_at(call->input, call->input_blocks, irregular->sent_bytes, rank);
        return;
    }
    call->output = open_side(irregular, VIEW_OUTPUT, &output, call->output);
    if (!irregular->in_place)
        call->input = open_side(irregular, VIEW_INPUT, &input, call->input);
    else if (input.form == BUFFER_ONE && output.form > BUFFER_ONE)
        call->input = block_at(call->output, call->output_blocks, irregular->room_bytes, rank);
    else
        call->input = call->output;
}

/* Copies as much of a block as there is room for, and returns whether that was all. */
static bool copy_block(const struct irregular *irregular, char *target, const char *source, size_t bytes)
{
    view_copy(&irregular->views, target, source, least_of(bytes, irregular->room_bytes));
    return bytes <= irregular->room_bytes;
}

/* Runs the call with blocks of `bytes` between the ranks, if it has a size. A rank's own block is copied here
 * where it differs from those, and the algorithm then sees an in-place call. An output with other blocks is
 * filled from a copy. */
static int run_irregular(const struct irregular *irregular, const struct rule *rule, size_t bytes)
{
    struct communicator *state = irregular->state;
    const enum collective collective = irregular->a->collective;
    const struct collective_traits *traits = &collective_traits[collective];
    const struct call *given = &irregular->call;
    const int rank = state->rank;
    const bool is_even = traits->input != BUFFER_VARYING && traits->output != BUFFER_VARYING;
    const bool has_both =
        arguments_have_input(irregular->a, rank) && arguments_have_output(irregular->a, rank);
    const bool gathers = has_both && traits->input == BUFFER_ONE && traits->output != BUFFER_ONE;
    const bool scatters = has_both && traits->input != BUFFER_ONE && traits->output == BUFFER_ONE;
    const bool receives_others =
        is_even && !scatters && arguments_have_output(irregular->a, rank) && irregular->room_bytes != bytes;
    const size_t blocks = traits->output == BUFFER_EACH ? (size_t)state->ranks : 1;
    struct call call = *given;
    call.bytes = is_even    ? bytes
                 : gathers  ? irregular->room_bytes
                 : scatters ? irregular->sent_bytes
                            : given->bytes;
    if (receives_others && !(call.output = malloc(blocks * bytes + 1)))
        return MPI_ERR_NO_MEM;

    bool fits = true;
    const bool keeps_own = gathers && (irregular->in_place || irregular->sent_bytes != call.bytes ||
                                       (irregular->aliased && !receives_others));
    if (keeps_own)
        fits =
            copy_block(irregular, block_at(given->output, given->output_blocks, irregular->room_bytes, rank),
                       given->input, irregular->sent_bytes);
    if (keeps_own || collective == COLLECTIVE_BCAST)
        call.input = keeps_own ? block_at(call.output, call.output_blocks, call.bytes, rank) : call.output;
    if (scatters)
        call.output = block_at(call.input, call.input_blocks, call.bytes, rank);

    const int status = serve_start(state, collective, rule, &call, bytes);
    if (status == MPI_SUCCESS && scatters)
        fits = copy_block(irregular, given->output, call.output, call.bytes);
    for (int block = 0; status == MPI_SUCCESS && receives_others && (size_t)block < blocks; block++)
        if (!keeps_own || block != rank)
            fits &= copy_block(irregular, block_at(given->output, NULL, irregular->room_bytes, block),
                               block_at(call.output, NULL, bytes, block), bytes);
    if (receives_others)
        free(call.output);
    fits &= collective != COLLECTIVE_ALLTOALLV || irregular->sent_bytes <= irregular->room_bytes;
    return status == MPI_SUCCESS && !fits ? MPI_ERR_TRUNCATE : status;
}

int serve_irregular(struct communicator *state, const struct arguments *arguments, size_t bytes)
{
    struct irregular irregular = {.state = state, .a = arguments};
    const struct rule *rule;
    int status;
    open_buffers(&irregular);
    for (;; bytes = state->team.shm->followed_bytes) {
        rule = find_rule(state, arguments->collective, bytes);
        status = rule->native ? serve_start(state, arguments->collective, rule, &irregular.call, bytes)
                              : run_irregular(&irregular, rule, bytes);
        if (status != TEAM_FOLLOW)
            break;
    }
    views_release(&irregular.views);
    serve_count(state, rule);
    if (status != MPI_SUCCESS)
        return communicator_raise(state, arguments->collective, status);
    return rule->native ? arguments_call_native(arguments) : MPI_SUCCESS;
}
