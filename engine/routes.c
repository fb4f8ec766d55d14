#include "engine/routes.h"

enum {
    /* Planning takes about a microsecond for each pair of nodes, and may halve the time that the pair's data
       takes at 100 Gbit/s. */
    REPAYING_BYTES_PER_NODE = 32 * KIB,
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

/* Rank 0 sends to `peer`, and any other rank receives from rank 0. */
static void pass(struct messenger *messenger, int peer, int *values, size_t count)
{
    const int status = messenger->group->rank == 0
                           ? messenger_send(messenger, peer, (char *)values, count * sizeof *values, 0)
                           : messenger_receive(messenger, 0, (char *)values, count * sizeof *values, 0);
    if (status != MPI_SUCCESS || messenger_wait(messenger, 1) != MPI_SUCCESS)
        world_stop(messenger->group->world, "the MPI could not pass a route plan between two ranks");
}

/* One rank plans for all, since planning takes quadratic memory. It keeps its own row last. */
static struct peer_schedule *deal(struct messenger *messenger, const struct topology *topology)
{
    struct plan *plan = plan_create(PLAN_ROUTED, &topology->members);
    struct peer_schedule *row = plan ? peer_schedule_allocate(plan_step_count(plan)) : NULL;
    int step_count = row ? row->step_count : 0;
    for (int rank = messenger->group->ranks - 1; rank >= 0; rank--) {
        if (row)
            plan_row(plan, topology->placement->node_of[rank], row->destinations, row->sources);
        if (rank > 0)
            pass(messenger, rank, &step_count, 1);
        if (rank > 0 && row && step_count)
            pass(messenger, rank, row->destinations, 2 * (size_t)step_count);
    }
    plan_free(plan);
    return row;
}

void routes_plan(struct routes *routes, struct messenger *messenger, const struct topology *topology)
{
    routes->planned = true;
    if (messenger->group->rank == 0) {
        routes->peer_schedule = deal(messenger, topology);
        return;
    }
    int step_count = 0;
    pass(messenger, 0, &step_count, 1);
    if (!step_count)
        return;
    if (!(routes->peer_schedule = peer_schedule_allocate(step_count)))
        world_stop(messenger->group->world, "a rank is out of memory for its route plan");
    pass(messenger, 0, routes->peer_schedule->destinations, 2 * (size_t)step_count);
}
