#include "runtime/device.h"

#include "base/extremes.h"
#include "gpu/awareness.h"
#include "gpu/pointer.h"
#include "runtime/device_paths.h"
#include "runtime/request.h"
#include "runtime/serve_sides.h"
#include "runtime/staging.h"

#include <stdlib.h>

enum ballot {
    BALLOT_MANAGED = 1 << 0,
    BALLOT_DEVICE = 1 << 1,
    BALLOT_UNSUITABLE = 1 << 2, /* this rank's arguments rule the path out */
    BALLOT_WORTHWHILE = 1 << 3,
    BALLOT_MISSED = 1 << 4,
};

/* After so many votes that find no GPU buffer, each further one doubles the pause. A call without a shared
 * size may be long, so that missing its path costs more. */
enum { IDLE_VOTES_BEFORE_SKIPPING = 8, MOST_DOUBLINGS = 8, MOST_UNSIZED_DOUBLINGS = 4 };

int device_raise(MPI_Comm communicator, const char *function, int status, const struct error *error)
{
    char host[MPI_MAX_PROCESSOR_NAME];
    int rank, length;
    mpi.Comm_rank(communicator, &rank);
    mpi.Get_processor_name(host, &length);
    error_print("rank %d on %s: %s: %s", rank, host, function, error->message);
    mpi.Comm_call_errhandler(communicator, status);
    return status;
}

bool device_prepare(struct communicator *state)
{
    if (state->rules->any_votes && !state->votes)
        state->votes = calloc(COLLECTIVE_BLOCKING_COUNT, sizeof *state->votes);
    state->plain_on_host = !state->counting && !state->profiling;
    state->plain = state->plain_on_host && !state->rules->any_votes && !state->context->has_gpu;
    return state->votes || !state->rules->any_votes;
}

int device_vote(struct communicator *state, int bits)
{
    int all = 0;
    const struct arguments vote = {COLLECTIVE_ALLREDUCE, .send = {&bits, 1, mpi.INT},
                                   .receive = {&all, 1, mpi.INT}, .op = mpi.BOR,
                                   .communicator = state->team.communicator};
    serve(state, &vote, false);
    return all;
}

static void count(const struct communicator *state, const struct arguments *a, const char *path)
{
    if (state->counting)
        statistics_count_device(arguments_ruling(a), path);
}

static int serve_on_host(struct communicator *state, const struct arguments *a)
{
    return serve_sides_takes(a) ? serve_sides(state, a) : serve_host(state, a);
}

static int run_staged(struct communicator *state, const struct arguments *a, enum gpu_memory memory)
{
    struct arguments host = *a;
    struct staging *staging = staging_open(state, &host);
    if (memory == GPU_MEMORY_DEVICE)
        count(state, a, "staged");
    staging_load(staging); /* also for a persistent call: MPICH 4.0 copies a gather's own block at once */
    const int status = serve_on_host(state, &host);
    if (status == MPI_SUCCESS && a->form != FORM_BLOCKING) {
        request_add_staging(a->request, a->form == FORM_PERSISTENT, staging);
        return status;
    }
    if (status == MPI_SUCCESS)
        staging_store(staging);
    staging_close(staging);
    return status;
}

/* Whether this rank's call on the host path would go to the MPI, whatever the other ranks' buffers are. */
static bool goes_native(const struct communicator *state, const struct arguments *a)
{
    return state->rules->all_native[arguments_ruling(a)] ||
           (serve_sides_takes(a) && serve_leaves_gpu_buffers(state, a));
}

/* `rule` may be NULL. */
static int serve_locally(struct communicator *state, const struct arguments *a, enum gpu_memory memory,
                         const struct rule *rule)
{
    if (memory == GPU_MEMORY_HOST)
        return serve_on_host(state, a);
    const bool must_stage = rule && !rule->native && !rule->votes;
    if (must_stage || !gpu_mpi_is_aware() || !goes_native(state, a))
        return run_staged(state, a, memory);
    count(state, a, "native");
    return serve_on_host(state, a);
}

static bool is_copied_whole(const struct typed_buffer *buffer)
{
    return buffer->type.dense &&
           (buffer->form == BUFFER_NONE || datatype_find_predefined(buffer->side.type) ||
            gpu_is_one_piece(buffer->side.address, buffer->type.layout.bytes));
}

/* Returns false unless the call is valid and its types are dense. */
static bool describe(struct communicator *state, const struct arguments *a, const struct algorithm *algorithm,
                     struct call *call)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    const int rank = state->rank, ranks = state->ranks;
    struct typed_buffer input, output;
    if (!call_resolve_buffers(state, a, &input, &output) || !is_copied_whole(&input) ||
        !is_copied_whole(&output) || call_lacks_address(&input, a->large, ranks) ||
        call_lacks_address(&output, a->large, ranks))
        return false;
    const size_t input_bytes = typed_buffer_own_bytes(&input, a->large, rank);
    const size_t output_bytes = typed_buffer_own_bytes(&output, a->large, rank);
    if (input.form != BUFFER_NONE && output.form != BUFFER_NONE && input_bytes != output_bytes)
        return false;
    *call = call_of(state, a, &input, &output);
    /* The MPI's rounding depends on the vector's length. */
    if (!algorithm->generate)
        return !(traits->reduces && environment.exact);
    const bool overwrites_input = a->collective != COLLECTIVE_BCAST && traits->input == traits->output &&
                                  input.side.address == output.side.address;
    if (a->collective == COLLECTIVE_BCAST)
        call->input = call->output;
    return !overwrites_input;
}

