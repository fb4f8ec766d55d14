/* A test preload that presents one machine as several nodes, under any MPI. NODES=0101 has a digit for each
 * rank of MPI_COMM_WORLD: here ranks 0 and 2 are on "node0", and ranks 1 and 3 on "node1". */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int own_node(void)
{
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *nodes = getenv("NODES");
    return nodes ? nodes[rank] - '0' : 0;
}

int PMPI_Comm_split_type(MPI_Comm communicator, int type, int key, MPI_Info info, MPI_Comm *part)
{
    (void)type, (void)info;
    return PMPI_Comm_split(communicator, own_node(), key, part);
}

int PMPI_Get_processor_name(char *name, int *length)
{
    *length = snprintf(name, MPI_MAX_PROCESSOR_NAME, "node%d", own_node());
    return MPI_SUCCESS;
}
