/* Makes a communicator by each of MPI's constructors, by both its names, and sums once on it and once while
 * it is being freed. Prints how many of those communicators there were. */
#include "tests/support/job.h"

#include <stdio.h>

static int sums, keyval;

static int add_up(MPI_Comm communicator, int key, void *value, void *state)
{
    (void)key, (void)value, (void)state;
    const int ranks = job_size(communicator), rank = job_rank(communicator);
    int sum = 0;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, communicator);
    job_require(sum == ranks * (ranks - 1) / 2, "the sum over %d ranks is %d", ranks, sum);
    return MPI_SUCCESS;
}

static void use(MPI_Comm communicator)
{
    if (communicator == MPI_COMM_NULL)
        return;
    add_up(communicator, 0, NULL, NULL);
    sums += job_rank(communicator) == 0;
    MPI_Comm_set_attr(communicator, keyval, NULL);
    MPI_Comm_free(&communicator);
}

#define MAKE(name, ...) (profiling ? PMPI_##name(__VA_ARGS__) : MPI_##name(__VA_ARGS__))
#define USE(name, ...) (MAKE(name, __VA_ARGS__, &made), use(made))

static void use_groups(bool profiling)
{
    MPI_Comm world = MPI_COMM_WORLD, made, half, bridge;
    const int rank = job_rank(world);
    MPI_Group all, some;
    MPI_Comm_group(world, &all);
    MPI_Group_incl(all, 3, (int[]){3, 0, 2}, &some);
    USE(Comm_create, world, some);
    if (rank != 1 && rank < 4)
        USE(Comm_create_group, world, some, 5);
    MPI_Group_free(&all);
    MPI_Group_free(&some);
    MAKE(Comm_split, world, rank % 2, rank, &half);
    MPI_Intercomm_create(half, 0, world, !(rank % 2), 9, &bridge);
    USE(Intercomm_merge, bridge, rank % 2);
    MPI_Comm_free(&bridge);
    use(half);
}

static void use_topologies(bool profiling)
{
    MPI_Comm world = MPI_COMM_WORLD, made, grid;
    const int rank = job_rank(world), next = (rank + 1) % job_size(world),
              previous = (rank ? rank : job_size(world)) - 1, one = 1;
    MAKE(Cart_create, world, 2, (int[]){2, 2}, (int[]){0, 1}, 1, &grid);
    if (grid != MPI_COMM_NULL)
        USE(Cart_sub, grid, (int[]){1, 0});
    use(grid);
    USE(Graph_create, world, 2, (int[]){1, 2}, (int[]){1, 0}, 0);
    USE(Dist_graph_create, world, 1, &rank, &one, &next, &one, MPI_INFO_NULL, 0);
    USE(Dist_graph_create_adjacent, world, 1, &previous, &one, 1, &next, &one, MPI_INFO_NULL, 0);
}

static int duplicate_again(MPI_Comm communicator, int key, void *depth, void *value, void *copy, int *keep)
{
    (void)key, (void)value, (void)copy;
    const bool profiling = false;
    MPI_Comm made;
    if (++*(int *)depth == 1)
        USE(Comm_dup_with_info, communicator, MPI_INFO_NULL);
    *keep = 0;
    return MPI_SUCCESS;
}

/* A copy callback makes a communicator, and a request on one rank keeps a freed one alive. */
static void use_callbacks(void)
{
    MPI_Comm made;
    MPI_Request request;
    int key, depth = 0;
    const bool holds = job_rank(MPI_COMM_WORLD) == 0;
    MPI_Comm_create_keyval(duplicate_again, MPI_COMM_NULL_DELETE_FN, &key, &depth);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    PMPI_Comm_dup(MPI_COMM_WORLD, &made);
    MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
    MPI_Comm_free_keyval(&key);
    if (holds)
        MPI_Recv_init(&depth, 1, MPI_INT, 1, 0, made, &request);
    use(made);
    if (holds)
        MPI_Request_free(&request);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm world = MPI_COMM_WORLD, made;
    MPI_Request request;
    job_require(job_size(world) >= 4, "this needs four ranks");
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, add_up, &keyval, NULL);
    for (int profiling = 0; profiling < 2; profiling++) {
        USE(Comm_dup, world);
        USE(Comm_dup_with_info, world, MPI_INFO_NULL);
        USE(Comm_split, world, job_rank(world) == 0 ? MPI_UNDEFINED : 0, -job_rank(world));
        USE(Comm_split_type, world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL);
        MAKE(Comm_idup, world, &made, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        use(made);
        use_groups(profiling);
        use_topologies(profiling);
    }
    use_callbacks();
    PMPI_Allreduce(MPI_IN_PLACE, &sums, 1, MPI_INT, MPI_SUM, world);
    if (job_rank(world) == 0)
        printf("%d\n", sums);
    return MPI_Finalize();
}
