/* A module that uses the real MPI. Each function returns 0 for success. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

int start(void), stop(void), sum(void), sum_by_pointer(void), print_names(void);

/* Functions that only some MPIs have. A binary that serves them all tests for each, as mpi4py does. */
extern void large_bcast(void) __asm__("MPI_Bcast_c") __attribute__((weak));
extern void from_group(void) __asm__("MPI_Comm_create_from_group") __attribute__((weak));
extern void session_init(void) __asm__("PMPI_Session_init") __attribute__((weak));

static __typeof__(MPI_Allreduce) *copied_early;

__attribute__((constructor)) static void copy_address(void)
{
    copied_early = dlsym(RTLD_DEFAULT, "MPI_Allreduce");
}

int start(void)
{
    return MPI_Init(NULL, NULL);
}

int stop(void)
{
    return MPI_Finalize();
}

static int sum_with(__typeof__(MPI_Allreduce) *allreduce)
{
    int ranks, total = 1;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return total != ranks;
}

int sum(void)
{
    return sum_with(MPI_Allreduce);
}

int sum_by_pointer(void)
{
    return sum_with(copied_early);
}

int print_names(void)
{
    return printf("%d %d %d %d\n", !large_bcast, !from_group, !session_init,
                  !dlsym(RTLD_DEFAULT, "MPI_Comm_idup_with_info")) < 0;
}
