#include "engine/group.h"

#include <stdlib.h>

bool ranks_all_succeeded(MPI_Comm communicator, bool succeeded)
{
    int own = succeeded, all = 0;
    return mpi.Allreduce(&own, &all, 1, mpi.INT, mpi.MIN, communicator) == MPI_SUCCESS && all;
}

bool group_agree(struct group *group, bool succeeded)
{
    return ranks_all_succeeded(group->communicator, succeeded);
}

bool group_allocate(struct group *group, MPI_Comm parent)
{
    *group = (struct group){.communicator = mpi.COMM_NULL, .node = mpi.COMM_NULL};
    mpi.Comm_rank(parent, &group->rank);
    mpi.Comm_size(parent, &group->ranks);
    group->node_of = calloc((size_t)group->ranks, sizeof *group->node_of);
    return group->node_of != NULL;
}

/* A split, unlike a duplicate, runs none of the application's attribute callbacks. Running out of ids must
 * not reach the application's error handler, which by default ends the job. */
static bool make_communicators(struct group *group, MPI_Comm parent)
{
    MPI_Errhandler handler;
    mpi.Comm_get_errhandler(parent, &handler);
    mpi.Comm_set_errhandler(parent, mpi.ERRORS_RETURN);
    if (mpi.Comm_split(parent, 0, group->rank, &group->communicator) != MPI_SUCCESS)
        group->communicator = mpi.COMM_NULL;
    mpi.Comm_set_errhandler(parent, handler);
    mpi.Errhandler_free(&handler);
    if (!ranks_all_succeeded(parent, group->communicator != mpi.COMM_NULL))
        return false;
    mpi.Comm_set_errhandler(group->communicator, mpi.ERRORS_RETURN);
    if (mpi.Comm_split_type(group->communicator, MPI_COMM_TYPE_SHARED, group->rank, mpi.INFO_NULL,
                            &group->node) != MPI_SUCCESS)
        group->node = mpi.COMM_NULL;
    return group_agree(group, group->node != mpi.COMM_NULL);
}

static void find_placement(struct group *group)
{
    int lowest_rank, ranks_here;
    mpi.Comm_size(group->node, &ranks_here);
    mpi.Allreduce(&group->rank, &lowest_rank, 1, mpi.INT, mpi.MIN, group->node);
    mpi.Allreduce(&ranks_here, &group->shape.ppn, 1, mpi.INT, mpi.MAX, group->communicator);
    mpi.Allgather(&lowest_rank, 1, mpi.INT, group->node_of, 1, mpi.INT, group->communicator);
    for (int rank = 0; rank < group->ranks; rank++)
        group->node_of[rank] =
            group->node_of[rank] == rank ? group->shape.nodes++ : group->node_of[group->node_of[rank]];
    group->meets = needs_met_by(group->ranks, group->shape);
}

bool group_connect(struct group *group, MPI_Comm parent)
{
    if (!make_communicators(group, parent))
        return false;
    find_placement(group);
    return true;
}

void group_release(struct group *group)
{
    /* Open MPI 5 deletes MPI_COMM_WORLD's attributes at a point where it no longer frees communicators. */
    int finalized;
    mpi.Finalized(&finalized);
    if (!finalized && group->node != mpi.COMM_NULL)
        mpi.Comm_free(&group->node);
    if (!finalized && group->communicator != mpi.COMM_NULL)
        mpi.Comm_free(&group->communicator);
    free(group->node_of);
}
