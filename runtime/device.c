#include "runtime/device.h"

#include "base/extremes.h"
#include "gpu/awareness.h"
#include "gpu/pointer.h"
#include "gpu/presence.h"
#include "runtime/device_paths.h"
#include "runtime/environment.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum ballot {
    BALLOT_DRIVER = 1 << 0,
    BALLOT_DEVICE = 1 << 1,
    BALLOT_UNSUITABLE = 1 << 2, /* this rank's arguments rule the path out */
    BALLOT_UNAWARE = 1 << 3,
    BALLOT_WORTHWHILE = 1 << 4,
    BALLOT_MISSED = 1 << 5,
};

enum { IDLENESS_PER_SKIP = 16, MOST_IDLENESS = 255 * IDLENESS_PER_SKIP };

static _Atomic uint64_t calls[COLLECTIVE_COUNT][DEVICE_PATH_COUNT];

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

/* Under TUTTI_REPRODUCIBLE the floating-point rule is never native. Otherwise it is wherever the other is. */
static const struct rule *host_rule(const struct communicator *state, enum collective collective,
                                    size_t bytes)
{
    return rules_find(state->rules, collective,
                      collective_traits[collective].reduces ? OPERANDS_ROUNDING : OPERANDS_EXACT, bytes);
}

/* Where the host rule is native too, a rank that stages makes the same MPI call as one that does not. */
static bool needs_vote(const struct device_state *device, enum device_path path, const struct rule *host)
{
    return path == DEVICE_NATIVE ? !device->mpi_is_unaware && !host->native : path != DEVICE_STAGED;
}

static size_t first_voting_size(const struct communicator *state, enum collective collective)
{
    const struct sized_device_rule *rule = state->device->of[collective].rules;
    for (size_t bytes = 0;;) {
        const struct rule *host = host_rule(state, collective, bytes);
        /* An empty call has no vote to skip, and some ranks may be making it with the null type. */
        if (needs_vote(state->device, rule->rule.path, host))
            return most_of(bytes, collective_traits[collective].sized);
        const size_t last_bytes = least_of(rule->up_to_bytes, host->up_to_bytes);
        if (last_bytes == SIZE_MAX)
            return SIZE_MAX;
        rule += rule->up_to_bytes == last_bytes;
        bytes = last_bytes + 1;
    }
}

static void find_voting_sizes(struct communicator *state)
{
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        state->device->of[collective].votes_from_bytes = first_voting_size(state, collective);
}

void device_note_unaware_mpi(struct communicator *state)
{
    state->device->mpi_is_unaware = true;
    find_voting_sizes(state);
}

/* Returns the end of what it wrote. */
static struct sized_device_rule *resolve_rules(const struct table *table, enum collective collective,
                                               struct shape shape, struct sized_device_rule *rule)
{
    for (size_t bytes = 0;; bytes = rule++->up_to_bytes + 1) {
        const struct table_answer answer = table_choose(table, MEMORY_DEVICE, collective, shape, bytes);
        struct error reported_on_loading;
        *rule = (struct sized_device_rule){answer.up_to_bytes, {.path = DEVICE_STAGED}, answer.rule != NULL};
        if (answer.rule && collective != COLLECTIVE_BARRIER)
            device_rule_resolve(collective, &answer.rule->choice, &rule->rule, &reported_on_loading);
        if (environment.reproducible && collective_traits[collective].reduces &&
            rule->rule.path == DEVICE_NATIVE)
            rule->rule.path = DEVICE_STAGED;
        if (answer.up_to_bytes == SIZE_MAX)
            return rule + 1;
    }
}

bool device_prepare(struct communicator *state, const struct table *table)
{
    size_t count = 0;
    bool any = false;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        const struct table_entry *entry =
            table_lookup_shape(table, MEMORY_DEVICE, collective, state->team.group->shape);
        count += entry ? entry->rule_count : 1;
        any |= entry != NULL;
    }
    const bool mpi_is_unaware = state->device && state->device->mpi_is_unaware;
    free(state->device);
    state->device = NULL;
    if (!any)
        return true;
    struct device_state *device = calloc(1, sizeof *device + count * sizeof device->storage[0]);
    if (!device)
        return false;
    struct sized_device_rule *next = device->storage;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        device->of[collective].rules = next;
        next = resolve_rules(table, collective, state->team.group->shape, next);
    }
    device->mpi_is_unaware = mpi_is_unaware;
    state->device = device;
    find_voting_sizes(state);
    return true;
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

static void count(const struct communicator *state, enum collective collective, enum device_path path)
{
    if (state->counting)
        calls[collective][path]++;
}

static bool goes_native(struct communicator *state, const struct arguments *a)
{
    size_t bytes;
    return !state->context ||
           (device_measure(state, a, &bytes) && host_rule(state, a->collective, bytes)->native);
}

static int serve_locally(struct communicator *state, const struct arguments *a, bool holds_buffer,
                         bool must_stage)
{
    if (!holds_buffer)
        return serve_host(state, a);
    const bool passes = !must_stage && gpu_mpi_is_aware() && goes_native(state, a);
    count(state, a->collective, passes ? DEVICE_NATIVE : DEVICE_STAGED);
    return passes ? serve_host(state, a) : device_run_staged(state, a);
}

static bool is_copied_whole(const struct typed_buffer *buffer)
{
    return buffer->type.dense &&
           (buffer->form == BUFFER_NONE || datatype_find_predefined(buffer->side.type) ||
            gpu_is_one_piece(buffer->side.address, buffer->type.layout.bytes));
}