/* A collective without a shared size has one rule for all its calls, and only long blocks gain from it. */
static bool is_worthwhile(const struct communicator *state, const struct method *method,
                          const struct call *call)
{
    if (collective_traits[method->algorithm->collective].sized)
        return true;
    size_t longest_bytes = call->bytes;
    for (int rank = 0; call->input_blocks && rank < state->ranks; rank++)
        longest_bytes = most_of(longest_bytes, call->input_blocks[rank].bytes);
    return longest_bytes > pipeline_of(&method->parameters).segment_bytes;
}

static void learn(struct device_votes *votes, int ballots, bool is_sized)
{
    votes->missed = false;
    if (ballots & (BALLOT_DEVICE | BALLOT_MANAGED | BALLOT_MISSED))
        votes->idle = 0;
    else if (votes->idle < IDLE_VOTES_BEFORE_SKIPPING + (is_sized ? MOST_DOUBLINGS : MOST_UNSIZED_DOUBLINGS))
        votes->idle++;
    votes->to_skip =
        votes->idle > IDLE_VOTES_BEFORE_SKIPPING ? (1U << (votes->idle - IDLE_VOTES_BEFORE_SKIPPING)) - 1 : 0;
}

/* What a failed rank has sent cannot be trusted, so every rank is told. */
static int run_together(struct communicator *state, const struct arguments *a, const struct method *method,
                        const struct call *call)
{
    struct error error = {""};
    const int status = method->algorithm->generate
                           ? device_run_direct(&state->team, method, call, &error)
                           : device_run_pipelined(state, a, call, pipeline_of(&method->parameters), &error);
    if (status != MPI_SUCCESS && !error.message[0])
        return status;
    if (!device_vote(state, status != MPI_SUCCESS))
        return MPI_SUCCESS;
    if (status == MPI_SUCCESS)
        error_format(&error, "another rank could not stage its buffer");
    return device_raise(a->communicator, collective_name(a->collective),
                        status == MPI_SUCCESS ? MPI_ERR_OTHER : status, &error);
}

static int vote_and_serve(struct communicator *state, const struct arguments *a, const struct rule *rule,
                          enum gpu_memory memory, size_t bytes)
{
    struct device_votes *votes = &state->votes[a->collective];
    struct call call;
    const bool is_suitable = rule->native || describe(state, a, rule->method.algorithm, &call);
    const bool is_short = bytes <= DEVICE_ALWAYS_VOTES_ABOVE_BYTES;
    const int ballots = device_vote(state, (memory == GPU_MEMORY_DEVICE    ? BALLOT_DEVICE
                                            : memory == GPU_MEMORY_MANAGED ? BALLOT_MANAGED
                                                                           : 0) |
                                               (!is_suitable ? BALLOT_UNSUITABLE
                                                : rule->native || is_worthwhile(state, &rule->method, &call)
                                                    ? BALLOT_WORTHWHILE
                                                    : 0) |
                                               (votes->missed ? BALLOT_MISSED : 0));
    if (is_short)
        learn(votes, ballots, collective_traits[a->collective].sized);
    const bool has_device = ballots & BALLOT_DEVICE, has_any = ballots & (BALLOT_DEVICE | BALLOT_MANAGED);
    const bool takes_path =
        !rule->native && has_device && ballots & BALLOT_WORTHWHILE && !(ballots & BALLOT_UNSUITABLE);
    if (takes_path) {
        count(state, a, rule->method.algorithm->name);
        return run_together(state, a, &rule->method, &call);
    }
    /* The call is not one that the rule was measured on, so it gets the default. */
    if (!has_any || !serve_leaves_gpu_buffers(state, a))
        return serve_locally(state, a, memory, NULL);
    count(state, a, "native");
    return arguments_pass_on(a);
}

int device_serve(struct communicator *state, const struct arguments *a)
{
    const enum gpu_memory memory = gpu_module ? staging_survey(state, a) : GPU_MEMORY_HOST;
    const struct rule *list = a->form == FORM_BLOCKING ? state->rules->of_device[a->collective] : NULL;
    size_t bytes;
    if (!list || !device_measure(state, a, &bytes))
        return serve_locally(state, a, memory, NULL);
    const struct rule *rule = rule_for_size(list, bytes);
    if (state->votes && device_skips_vote(state, a, bytes)) {
        state->votes[a->collective].missed |= rule->votes && memory != GPU_MEMORY_HOST;
        return serve_locally(state, a, memory, rule);
    }
    return state->votes && rule->votes && arguments_are_plausible(a, state->rank, state->ranks)
               ? vote_and_serve(state, a, rule, memory, bytes)
               : serve_locally(state, a, memory, rule);
}
