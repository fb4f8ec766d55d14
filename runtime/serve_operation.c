/* Blocking reductions with a user's operation, or on a type with gaps. Algorithms see packed elements. */
#include "algos/shm/combiner.h"
#include "mpi/user_operation.h"
#include "runtime/serve.h"

/* An element that is wider than a line travels as plain data, or else by messages. All evaluate one tree. */
static struct method method_for_element(const struct shm *shm, const struct method *method,
                                        size_t element_bytes)
{
    const enum collective collective = method->algorithm->collective;
    if (element_bytes > combiner_widest_element_bytes(shm))
        return method_of_fixed_tree(collective);
    return method->parameters.value[PARAMETER_CHUNK]
               ? *method
               : choose_any_element(collective, shm->ranks, SIZE_MAX, &(size_t){SIZE_MAX});
}

static size_t packed_bytes(const struct communicator *state, const struct typed_buffer *buffer,
                           const struct call *call)
{
    if (buffer->form == BUFFER_VARYING)
        return call->input_blocks[state->ranks - 1].offset + call->input_blocks[state->ranks - 1].bytes;
    return buffer->form == BUFFER_NONE
               ? 0
               : call->bytes * (buffer->form == BUFFER_EACH ? (size_t)state->ranks : 1);
}

static int run_packed(struct communicator *state, const struct rule *rule, const struct typed_buffer *input,
                      const struct typed_buffer *output, struct call call, size_t bytes)
{
    const size_t input_bytes = packed_bytes(state, input, &call),
                 output_bytes = packed_bytes(state, output, &call);
    const size_t output_start = (input_bytes + SHM_LINE_BYTES - 1) & -(size_t)SHM_LINE_BYTES;
    struct scratch *scratch = &workspace_get()->operands;
    char *packed = scratch_reserve(scratch, output_start + output_bytes);
    if (!packed)
        return MPI_ERR_NO_MEM;
    const enum collective collective = rule->method.algorithm->collective;
    const struct datatype *type = &input->type;
    layout_pack(&(struct typed_array){input->side.address, type->layout, type->extent}, 0, input_bytes,
                packed);
    call.input = packed;
    call.output = output->form == BUFFER_NONE ? NULL : packed + output_start;
    const int status = serve_start(state, collective, rule, &call, bytes);
    const bool has_result = state->rank > 0 || collective_traits[collective].prefix != PREFIX_EXCLUSIVE;
    if (status == MPI_SUCCESS && output_bytes && has_result)
        layout_unpack(&(struct typed_array){output->side.address, type->layout, type->extent}, 0,
                      output_bytes, call.output);
    scratch_settle(scratch, state->context->world->options.cap_bytes);
    return status;
}

int serve_operation(struct communicator *state, const struct arguments *a, const struct rule *rule,
                    size_t bytes)
{
    struct typed_buffer input = {0}, output = {0};
    struct user_operation user;
    if (!call_is_valid(state, a, &input, &output))
        return serve_invalid(state, a);
    const struct reduction *reduction = user_operation_find(&input.type, a->op, environment.exact, &user);
    if (!reduction)
        return serve_native(state, a, rule->native ? rule->fallback : FALLBACK_OPERATION, true);
    struct rule chosen = *rules_find(state->rules, a->collective, reduction->operands, bytes);
    if (reduction->element_bytes > SHM_LINE_PAYLOAD_BYTES && !chosen.native && chosen.method.algorithm->run)
        chosen.method = method_for_element(state->team.shm, &chosen.method, reduction->element_bytes);
    struct call call = call_of(state, a, &input, &output);
    call.reduction = reduction;
    /* Another thread may free the type while the call runs. */
    layout_retain(input.type.layout);
    const int status = !bytes ? MPI_SUCCESS
                       : chosen.native || input.type.dense
                           ? serve_start(state, a->collective, &chosen, &call, bytes)
                           : run_packed(state, &chosen, &input, &output, call, bytes);
    layout_release(input.type.layout);
    if (status != MPI_SUCCESS)
        return communicator_raise(state, a->collective, status);
    serve_count(state, &chosen);
    return chosen.native && bytes ? arguments_pass_on(a) : MPI_SUCCESS;
}
