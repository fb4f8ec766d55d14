/* Hierarchical allreduce. Each leader reduces one part of the node's vectors in shared memory, completes
 * it with the other nodes by recursive doubling, and hands it back.
 * Wins for short vectors with several ranks per node.
 * Costs a node reduce, a node broadcast and log2(N) network rounds, for N nodes.
 * hierarchical_native has one leader, which calls the MPI's own allreduce. It wins where switches reduce. */
#include "algos/patterns/node.h"
#include "algos/patterns/phases.h"

static void among_leaders(struct schedule *schedule, const struct problem *problem)
{
    struct problem part = *problem;
    part.output.whole = node_part(schedule, problem, problem->output.whole);
    part.input.whole = node_collect(schedule, problem, part.output.whole, problem->input.whole);
    if (!part.output.whole.bytes || !schedule_native_phase(schedule, part.output.whole, part.input.whole))
        schedule_phase(schedule, allreduce_recursive_doubling_generate, &part);
    node_spread(schedule, problem, problem->output.whole);
}

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const struct problem limited = node_limit_leaders(problem);
    schedule_leader_phase(schedule, among_leaders, &limited, node_view_of(problem).local_index);
}

static struct cost cost(const struct scale *scale)
{
    return node_hierarchy_cost(scale, allreduce_recursive_doubling_cost, scale->bytes);
}

const struct algorithm allreduce_hierarchical = {
    .collective = COLLECTIVE_ALLREDUCE,
    .name = "hierarchical",
    .parameters = {LEADERS(1, 1, 4)},
    .needs = NEEDS_HIERARCHY,
    .traits = TRAIT_IN_PLACE,
    .race_to_bytes = 256 * KIB,
    .generate = generate,
    .cost = cost,
};

static void generate_with_one_leader(struct schedule *schedule, const struct problem *problem)
{
    struct problem single = *problem;
    single.parameters.value[PARAMETER_LEADERS] = 1;
    generate(schedule, &single);
}

const struct algorithm allreduce_hierarchical_native = {
    .collective = COLLECTIVE_ALLREDUCE,
    .name = "hierarchical_native",
    .needs = NEEDS_HIERARCHY,
    .traits = TRAIT_IN_PLACE | TRAIT_NATIVE_PHASE,
    .race_to_bytes = 256 * KIB,
    .generate = generate_with_one_leader,
    .cost = cost,
};
