#include "engine/executor.h"

#include "algos/patterns/fixed_tree.h"
#include "algos/patterns/node.h"
#include "algos/patterns/phases.h"
#include "algos/registry.h"
#include "algos/shm/copy.h"
#include "algos/workspace.h"
#include "engine/native_phase.h"

struct run {
    struct schedule schedule;
    struct transport *transport;
    struct messenger *messenger; /* the same, unless the host cannot reach the buffers */
    const struct phases *phases;
    generator *generate;
    const struct problem *problem;
    const struct call *call;
    const struct problem *outer; /* in a node phase, whose ranks are local indexes; else NULL */
    struct scratch *scratch;
    char *areas[AREA_COUNT];
    int status;
};

static int execute(struct run run);

/* Areas that the call does not have are NULL, and may not be offset. */
static char *address_of(const struct run *run, struct span span)
{
    return span.bytes && run->areas[span.area] ? run->areas[span.area] + span.offset : NULL;
}

static void run_in_shared_memory(const struct phases *phases, enum collective collective,
                                 const struct call *call)
{
    const struct method *method =
        &rule_for_size(phases->rules->of_node_phase[collective], call->bytes)->method;
    struct method stand_in;
    if (call->reduction && call->reduction->operands >= OPERANDS_WIDE &&
        !(method->algorithm->traits & TRAIT_ANY_ELEMENT)) {
        stand_in = choose_any_element(collective, phases->channel->ranks, call->bytes, &(size_t){SIZE_MAX});
        method = &stand_in;
    }
    shm_begin(phases->channel, signature_of(collective, call->bytes, call->root, 0));
    method->algorithm->run(phases->channel, call, &method->parameters);
    if (phases->count)
        phases->count(method->algorithm);
}

/* The outer run's messages stay in flight meanwhile, so this has a queue and scratch of its own. */
static int run_by_messages(const struct run *outer, enum collective collective, const struct call *call)
{
    static generator *const generators[COLLECTIVE_COUNT] = {
        [COLLECTIVE_BARRIER] = barrier_dissemination_generate,
        [COLLECTIVE_BCAST] = fixed_tree_bcast,
        [COLLECTIVE_REDUCE] = fixed_tree_reduce,
        [COLLECTIVE_GATHER] = gather_linear_generate,
        [COLLECTIVE_SCATTER] = scatter_linear_generate,
    };
    const struct placement *placement = outer->problem->placement;
    const int node = placement_node_of(placement, outer->problem->rank);
    const struct method method = {registry_native(collective),
                                  .parameters = {{[PARAMETER_RADIX] = 2, [PARAMETER_WINDOW] = 8}}};
    const struct placement ranks_alone = {.ranks = placement_node_size(placement, node), .nodes = 1};
    const struct problem problem =
        problem_of_call(&method, call, &ranks_alone, placement_local_index(placement, outer->problem->rank));
    const struct messenger *theirs = outer->messenger;
    struct messenger messenger;
    struct scratch scratch = {0};
    messenger_open(&messenger, theirs->group, theirs->tag, theirs->signature, theirs->views, NULL);
    const int status = execute((struct run){.messenger = &messenger,
                                            .generate = generators[collective],
                                            .problem = &problem,
                                            .call = call,
                                            .outer = outer->problem,
                                            .scratch = &scratch});
    messenger_close(&messenger);
    scratch_free(&scratch);
    return status;
}

static int take_node_phase(const struct run *run, const struct step *step)
{
    const struct collective_traits *traits = &collective_traits[step->collective];
    const bool is_root = placement_local_index(run->problem->placement, run->problem->rank) == step->peer;
    const bool reads = is_root || !traits->input_at_root_only || step->collective == COLLECTIVE_BCAST;
    const struct call call = {
        .input = reads ? address_of(run, step->source) : NULL,
        .output = is_root || !traits->output_at_root_only ? address_of(run, step->target) : NULL,
        .bytes = step_block_bytes(step),
        .root = step->peer,
        .reduction = traits->reduces ? run->call->reduction : NULL,
        .views = run->call->views,
    };
    if (!run->phases->channel)
        return run_by_messages(run, step->collective, &call);
    run_in_shared_memory(run->phases, step->collective, &call);
    return MPI_SUCCESS;
}

/* For a rank that is alone on its node, every node phase is a copy. */
static int take_local_step(struct run *run, const struct step *step)
{
    const struct placement *placement = run->problem->placement;
    if (step->kind == STEP_NODE &&
        placement_node_size(placement, placement_node_of(placement, run->problem->rank)) > 1)
        return take_node_phase(run, step);
    char *target = address_of(run, step->target);
    const char *source = address_of(run, step->source);
    if (step->kind == STEP_REDUCE)
        reduction_combine(run->call->reduction, target, source, address_of(run, step->second),
                          step->target.bytes);
    else if (target && source)
        view_copy(run->call->views, target, source, least_of(step->target.bytes, step->source.bytes));
    return MPI_SUCCESS;
}

