#include "mpi/long_type.h"

enum { UNIT_BYTES = 1 << 30 };

int long_type_create(size_t bytes, MPI_Datatype byte, MPI_Datatype *type)
{
    const size_t rest = bytes % UNIT_BYTES;
    int counts[] = {(int)(bytes / UNIT_BYTES), (int)rest};
    MPI_Aint offsets[] = {0, (MPI_Aint)(bytes - rest)};
    MPI_Datatype parts[] = {mpi.DATATYPE_NULL, byte};
    int status = mpi.Type_contiguous(UNIT_BYTES, byte, &parts[0]);
    if (status != MPI_SUCCESS)
        return status;
    status = mpi.Type_create_struct(2, counts, offsets, parts, type);
    mpi.Type_free(&parts[0]);
    return status == MPI_SUCCESS ? mpi.Type_commit(type) : status;
}
