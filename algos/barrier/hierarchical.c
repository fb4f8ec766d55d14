/* Hierarchical barrier. A node's ranks meet in shared memory before and after their leader takes part in a
 * dissemination barrier.
 * Wins with several ranks per node.
 * Costs two node barriers and log_k(N) network rounds, for N nodes.
 * In hierarchical_native the leaders call the MPI's own barrier. It wins where switches take part in that. */
#include "algos/patterns/node.h"
#include "algos/patterns/phases.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const struct span nothing = {0};
    schedule_node_phase(schedule, COLLECTIVE_BARRIER, 0, nothing, nothing);
    if (node_view_of(problem).local_index == 0 && !schedule_native_phase(schedule, nothing, nothing))
        schedule_leader_phase(schedule, barrier_dissemination_generate, problem, 0);
    schedule_node_phase(schedule, COLLECTIVE_BARRIER, 0, nothing, nothing);
}

static struct cost cost(const struct scale *scale)
{
    const struct scale leaders = scale_of_leaders(scale, 0);
    return barrier_dissemination_cost(&leaders);
}

const struct algorithm barrier_hierarchical = {
    .collective = COLLECTIVE_BARRIER,
    .name = "hierarchical",
    .parameters = {RADIX(2, 2, 4, 8)},
    .needs = NEEDS_HIERARCHY,
    .generate = generate,
    .cost = cost,
};

static void generate_with_radix_two(struct schedule *schedule, const struct problem *problem)
{
    struct problem binary = *problem;
    binary.parameters.value[PARAMETER_RADIX] = 2;
    generate(schedule, &binary);
}

const struct algorithm barrier_hierarchical_native = {
    .collective = COLLECTIVE_BARRIER,
    .name = "hierarchical_native",
    .needs = NEEDS_HIERARCHY,
    .traits = TRAIT_NATIVE_PHASE,
    .generate = generate_with_radix_two,
    .cost = cost,
};
