/* Serves one call on host buffers: finds the rule, and runs the algorithm or the MPI's own collective.
 *
 * A call goes native only for a reason that every rank shares, or because its arguments are invalid. What is
 * here is inlined into each collective's entry point; rarer cases are in serve.c. */
#pragma once

#include "algos/registry.h"
#include "runtime/call.h"
#include "runtime/statistics.h"

/* For a communicator that has started, or a stand-in. */
int serve_host(struct communicator *state, const struct arguments *arguments);

/* For a valid call that reduces nothing, and has buffers with gaps, counts that disagree, or one buffer on
 * both sides. `bytes` is its size as far as this rank knows. */
int serve_irregular(struct communicator *state, const struct arguments *arguments, size_t bytes);

/* For a reduction without a kernel, or on a type with gaps. `rule` is the one
 * for floating-point operands of its size. */
int serve_operation(struct communicator *state, const struct arguments *arguments, const struct rule *rule,
                    size_t bytes);

/* For a collective whose ranks must agree on a size class. */
int serve_by_size_class(struct communicator *state, const struct arguments *arguments, bool observed);

/* For a call that the standard forbids. Unless the MPI would accept it, the MPI gets it, to raise its own
 * error. */
int serve_invalid(struct communicator *state, const struct arguments *arguments);

/* For any status of team_run but success. */
int serve_setback(struct communicator *state, const struct arguments *arguments, int status);

ALWAYS_INLINE int serve_native(const struct communicator *state, const struct arguments *a,
                               enum fallback fallback, bool observed)
{
    if (observed && state->counting)
        statistics_count(registry_native(a->collective), fallback);
    return arguments_call_native(a);
}

static inline void serve_count(const struct communicator *state, const struct rule *rule)
{
    const struct algorithm *algorithm = rule->method.algorithm;
    if (state->counting)
        statistics_count(algorithm, algorithm->needs & NEED_SINGLE_COPY && state->team.shm->single_copy_lost
                                        ? FALLBACK_NO_SINGLE_COPY
                                        : rule->fallback);
}

/* Returns as team_run does. A native rule has then only been announced. */
ALWAYS_INLINE int serve_start(struct communicator *state, enum collective collective, const struct rule *rule,
                              const struct call *call, size_t bytes)
{
    const struct signature signature = call_signature(state, collective, call, bytes);
    if (rule->native)
        return rule->unannounced ? MPI_SUCCESS : team_announce(&state->team, signature);
    return team_run(&state->team, &rule->method, call, signature);
}

/* The out-of-line functions get copies, so that the quick path can keep the arguments in registers. */
#define SERVE_COPY(a) (&(struct { struct arguments copy; }){*(a)}.copy)

ALWAYS_INLINE int serve_run(struct communicator *state, const struct arguments *a, const struct rule *rule,
                            const struct call *call, size_t bytes, bool observed)
{
    const int status = serve_start(state, a->collective, rule, call, bytes);
    if (__builtin_expect(status != MPI_SUCCESS, 0))
        return serve_setback(state, SERVE_COPY(a), status);
    if (observed)
        serve_count(state, rule);
    return rule->native ? arguments_call_native(a) : MPI_SUCCESS;
}

ALWAYS_INLINE int serve_any(struct communicator *state, const struct arguments *a, const struct rule *rule,
                            const struct reduction *reduction, size_t bytes, bool observed)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    const int rank = state->rank;
    struct typed_buffer input, output;
    if (!call_is_valid(state, a, &input, &output))
        return serve_invalid(state, SERVE_COPY(a));
    /* MPI libraries send nothing for an empty call, and some programs make it on some ranks only. */
    if (traits->sized && !bytes) {
        if (observed)
            serve_count(state, rule);
        return MPI_SUCCESS;
    }
    const bool has_both = input.form != BUFFER_NONE && output.form != BUFFER_NONE;
    const bool is_aliased = has_both && input.form != output.form && a->send.address == a->receive.address;
    if (!traits->reduces &&
        __builtin_expect(!input.type.dense || !output.type.dense || is_aliased ||
                             (has_both && typed_buffer_own_bytes(&input, a->large, rank) !=
                                              typed_buffer_own_bytes(&output, a->large, rank)),
                         0))
        return serve_irregular(state, SERVE_COPY(a), bytes);
    struct call call = call_of(state, a, &input, &output);
    call.reduction = reduction;
    if (a->collective == COLLECTIVE_BCAST)
        call.input = call.output;
    return serve_run(state, a, rule, &call, bytes, observed);
}

/* A short cut past serve_any's checks, for the commonest call: equal blocks of one dense type, in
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
    const struct rules *rules = state->rules;
    const struct rule *rule = rules->of[OPERANDS_EXACT][a->collective];
    if (rules->all_native[a->collective] && (!observed || rule->up_to_bytes == SIZE_MAX))
        return serve_native(state, a, rule->fallback, observed);
    if (traits->has_size_classes && rules->by_size_class & collective_bit(a->collective))
        return serve_by_size_class(state, SERVE_COPY(a), observed);
    if (!traits->sized)
        return rule->native ? serve_native(state, a, rule->fallback, observed)
                            : serve_any(state, a, rule, NULL, 0, observed);
    size_t bytes = 0;
    const struct datatype *type = call_measure(state, a, &bytes);
    if (!type)
        return serve_native(state, a, FALLBACK_INVALID, observed);
    /* Where floating-point operands go native, all do. */
    rule = rules_find(rules, a->collective, traits->reduces ? OPERANDS_ROUNDING : OPERANDS_EXACT, bytes);
    if (rule->unannounced)
        return serve_native(state, a, rule->fallback, observed);
    const struct reduction *reduction = traits->reduces ? datatype_reduction(type, a->op) : NULL;
    if (traits->reduces && (!reduction || !type->dense))
        return serve_operation(state, SERVE_COPY(a), rule, bytes);
    if (traits->reduces && reduction->operands != OPERANDS_ROUNDING)
        rule = rules_find(rules, a->collective, reduction->operands, bytes);
    struct call call = {
        .bytes = bytes, .root = collective_is_rooted(a->collective) ? a->root : 0, .reduction = reduction};
    if (__builtin_expect(serve_is_simple(state, a, type, &call), 1))
        return serve_run(state, a, rule, &call, bytes, observed);
    return serve_any(state, a, rule, reduction, bytes, observed);
}
