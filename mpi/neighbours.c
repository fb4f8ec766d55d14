#include "mpi/neighbours.h"

#include <stdlib.h>
#include <string.h>

static struct degrees count_neighbours(MPI_Comm communicator, int kind, int rank)
{
    int in = 0, out = 0, weighted;
    if (kind == MPI_DIST_GRAPH)
        mpi.Dist_graph_neighbors_count(communicator, &in, &out, &weighted);
    else if (kind == MPI_GRAPH)
        mpi.Graph_neighbors_count(communicator, rank, &in);
    else
        mpi.Cartdim_get(communicator, &in);
    in *= kind == MPI_CART ? 2 : 1;
    return (struct degrees){in, kind == MPI_DIST_GRAPH ? out : in};
}

bool neighbours_count(MPI_Comm communicator, struct degrees *degrees)
{
    int kind = MPI_UNDEFINED, rank;
    mpi.Topo_test(communicator, &kind);
    mpi.Comm_rank(communicator, &rank);
    if (kind != MPI_UNDEFINED)
        *degrees = count_neighbours(communicator, kind, rank);
    return kind != MPI_UNDEFINED;
}

/* Writes the sources and then the destinations. `peers` has room for as many weights after them. */
static void list_neighbours(MPI_Comm communicator, int kind, int rank, struct degrees degrees, int *peers)
{
    int *destinations = peers + degrees.in, *weights = destinations + degrees.out;
    if (kind == MPI_DIST_GRAPH) {
        mpi.Dist_graph_neighbors(communicator, degrees.in, peers, weights, degrees.out, destinations,
                                 weights + degrees.in);
        return;
    }
    if (kind == MPI_GRAPH)
        mpi.Graph_neighbors(communicator, rank, degrees.in, peers);
    for (int index = 0; kind == MPI_CART && index < degrees.in; index += 2)
        mpi.Cart_shift(communicator, index / 2, 1, &peers[index], &peers[index + 1]);
    memcpy(destinations, peers, (size_t)degrees.in * sizeof *peers);
}

/* With `swapped`, each pair of blocks is taken in reverse. `seen` has a zero for each rank, also afterwards.
 */
static struct peers make_edges(const int *peers, int count, bool swapped, int *seen, struct edge *edges)
{
    int used = 0;
    for (int index = 0; index < count; index++) {
        const int block = index ^ swapped, peer = peers[block];
        if (peer != MPI_PROC_NULL)
            edges[used++] = (struct edge){peer, block, seen[peer]++};
    }
    for (int index = 0; index < used; index++)
        seen[edges[index].peer] = 0;
    return (struct peers){.count = used, edges};
}

struct neighbours *neighbours_create(MPI_Comm communicator)
{
    int kind, rank, ranks;
    mpi.Topo_test(communicator, &kind);
    mpi.Comm_rank(communicator, &rank);
    mpi.Comm_size(communicator, &ranks);
    const struct degrees degrees = count_neighbours(communicator, kind, rank);
    const size_t count = (size_t)degrees.in + (size_t)degrees.out;
    int *peers = calloc(2 * count + (size_t)ranks, sizeof *peers);
    struct neighbours *neighbours =
        peers ? malloc(sizeof *neighbours + count * sizeof *neighbours->storage) : NULL;
    if (neighbours) {
        int *seen = peers + 2 * count;
        list_neighbours(communicator, kind, rank, degrees, peers);
        neighbours->input_blocks = degrees.out;
        neighbours->output_blocks = degrees.in;
        neighbours->sources = make_edges(peers, degrees.in, false, seen, neighbours->storage);
        /* In a periodic dimension of one or two, both neighbours are one rank. What is sent upwards must
         * still arrive from below. */
        neighbours->readers = make_edges(peers + degrees.in, degrees.out, kind == MPI_CART, seen,
                                         neighbours->storage + degrees.in);
    }
    free(peers);
    return neighbours;
}
