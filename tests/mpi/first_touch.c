/* Shows which of the MPI's own algorithms serves a call, by a method that Tutti does not use: the input is
 * made unreadable, and the stack is taken when the library first touches it.
 *
 * usage: first_touch COLLECTIVE:RANKS:BYTES...      allreduce, alltoall or reduce_scatter_block; small sizes
 * Prints a line for each call: its argument, and the offsets of the library's functions on the stack. */
#include <dlfcn.h>
#include <execinfo.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unwind.h>

/* MPICH 5 changes its way after four calls. */
enum { BUFFER_BYTES = 1 << 16, FRAME_CAPACITY = 64, WARM_UP_CALLS = 6 };

static void *input, *frames[FRAME_CAPACITY];
static volatile int frame_count;

static void on_touch(int signal_number)
{
    (void)signal_number;
    frame_count = backtrace(frames, FRAME_CAPACITY);
    mprotect(input, BUFFER_BYTES, PROT_READ | PROT_WRITE);
}

static void call(const char *name, int count, MPI_Comm communicator)
{
    static double output[BUFFER_BYTES / sizeof(double)];
    if (strncmp(name, "allreduce:", strlen("allreduce:")) == 0)
        MPI_Allreduce(input, output, count, MPI_DOUBLE, MPI_SUM, communicator);
    else if (strncmp(name, "alltoall:", strlen("alltoall:")) == 0)
        MPI_Alltoall(input, count, MPI_DOUBLE, output, count, MPI_DOUBLE, communicator);
    else
        MPI_Reduce_scatter_block(input, output, count, MPI_DOUBLE, MPI_SUM, communicator);
}

static void show(const char *argument, int count, MPI_Comm communicator, int rank)
{
    for (int index = 0; index < WARM_UP_CALLS; index++)
        call(argument, count, communicator);
    if (rank == 0)
        mprotect(input, BUFFER_BYTES, PROT_NONE);
    call(argument, count, communicator);
    if (rank != 0)
        return;
    Dl_info library, frame;
    dladdr((void *)PMPI_Barrier, &library);
    printf("%s", argument);
    for (int index = frame_count - 1; index >= 0; index--)
        if (dladdr(frames[index], &frame) && frame.dli_fbase == library.dli_fbase)
            printf(" %tx", (char *)_Unwind_FindEnclosingFunction(frames[index]) - (char *)library.dli_fbase);
    putchar('\n');
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    input = mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    backtrace(frames, 1);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_touch}, NULL);
    for (int index = 1; index < argc; index++) {
        char *end;
        const long ranks = strtol(strchr(argv[index], ':') + 1, &end, 10), bytes = strtol(end + 1, NULL, 10);
        MPI_Comm communicator;
        MPI_Comm_split(MPI_COMM_WORLD, rank < ranks, rank, &communicator);
        if (rank < ranks)
            show(argv[index], (int)(bytes / (long)sizeof(double)), communicator, rank);
        MPI_Comm_free(&communicator);
    }
    return MPI_Finalize();
}