static void take(struct schedule *schedule, const struct step *step)
{
    struct run *run = (struct run *)schedule;
    struct transport *transport = run->transport;
    const int peer = run->outer
                         ? placement_member(run->outer->placement, node_view_of(run->outer).node, step->peer)
                         : step->peer;
    if (run->status != MPI_SUCCESS)
        return;
    if (step->kind == STEP_SEND)
        run->status =
            transport->send(transport, peer, address_of(run, step->source), step->source.bytes, step->ticket);
    else if (step->kind == STEP_RECEIVE)
        run->status = transport->receive(transport, peer, address_of(run, step->target), step->target.bytes,
                                         step->ticket);
    else if (step->kind == STEP_WAIT)
        run->status = transport->wait(transport, step->ticket);
    else if (!transport->copy)
        run->status = take_local_step(run, step);
    else if (step->kind == STEP_COPY)
        run->status = transport->copy(transport, address_of(run, step->target), address_of(run, step->source),
                                      least_of(step->target.bytes, step->source.bytes));
    else
        run->status = MPI_ERR_INTERN;
    if (run->status != MPI_SUCCESS)
        schedule->scratch = NULL;
}

static void take_strided(struct schedule *schedule, const struct strided_copy *copy)
{
    const struct run *run = (struct run *)schedule;
    uintptr_t target = (uintptr_t)address_of(run, copy->target),
              source = (uintptr_t)address_of(run, copy->source);
    if (run->status != MPI_SUCCESS || !target || !source)
        return;
    const bool is_plain = !view_is_virtual((char *)target) && !view_is_virtual((char *)source);
    for (size_t index = 0; index < copy->count; index++) {
        if (is_plain)
            copy_bytes((char *)target, (char *)source, copy->target.bytes);
        else
            view_copy(run->call->views, (char *)target, (char *)source, copy->target.bytes);
        target += (uintptr_t)copy->target_stride;
        source += (uintptr_t)copy->source_stride;
    }
}

static bool take_native(struct schedule *schedule, struct span target, struct span source)
{
    struct run *run = (struct run *)schedule;
    if (run->status != MPI_SUCCESS)
        return false;
    const enum collective collective = signature_collective(run->messenger->signature);
    run->status = native_phase_run(run->messenger->group->world, collective, run->call,
                                   address_of(run, target), address_of(run, source));
    if (run->phases->count)
        run->phases->count(registry_native(collective));
    return true;
}

/* Scratch cannot move once messages use it, so its first use measures the whole run. */
static void need_scratch(struct schedule *schedule)
{
    struct run *run = (struct run *)schedule;
    run->areas[AREA_SCRATCH] =
        !run->scratch ? NULL
                      : scratch_reserve(run->scratch, schedule_measure_scratch(run->generate, run->problem));
    if (!run->areas[AREA_SCRATCH] && run->status == MPI_SUCCESS)
        run->status = MPI_ERR_NO_MEM;
    schedule->scratch = run->status == MPI_SUCCESS ? run->areas[AREA_SCRATCH] : NULL;
}

static int execute(struct run run)
{
    run.schedule =
        (struct schedule){take, run.messenger ? take_strided : NULL, need_scratch,
                          .take_native = run.phases && run.phases->may_go_native ? take_native : NULL};
    if (run.messenger)
        run.transport = &run.messenger->transport;
    run.areas[AREA_INPUT] = (char *)run.call->input;
    run.areas[AREA_OUTPUT] = run.call->output;
    run.generate(&run.schedule, run.problem);
    return run.status == MPI_SUCCESS && run.schedule.truncated ? MPI_ERR_TRUNCATE : run.status;
}

int executor_run(struct messenger *messenger, const struct phases *phases, generator *generate,
                 const struct problem *problem, const struct call *call)
{
    struct scratch *scratch = &workspace_get()->steps;
    const int status = execute((struct run){.messenger = messenger,
                                            .phases = phases,
                                            .generate = generate,
                                            .problem = problem,
                                            .call = call,
                                            .scratch = scratch});
    scratch_settle(scratch, messenger->group->world->options.cap_bytes);
    return status == MPI_SUCCESS && messenger->truncated ? MPI_ERR_TRUNCATE : status;
}

int executor_run_on(struct transport *transport, generator *generate, const struct problem *problem,
                    const struct call *call)
{
    return execute(
        (struct run){.transport = transport, .generate = generate, .problem = problem, .call = call});
}
