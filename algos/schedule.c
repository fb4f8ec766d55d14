#include "algos/schedule.h"

enum { SCRATCH_ALIGNMENT_BYTES = 64 };

static struct buffer buffer_in_form(enum area area, enum buffer_form form, size_t bytes, int ranks,
                                    const struct block *blocks)
{
    if (form == BUFFER_VARYING)
        return (struct buffer){.whole = {area, 0, SIZE_MAX}, .blocks = blocks};
    const size_t block_count = form == BUFFER_EACH ? (size_t)ranks : form == BUFFER_ONE;
    return buffer_of((struct span){area, 0, block_count * bytes}, bytes);
}

struct problem problem_of_call(const struct method *method, const struct call *call,
                               const struct placement *placement, int rank)
{
    static const struct peer_schedule no_steps;
    const struct collective_traits *traits = &collective_traits[method->algorithm->collective];
    return (struct problem){
        .rank = rank,
        .ranks = placement->ranks,
        .root = call->root,
        .input = buffer_in_form(AREA_INPUT, traits->input, call->bytes, placement->ranks, call->input_blocks),
        .output =
            buffer_in_form(AREA_OUTPUT, traits->output, call->bytes, placement->ranks, call->output_blocks),
        .element_bytes = call->reduction ? call->reduction->element_bytes : 1,
        .parameters = method->parameters,
        .scratch_limit_bytes = method_scratch_limit_bytes(method),
        .placement = placement,
        .peer_schedule = &no_steps,
    };
}

struct problem problem_of_leaders(const struct problem *problem)
{
    struct problem nodes = *problem;
    nodes.rank = placement_node_of(problem->placement, problem->rank);
    nodes.root = placement_node_of(problem->placement, problem->root);
    nodes.ranks = problem->placement->nodes;
    nodes.placement = problem->placement->leaders;
    return nodes;
}

static size_t block_start_bytes(const struct buffer *buffer, int index)
{
    const struct placement *by_node = buffer->by_node;
    const int end = by_node ? by_node->node_start[index] : index;
    if (!buffer->blocks)
        return (size_t)end * buffer->block_bytes;
    size_t bytes = 0;
    for (int earlier = 0; earlier < end; earlier++)
        bytes += buffer->blocks[by_node ? placement_rank_at(by_node, earlier) : earlier].bytes;
    return bytes;
}

struct span buffer_range(const struct buffer *buffer, int first, int count)
{
    const size_t start = block_start_bytes(buffer, first);
    return span_slice(buffer->whole, start, block_start_bytes(buffer, first + count) - start);
}

struct span buffer_block(const struct buffer *buffer, int rank)
{
    if (buffer->blocks && !buffer->by_node)
        return span_slice(buffer->whole, buffer->blocks[rank].offset, buffer->blocks[rank].bytes);
    return buffer_range(buffer, rank, 1);
}

size_t schedule_measure_scratch(generator *generate, const struct problem *problem)
{
    struct schedule dry_run = {0};
    generate(&dry_run, problem);
    return dry_run.peak_scratch_bytes;
}

static void emit(struct schedule *schedule, const struct step *step)
{
    if (schedule->take)
        schedule->take(schedule, step);
}

static void emit_message(struct schedule *schedule, enum step_kind kind, int peer, struct span data)
{
    if (schedule->among_leaders_of)
        peer = placement_member(schedule->among_leaders_of, peer, schedule->leader_index);
    struct step step = {.kind = kind, .peer = peer, .ticket = schedule->tickets++};
    *(kind == STEP_SEND ? &step.source : &step.target) = data;
    emit(schedule, &step);
}

void schedule_send(struct schedule *schedule, int peer, struct span source)
{
    if (source.bytes)
        emit_message(schedule, STEP_SEND, peer, source);
    else
        schedule->tickets++;
}

void schedule_receive(struct schedule *schedule, int peer, struct span target)
{
    if (target.bytes)
        emit_message(schedule, STEP_RECEIVE, peer, target);
    else
        schedule->tickets++;
}

void schedule_signal(struct schedule *schedule, int peer)
{
    emit_message(schedule, STEP_SEND, peer, (struct span){0});
}

void schedule_expect_signal(struct schedule *schedule, int peer)
{
    emit_message(schedule, STEP_RECEIVE, peer, (struct span){0});
}

