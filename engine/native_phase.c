#include "engine/native_phase.h"

#include "mpi/predefined.h"

#include <stdlib.h>

static int reduce(const struct world *world, enum collective collective, const struct call *call,
                  char *target, const char *source)
{
    const struct operation *operation = (const struct operation *)call->reduction;
    const int count = (int)(call->bytes / operation->type_bytes);
    return collective == COLLECTIVE_REDUCE
               ? mpi.Reduce(source, target, count, operation->type, operation->op, world->node_of[call->root],
                            world->leaders)
               : mpi.Allreduce(source == target ? MPI_IN_PLACE : source, target, count, operation->type,
                               operation->op, world->leaders);
}

/* A buffer with gaps is packed, since Open MPI's broadcasts fail where the ranks' datatypes differ. */
static int share(const struct world *world, enum collective collective, const struct call *call, char *data)
{
    const bool is_bcast = collective == COLLECTIVE_BCAST;
    const int node = world->node_of[world->rank], root = world->node_of[call->root];
    const size_t block_bytes = is_bcast ? call->bytes : call->bytes * (size_t)world->node_size;
    const size_t bytes = is_bcast ? block_bytes : block_bytes * (size_t)world->nodes,
                 own = is_bcast ? 0 : block_bytes * (size_t)node;
    char *packed = view_is_virtual(data) ? malloc(bytes) : data;
    if (!packed)
        return MPI_ERR_NO_MEM;
    if (!is_bcast || node == root)
        view_copy(call->views, packed + own, data + own, block_bytes);
    const int status = is_bcast ? mpi.Bcast(packed, (int)bytes, mpi.BYTE, root, world->leaders)
                                : mpi.Allgather(MPI_IN_PLACE, (int)block_bytes, mpi.BYTE, packed,
                                                (int)block_bytes, mpi.BYTE, world->leaders);
    if (status == MPI_SUCCESS && (!is_bcast || node != root))
        view_copy(call->views, data, packed, bytes);
    if (packed != data)
        free(packed);
    return status;
}

int native_phase_run(const struct world *world, enum collective collective, const struct call *call,
                     char *target, const char *source)
{
    if (collective == COLLECTIVE_BARRIER)
        return mpi.Barrier(world->leaders);
    return call->reduction ? reduce(world, collective, call, target, source)
                           : share(world, collective, call, target);
}
