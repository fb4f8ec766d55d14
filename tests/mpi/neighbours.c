/* Neighbourhood collectives on grids and graphs, against the sends and receives that MPI defines them by.
 *
 * usage: neighbours [CASE...] */
#include "tests/support/job.h"

#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
enum { MOST_BLOCKS = 8, UNTOUCHED = -1, LONG = 70000 };

/* `origins` has the block of each source that arrives, and `room` is the receive count. */
static void exchange(MPI_Comm topology, int count, int room, int degree, const int *sources,
                     const int *origins, bool waits)
{
    int *input = job_allocate((size_t)MOST_BLOCKS * count, sizeof *input),
        *output = job_allocate((size_t)MOST_BLOCKS * room, sizeof *output);
    for (int index = 0; index < MOST_BLOCKS * count; index++)
        input[index] = job_rank(topology) * MOST_BLOCKS * count + index;
    for (int index = 0; index < MOST_BLOCKS * room; index++)
        output[index] = UNTOUCHED;
    MPI_Request request;
    if (waits) {
        MPI_Ineighbor_alltoall(input, count, MPI_INT, output, room, MPI_INT, topology, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    } else {
        MPI_Neighbor_alltoall(input, count, MPI_INT, output, room, MPI_INT, topology);
    }
    for (int index = 0; index < MOST_BLOCKS * room; index++) {
        const int block = index / room;
        const bool arrives = block < degree && sources[block] != MPI_PROC_NULL && index % room < count;
        job_require(output[index] ==
                        (arrives ? (sources[block] * MOST_BLOCKS + origins[block]) * count + index % room
                                 : UNTOUCHED),
                    "rank %d: block %d of %d x %d is wrong", job_rank(topology), block, count, room);
    }
    free(input);
    free(output);
}

static void exchange_all_ways(MPI_Comm topology, int degree, const int *sources, const int *origins)
{
    for (int waits = 0; waits < 2; waits++) {
        exchange(topology, 2, 2, degree, sources, origins, waits);
        exchange(topology, 700, 700, degree, sources, origins, waits);
        exchange(topology, LONG, LONG, degree, sources, origins, waits);
    }
    MPI_Comm_free(&topology);
}

static MPI_Comm make_grid(int periodic, int sources[6])
{
    int sizes[3] = {0, 0, 1};
    MPI_Comm grid;
    MPI_Dims_create(job_size(WORLD), 3, sizes);
    MPI_Cart_create(WORLD, 3, sizes, (int[]){periodic & 1, periodic >> 1 & 1, periodic >> 2}, true, &grid);
    for (int block = 0; block < 6; block += 2)
        MPI_Cart_shift(grid, block / 2, 1, &sources[block], &sources[block + 1]);
    return grid;
}

static const int opposites[] = {1, 0, 3, 2, 5, 4};

/* With rims, and with periodic dimensions of one and two. */
static void grids(void)
{
    for (int periodic = 0, sources[6]; periodic < 8; periodic++) {
        MPI_Comm grid = make_grid(periodic, sources);
        exchange_all_ways(grid, 6, sources, opposites);
    }
}

static void room_to_spare(void)
{
    int sources[6];
    MPI_Comm grid = make_grid(7, sources);
    for (int round = 0; round < 40; round++)
        exchange(grid, round % 4 ? round % 4 - 1 : LONG, LONG, 6, sources, opposites, round % 3 == 0);
    MPI_Comm_free(&grid);
}

/* Rank 0 has no edges. Each of the others sends twice to the next, if there is one. */
static void repeated_edges(void)
{
    const int rank = job_rank(WORLD), in = rank > 1 ? 2 : 0, out = rank && rank + 1 < job_size(WORLD) ? 2 : 0;
    const int sources[] = {rank - 1, rank - 1}, destinations[] = {rank + 1, rank + 1}, weights[] = {1, 1};
    MPI_Comm graph, duplicate;
    MPI_Dist_graph_create_adjacent(WORLD, in, sources, weights, out, destinations, weights, MPI_INFO_NULL,
                                   false, &graph);
    MPI_Comm_dup(graph, &duplicate);
    exchange_all_ways(graph, in, sources, (int[]){0, 1});
    exchange_all_ways(duplicate, in, sources, (int[]){0, 1});
}

static void star(void)
{
    const int rank = job_rank(WORLD), ranks = job_size(WORLD);
    int ends[MOST_BLOCKS + 1], edges[2 * MOST_BLOCKS] = {0}, origins[MOST_BLOCKS] = {rank ? rank - 1 : 0};
    job_require(ranks <= MOST_BLOCKS + 1, "this case takes fewer ranks");
    for (int node = 0; node < ranks; node++) {
        ends[node] = ranks - 1 + node;
        edges[node] = (node + 1) % ranks;
    }
    MPI_Comm graph;
    MPI_Graph_create(WORLD, ranks, ends, edges, false, &graph);
    exchange_all_ways(graph, rank ? 1 : ranks - 1, rank ? (int[]){0} : edges, origins);
}

/* Ranks 0 and 1 are neighbours, and finish many calls before any other rank makes its first. */
static void strangers_are_late(void)
{
    const int rank = job_rank(WORLD), peer = rank ^ 1, degree = rank < 2, weight = 1;
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(WORLD, degree, &peer, &weight, degree, &peer, &weight, MPI_INFO_NULL,
                                   false, &graph);
    if (rank >= 2)
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    for (int round = 0; round < 100; round++)
        exchange(graph, 1 + round * 50, 1 + round * 50, degree, &peer, (int[]){0}, false);
    for (int stranger = 2; rank == 0 && stranger < job_size(WORLD); stranger++)
        MPI_Send(NULL, 0, MPI_BYTE, stranger, 0, WORLD);
    MPI_Comm_free(&graph);
}

int main(int argc, char **argv)
{
    static const struct job_case cases[] = {{"grids", grids},
                                            {"room_to_spare", room_to_spare},
                                            {"repeated_edges", repeated_edges},
                                            {"star", star},
                                            {"strangers_are_late", strangers_are_late}};
    return job_run_cases(argc, argv, cases, LENGTH(cases));
}
