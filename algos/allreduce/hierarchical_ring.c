/* Hierarchical ring allreduce. The nodes form a ring for each leader. A node reduces a chunk in shared
 * memory just before the ring needs it, and shares it as it comes round again, while other chunks are in
 * flight.
 * Wins for long vectors with several ranks per node; several leaders help where one core cannot fill the
 * link.
 * Costs 2 (N - 1) rounds for N nodes, in which each node sends the vector twice in all. */
#include "algos/patterns/node.h"
#include "algos/patterns/ring.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const struct problem limited = node_limit_leaders(problem);
    schedule_leader_phase(schedule, ring_allreduce, &limited, node_view_of(problem).local_index);
}

static struct cost cost(const struct scale *scale)
{
    return node_hierarchy_cost(scale, ring_allreduce_cost, scale->bytes);
}

const struct algorithm allreduce_hierarchical_ring = {
    .collective = COLLECTIVE_ALLREDUCE,
    .name = "hierarchical_ring",
    .parameters = {LEADERS(1, 1, 4), PIPELINE},
    .needs = NEEDS_HIERARCHY,
    .traits = TRAIT_IN_PLACE,
    .race_from_bytes = 16 * KIB,
    .generate = generate,
    .cost = cost,
};
