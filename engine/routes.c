#include "engine/routes.h"

#include "algos/patterns/node.h"
#include "algos/patterns/tree.h"

enum {
    /* Planning takes about a microsecond for each pair of nodes, and may halve the time that the pair's data
       takes at 100 Gbit/s. */
    REPAYING_BYTES_PER_NODE = 32 * KIB,
    PLANNING_BYTES_PER_PAIR = 32,   /* more than the planner's own, to leave room for the rest */
    UNSIZED_BLOCK_BYTES = 16 * KIB, /* stands for alltoallv's, which ranks do not share */
};

bool routes_are_due(struct routes *routes, struct shape shape, enum collective collective, size_t bytes)
{
    if (routes->planned)
        return false;
    routes->unplanned_bytes += (collective_traits[collective].sized ? bytes : UNSIZED_BLOCK_BYTES) *
                               (size_t)shape.ppn * (size_t)shape.ppn;
    return routes->unplanned_bytes >= (size_t)shape.nodes * REPAYING_BYTES_PER_NODE;
}

static void pass(struct messenger *messenger, bool sends, int peer, int *values, size_t count)
{
    const int status = sends ? messenger_send(messenger, peer, (char *)values, count * sizeof *values, 0)
                             : messenger_receive(messenger, peer, (char *)values, count * sizeof *values, 0);
    if (status != MPI_SUCCESS || messenger_wait(messenger, 1) != MPI_SUCCESS)
        world_stop(messenger->group->world, "the MPI could not pass a route plan between two ranks");
}

/* The tree's subtrees are runs of the line of nodes, so each node's row goes down just one edge at a time. A
 * rank keeps its own row last. */
static void deal_rows(struct messenger *messenger, const struct problem *problem, const struct plan *plan,
                      struct peer_schedule *row)
{
    const struct problem nodes = problem_of_leaders(problem);
    const size_t count = 2 * (size_t)row->step_count;
    struct tree tree;
    tree_knomial(&tree, &nodes, 2);
    const struct subtree *child = tree.children;
    for (int index = tree.own.first + tree.own.size - 1; index >= tree.own.first; index--) {
        if (plan)
            plan_row(plan, tree_line_rank(&nodes, index), row->destinations, row->sources);
        else
            pass(messenger, false, placement_member(problem->placement, tree.parent, 0), row->destinations,
                 count);
        if (index == tree.own.first)
            break;
        child += index < child->first;
        pass(messenger, true, placement_member(problem->placement, child->rank, 0), row->destinations, count);
    }
}

/* From the first of `ranks` positions to the others, by a binomial tree. */
static void share(struct messenger *messenger, const struct placement *placement, int first, int ranks,
                  int *values, size_t count)
{
    const int own = placement_position_of(placement, messenger->group->rank) - first;
    for (int64_t reached = 1; reached < ranks; reached *= 2)
        if (own < 2 * reached && (own ^ reached) < ranks)
            pass(messenger, own < reached, placement_rank_at(placement, first + (int)(own ^ reached)), values,
                 count);
}

bool routes_can_be_planned(int nodes, size_t cap_bytes)
{
    return nodes <= PLAN_MEMBER_LIMIT && (size_t)nodes * (size_t)nodes * PLANNING_BYTES_PER_PAIR <= cap_bytes;
}

/* One rank plans for all, since planning takes quadratic memory. */
void routes_plan(struct routes *routes, struct messenger *messenger, const struct topology *topology)
{
    const struct placement *placement = topology->placement;
    const struct problem problem = {messenger->group->rank, placement->ranks, placement_rank_at(placement, 0),
                                    .placement = placement};
    const struct node_view view = node_view_of(&problem);
    routes->planned = true;
    if (!routes_can_be_planned(placement->nodes, messenger->group->world->options.cap_bytes))
        return;
    struct plan *plan = problem.rank == problem.root ? plan_create(PLAN_ROUTED, &topology->members) : NULL;
    int step_count = plan ? plan_step_count(plan) : 0;
    share(messenger, placement, 0, placement->ranks, &step_count, 1);
    if (step_count) {
        struct peer_schedule *row = routes->peer_schedule = peer_schedule_allocate(step_count);
        if (!row)
            world_stop(messenger->group->world, "a rank is out of memory for its route plan");
        if (view.local_index == 0)
            deal_rows(messenger, &problem, plan, row);
        share(messenger, placement, placement->node_start[view.node], view.size, row->destinations,
              2 * (size_t)step_count);
    }
    plan_free(plan);
}