void schedule_wait_leaving(struct schedule *schedule, size_t latest)
{
    if (schedule->tickets > latest)
        emit(schedule, &(struct step){.kind = STEP_WAIT, .ticket = schedule->tickets - latest});
}

void schedule_wait(struct schedule *schedule)
{
    schedule_wait_leaving(schedule, 0);
}

void schedule_exchange(struct schedule *schedule, int to, struct span source, int from, struct span target)
{
    schedule_receive(schedule, from, target);
    schedule_send(schedule, to, source);
    schedule_wait(schedule);
}

void schedule_copy(struct schedule *schedule, struct span target, struct span source)
{
    if (target.bytes)
        emit(schedule, &(struct step){.kind = STEP_COPY, .target = target, .source = source});
}

void schedule_copy_strided(struct schedule *schedule, const struct strided_copy *copy)
{
    if (!schedule->take || !copy->target.bytes)
        return;
    if (schedule->take_strided && copy->count > 1) {
        schedule->take_strided(schedule, copy);
        return;
    }
    struct span target = copy->target, source = copy->source;
    for (size_t index = 0; index < copy->count; index++) {
        schedule_copy(schedule, target, source);
        target.offset += (size_t)copy->target_stride;
        source.offset += (size_t)copy->source_stride;
    }
}

void schedule_join_copy(struct schedule *schedule, struct strided_copy *pending, struct span target,
                        struct span source)
{
    if (!target.bytes)
        return;
    const ptrdiff_t count = (ptrdiff_t)pending->count, bytes = (ptrdiff_t)pending->target.bytes,
                    target_distance = (ptrdiff_t)(target.offset - pending->target.offset),
                    source_distance = (ptrdiff_t)(source.offset - pending->source.offset);
    if (count == 1 && target_distance == bytes && source_distance == bytes) {
        pending->source.bytes = pending->target.bytes += target.bytes;
    } else if (count == 1 && target.bytes == pending->target.bytes) {
        *pending =
            (struct strided_copy){pending->target, pending->source, 2, target_distance, source_distance};
    } else if (target.bytes == pending->target.bytes && target_distance == count * pending->target_stride &&
               source_distance == count * pending->source_stride) {
        pending->count++;
    } else {
        schedule_copy_strided(schedule, pending);
        *pending = (struct strided_copy){target, source, .count = 1};
    }
}

void schedule_ignore_strided(struct schedule *schedule, const struct strided_copy *copy)
{
    (void)schedule, (void)copy;
}

void schedule_reduce(struct schedule *schedule, struct span target, struct span left, struct span right)
{
    if (target.bytes)
        emit(schedule,
             &(struct step){.kind = STEP_REDUCE, .target = target, .source = left, .second = right});
}

void schedule_node_phase(struct schedule *schedule, enum collective collective, int root, struct span target,
                         struct span source)
{
    const struct step step = {.kind = STEP_NODE,
                              .collective = collective,
                              .peer = root,
                              .target = target,
                              .source = collective == COLLECTIVE_BCAST ? target : source};
    if (step_block_bytes(&step) || collective == COLLECTIVE_BARRIER)
        emit(schedule, &step);
}

struct span schedule_scratch(struct schedule *schedule, size_t bytes)
{
    const struct span span = {AREA_SCRATCH, schedule->scratch_bytes, bytes};
    if (bytes && !schedule->peak_scratch_bytes && schedule->need_scratch)
        schedule->need_scratch(schedule);
    schedule->scratch_bytes += piece_count(bytes, SCRATCH_ALIGNMENT_BYTES) * SCRATCH_ALIGNMENT_BYTES;
    schedule->peak_scratch_bytes = most_of(schedule->peak_scratch_bytes, schedule->scratch_bytes);
    return span;
}

void schedule_phase(struct schedule *schedule, generator *generate, const struct problem *problem)
{
    const size_t scratch_bytes = schedule->scratch_bytes;
    generate(schedule, problem);
    schedule->scratch_bytes = scratch_bytes;
}

void schedule_leader_phase(struct schedule *schedule, generator *generate, const struct problem *problem,
                           int local_index)
{
    const struct problem phase = problem_of_leaders(problem);
    schedule->among_leaders_of = problem->placement;
    schedule->leader_index = local_index;
    schedule_phase(schedule, generate, &phase);
    schedule->among_leaders_of = NULL;
}
