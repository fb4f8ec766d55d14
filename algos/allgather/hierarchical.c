/* Hierarchical allgather. A leader gathers its node's blocks in shared memory, trades them with the other
 * leaders by Bruck's algorithm, and broadcasts the result to its node.
 * Wins for short blocks with several ranks per node.
 * Costs a node gather, a node broadcast and log_k(N) network rounds, for N nodes.
 * In hierarchical_native the leaders call the MPI's own allgather. */
#include "algos/patterns/node.h"
#include "algos/patterns/phases.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const struct node_view view = node_view_of(problem);
    struct problem phase = *problem;
    if (view.local_index == 0) {
        phase.output = node_line_buffer(schedule, problem, &problem->output);
        phase.input.whole = buffer_block(&phase.output, view.node);
    }
    schedule_node_phase(schedule, COLLECTIVE_GATHER, 0, phase.input.whole, problem->input.whole);
    if (view.local_index == 0) {
        if (!schedule_native_phase(schedule, phase.output.whole, phase.input.whole))
            schedule_leader_phase(schedule, allgather_bruck_generate, &phase, 0);
        node_restore_order(schedule, problem, &problem->output, &phase.output);
    }
    schedule_node_phase(schedule, COLLECTIVE_BCAST, 0, problem->output.whole, problem->output.whole);
}

static struct cost cost(const struct scale *scale)
{
    struct cost cost = node_hierarchy_cost(scale, allgather_bruck_cost, scale->ppn * scale->bytes);
    cost.local_bytes += scale->ranks * scale->bytes;
    cost.scratch_bytes += scale->ranks * scale->bytes;
    return cost;
}

const struct algorithm allgather_hierarchical = {
    .collective = COLLECTIVE_ALLGATHER,
    .name = "hierarchical",
    .parameters = {RADIX(2, 2, 4)},
    .needs = NEEDS_HIERARCHY,
    .race_to_bytes = 16 * KIB,
    .generate = generate,
    .cost = cost,
};

const struct algorithm allgather_hierarchical_native = {
    .collective = COLLECTIVE_ALLGATHER,
    .name = "hierarchical_native",
    .needs = NEEDS_HIERARCHY,
    .traits = TRAIT_NATIVE_PHASE,
    .race_to_bytes = 16 * KIB,
    .generate = generate,
    .cost = cost,
};
