/* A serial module with its own stand-in for the MPI, whose world has the same handle as MPICH's. Each
 * function of the module returns 0 if its call reached the stand-in. They end in tail calls, which hide the
 * caller. */
enum { WORLD = 0x44000000, KEY = 77 };

int MPI_Init(int key), MPI_Barrier(int communicator), MPI_Allreduce(int key), mpi_barrier_(const int *handle);
int start(void), barrier(void), sum(void), fortran_barrier(void);

int MPI_Init(int key)
{
    return key - KEY;
}

int MPI_Barrier(int communicator)
{
    return communicator - WORLD;
}

int MPI_Allreduce(int key)
{
    return key - KEY;
}

int mpi_barrier_(const int *handle)
{
    return *handle;
}

int start(void)
{
    return MPI_Init(KEY);
}

int barrier(void)
{
    return MPI_Barrier(WORLD);
}

int sum(void)
{
    return MPI_Allreduce(KEY);
}

int fortran_barrier(void)
{
    static const int world = 0;
    return mpi_barrier_(&world);
}
