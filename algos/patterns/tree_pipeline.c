/* In round r a rank starts receiving chunk r, and passes on chunk r - (window - 1). Every round counts the
 * same number of messages, empty ones included, so one wait covers exactly the rounds that are due. */
#include "algos/patterns/tree.h"

struct pipeline {
    size_t chunk_bytes, window, rounds, messages_in_flight;
};

static struct pipeline pipeline_of(const struct problem *problem, const struct tree *tree)
{
    const size_t bytes = problem->input.whole.bytes;
    const size_t chunk_bytes = least_of(problem_chunk_bytes(problem), bytes);
    const size_t chunks = piece_count(bytes, chunk_bytes), window = least_of(problem_window(problem), chunks);
    return (struct pipeline){chunk_bytes, window, chunks ? chunks + window - 1 : 0,
                             (window - 1) * ((size_t)tree->child_count + 1)};
}

static struct span if_has_parent(const struct tree *tree, struct span span)
{
    return tree->parent == TREE_NONE ? (struct span){0} : span;
}

void tree_broadcast(struct schedule *schedule, const struct problem *problem, const struct tree *tree)
{
    const struct pipeline pipeline = pipeline_of(problem, tree);
    const struct span data = problem->output.whole;
    for (size_t round = 0; round < pipeline.rounds; round++) {
        const struct span arrived = span_piece(data, pipeline.chunk_bytes, round + 1 - pipeline.window);
        schedule_receive(schedule, tree->parent,
                         if_has_parent(tree, span_piece(data, pipeline.chunk_bytes, round)));
        schedule_wait_leaving(schedule, pipeline.messages_in_flight);
        for (int child = 0; child < tree->child_count; child++)
            schedule_send(schedule, tree->children[child].rank, arrived);
        if (tree->node_leader != TREE_NONE)
            schedule_node_phase(schedule, COLLECTIVE_BCAST, tree->node_leader, arrived, arrived);
    }
    schedule_wait(schedule);
}

struct reducer {
    const struct problem *problem;
    const struct tree *tree;
    struct pipeline pipeline;
    struct span arrivals, partials; /* a slot for each chunk of the window: one a child, and one */
};

static struct span slot(const struct reducer *reducer, struct span slots, size_t row, size_t chunk)
{
    const struct pipeline *pipeline = &reducer->pipeline;
    const size_t bytes = span_piece(reducer->problem->input.whole, pipeline->chunk_bytes, chunk).bytes;
    return span_slice(slots, (row * pipeline->window + chunk % pipeline->window) * pipeline->chunk_bytes,
                      bytes);
}

/* Returns where the subtree's result for the chunk is. */
static struct span reduce_chunk(struct schedule *schedule, const struct reducer *reducer, size_t chunk)
{
    const struct problem *problem = reducer->problem;
    const struct tree *tree = reducer->tree;
    const struct span target = problem->rank == problem->root
                                   ? span_piece(problem->output.whole, reducer->pipeline.chunk_bytes, chunk)
                                   : slot(reducer, reducer->partials, 0, chunk);
    struct span result = span_piece(problem->input.whole, reducer->pipeline.chunk_bytes, chunk);
    if (tree->node_leader != TREE_NONE) {
        schedule_node_phase(schedule, COLLECTIVE_REDUCE, tree->node_leader, target, result);
        result = target;
    }
    for (int child = tree->child_count - 1; child >= 0; child--) {
        schedule_reduce(schedule, target, result, slot(reducer, reducer->arrivals, (size_t)child, chunk));
        result = target;
    }
    if (problem->ranks == 1)
        schedule_copy(schedule, target, result);
    return result;
}

void tree_reduce(struct schedule *schedule, const struct problem *problem, const struct tree *tree)
{
    struct reducer reducer = {.problem = problem, .tree = tree, .pipeline = pipeline_of(problem, tree)};
    const size_t row_bytes = reducer.pipeline.window * reducer.pipeline.chunk_bytes;
    const bool combines = tree->child_count > 0 || tree->node_leader != TREE_NONE;
    reducer.arrivals = schedule_scratch(schedule, (size_t)tree->child_count * row_bytes);
    reducer.partials = schedule_scratch(schedule, combines && tree->parent != TREE_NONE ? row_bytes : 0);

    for (size_t round = 0; round < reducer.pipeline.rounds; round++) {
        for (int child = 0; child < tree->child_count; child++)
            schedule_receive(schedule, tree->children[child].rank,
                             slot(&reducer, reducer.arrivals, (size_t)child, round));
        schedule_wait_leaving(schedule, reducer.pipeline.messages_in_flight);
        const struct span result = reduce_chunk(schedule, &reducer, round + 1 - reducer.pipeline.window);
        schedule_send(schedule, tree->parent, if_has_parent(tree, result));
    }
    schedule_wait(schedule);
}

/* The first chunk takes `depth` rounds and is sent `first_sends` times on the network. The others follow at
 * the pace of a rank with `children`, of which `far_children` are on other nodes. */
static struct cost pipeline_cost(const struct scale *scale, uint64_t depth, uint64_t first_sends,
                                 uint64_t children, uint64_t far_children, bool reduces)
{
    const uint64_t chunk = least_of(scale->chunk, scale->bytes), chunks = piece_count(scale->bytes, chunk);
    return (struct cost){
        .rounds = depth + (chunks - 1) / scale->window,
        .messages = chunks * children,
        .bytes = first_sends * chunk + far_children * (scale->bytes - chunk),
        .local_bytes = reduces ? children * scale->bytes : 0,
        .scratch_bytes = reduces ? (children + 1) * least_of(scale->window, chunks) * chunk : 0,
    };
}

struct cost tree_knomial_cost(const struct scale *scale, bool reduces)
{
    const uint64_t children = cost_fan_out(scale->ranks, scale->radix),
                   far_children = cost_fan_out(scale->nodes, scale->radix);
    struct cost cost = pipeline_cost(scale, cost_rounds(scale->ranks, scale->radix), far_children, children,
                                     far_children, reduces);
    /* Each of the tree's two levels may end in a round that is not full. */
    cost.scratch_bytes += cost.scratch_bytes / (children + 1) * 2 * (scale->radix - 1);
    return cost;
}

static uint64_t balanced_depth(uint64_t count, uint64_t fan_out)
{
    return fan_out == 1 ? count - 1 : cost_rounds(count * (fan_out - 1) + 1, fan_out) - 1;
}

struct cost tree_balanced_cost(const struct scale *scale, uint64_t fan_out, bool reduces)
{
    const uint64_t far_children = least_of(fan_out, scale->nodes - 1);
    return pipeline_cost(scale, balanced_depth(scale->ranks, fan_out),
                         far_children * balanced_depth(scale->nodes, fan_out),
                         least_of(fan_out, scale->ranks - 1), far_children, reduces);
}

struct cost tree_of_nodes_cost(const struct scale *scale, bool reduces)
{
    const struct scale leaders = scale_of_leaders(scale, scale->bytes);
    return cost_then(tree_balanced_cost(&leaders, scale->radix, reduces),
                     (struct cost){.local_bytes = scale->bytes});
}