/* Returns false unless the call is valid and its types are dense. */
static bool describe(struct communicator *state, const struct arguments *a, enum device_path path,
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
    if (path == DEVICE_PIPELINED)
        return !(traits->reduces && environment.exact);
    const bool overwrites_input = a->collective != COLLECTIVE_BCAST && traits->input == traits->output &&
                                  input.side.address == output.side.address;
    if (a->collective == COLLECTIVE_BCAST)
        call->input = call->output;
    return !overwrites_input;
}

/* A collective without a shared size has one rule for all its calls, and only long blocks gain from it. */
static bool is_worthwhile(const struct communicator *state, enum collective collective,
                          const struct device_rule *rule, const struct call *call)
{
    if (rule->path != DEVICE_DIRECT || collective_traits[collective].sized)
        return true;
    size_t longest_bytes = call->bytes;
    for (int rank = 0; call->input_blocks && rank < state->ranks; rank++)
        longest_bytes = most_of(longest_bytes, call->input_blocks[rank].bytes);
    return longest_bytes > rule->pipeline.segment_bytes;
}

/* The rule that this call must vote on, if any. */
static const struct device_rule *find_rule(struct communicator *state, const struct arguments *a,
                                           bool holds_buffer, bool *must_stage)
{
    struct device_collective *of = &state->device->of[a->collective];
    const bool skipped = device_skips_vote(state, a);
    size_t bytes;
    if (!arguments_are_plausible(a, state->rank, state->ranks) || !device_measure(state, a, &bytes) ||
        (bytes == 0 && collective_traits[a->collective].sized))
        return NULL;
    const struct sized_device_rule *sized = of->rules;
    while (bytes > sized->up_to_bytes)
        sized++;
    *must_stage = sized->given && sized->rule.path == DEVICE_STAGED;
    if (!needs_vote(state->device, sized->rule.path, host_rule(state, a->collective, bytes)))
        return NULL;
    of->missed |= skipped && holds_buffer;
    return skipped ? NULL : &sized->rule;
}

/* A program that keeps passing host buffers votes ever more rarely, and sooner so if it has no CUDA at all.
 */
static void learn(struct communicator *state, enum collective collective, int votes)
{
    struct device_state *device = state->device;
    struct device_collective *of = &device->of[collective];
    of->missed = false;
    if (votes & (BALLOT_DEVICE | BALLOT_MISSED))
        of->idleness = 0;
    else if (of->idleness < MOST_IDLENESS)
        of->idleness += votes & BALLOT_DRIVER ? 1 : of->idleness + 1;
    of->votes_to_skip = of->idleness / IDLENESS_PER_SKIP;
    if (votes & BALLOT_UNAWARE && !device->mpi_is_unaware)
        device_note_unaware_mpi(state);
}

/* What a failed rank has sent cannot be trusted, so every rank is told. */
static int run_together(struct communicator *state, const struct arguments *a, const struct device_rule *rule,
                        const struct call *call)
{
    count(state, a->collective, rule->path);
    if (rule->path == DEVICE_NATIVE)
        return arguments_call_native(a);
    struct error error = {""};
    int status = rule->path == DEVICE_DIRECT
                     ? device_run_direct(&state->team, a->collective, call, rule->pipeline, &error)
                     : device_run_pipelined(state, a, call, rule->pipeline, &error);
    if (status != MPI_SUCCESS && !error.message[0])
        return status;
    if (!device_vote(state, status != MPI_SUCCESS))
        return MPI_SUCCESS;
    if (status == MPI_SUCCESS)
        error_format(&error, "another rank could not stage its buffer");
    return device_raise(a->communicator, collective_name(a->collective),
                        status == MPI_SUCCESS ? MPI_ERR_OTHER : status, &error);
}

int device_serve(struct communicator *state, const struct arguments *a)
{
    const bool has_driver = gpu_may_be_loaded() && gpu_presence_find();
    const bool holds_buffer = has_driver && device_holds_buffer(state, a);
    bool must_stage = false;
    const struct device_rule *rule = state->device ? find_rule(state, a, holds_buffer, &must_stage) : NULL;
    if (!rule)
        return serve_locally(state, a, holds_buffer, must_stage);
    struct call call;
    const bool suitable =
        rule->path == DEVICE_NATIVE ? gpu_mpi_is_aware() : describe(state, a, rule->path, &call);
    const int votes = device_vote(
        state, (has_driver ? BALLOT_DRIVER : 0) | (holds_buffer ? BALLOT_DEVICE : 0) |
                   (suitable ? 0 : BALLOT_UNSUITABLE) |
                   (suitable && is_worthwhile(state, a->collective, rule, &call) ? BALLOT_WORTHWHILE : 0) |
                   (state->device->of[a->collective].missed ? BALLOT_MISSED : 0) |
                   (gpu_mpi_is_aware() ? 0 : BALLOT_UNAWARE));
    learn(state, a->collective, votes);
    if (!(votes & BALLOT_DEVICE) || !(votes & BALLOT_WORTHWHILE) || votes & BALLOT_UNSUITABLE)
        return serve_locally(state, a, holds_buffer, false);
    return run_together(state, a, rule, &call);
}

__attribute__((destructor)) static void report(void)
{
    if (!environment.statistics || environment.process != getpid())
        return;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        for (enum device_path path = 0; path < DEVICE_PATH_COUNT; path++)
            if (calls[collective][path])
                error_print("%s device:%s %" PRIu64, collective_name(collective), device_path_name(path),
                            calls[collective][path]);
}
