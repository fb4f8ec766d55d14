/* Prints the most memory that any rank gained by using many communicators, as the kernel counts it: the
 * proportional set size, without program files, in KiB. The communicators and buffers are not part of that,
 * nor what the MPI takes for the same calls.
 *
 * usage: footprint COMMUNICATORS BYTES */
#include "tests/support/job.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

typedef int allreduce_function(const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm);

static long rollup_kibibytes(const char *label)
{
    FILE *rollup = fopen("/proc/self/smaps_rollup", "r");
    job_require(rollup, "cannot read /proc/self/smaps_rollup");
    long kibibytes = -1;
    for (char line[256]; fgets(line, sizeof line, rollup);)
        if (strncmp(line, label, strlen(label)) == 0)
            kibibytes = strtol(line + strlen(label), NULL, 10);
    fclose(rollup);
    job_require(kibibytes >= 0, "the kernel does not report %s", label);
    return kibibytes;
}

static long measure_kibibytes(void)
{
    malloc_trim(0);
    PMPI_Barrier(MPI_COMM_WORLD);
    const long kibibytes = rollup_kibibytes("Pss_Anon:") + rollup_kibibytes("Pss_Shmem:");
    PMPI_Barrier(MPI_COMM_WORLD);
    return kibibytes;
}

static void reduce_and_check(allreduce_function *allreduce, MPI_Comm communicator, int *values, int count)
{
    for (int index = 0; index < count; index++)
        values[index] = index;
    allreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_SUM, communicator);
    const int ranks = job_size(communicator);
    for (int index = 0; index < count; index++)
        job_require(values[index] == index * ranks, "element %d is %d", index, values[index]);
}

/* Twice, since memory is shared between communicators until they are seen to take turns. */
static void use_all(allreduce_function *allreduce, const MPI_Comm *communicators, int communicator_count,
                    int *values, int count)
{
    for (int index = 0; index < 2 * communicator_count; index++) {
        for (int call = 0; call < 10; call++)
            reduce_and_check(allreduce, communicators[index % communicator_count], values, 1);
        reduce_and_check(allreduce, communicators[index % communicator_count], values, count);
    }
}

int main(int argc, char **argv)
{
    prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L); /* huge pages would round the figure up by chance */
    MPI_Init(&argc, &argv);
    const int communicator_count = (int)job_argument(argc, argv, 1, 40);
    const int count = (int)(job_argument(argc, argv, 2, 1 << 20) / (long)sizeof(int));
    MPI_Comm *communicators = job_allocate((size_t)communicator_count, sizeof(MPI_Comm));
    int *values = job_allocate((size_t)count, sizeof *values);
    for (int index = 0; index < communicator_count; index++)
        MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &communicators[index]);

    use_all(PMPI_Allreduce, communicators, communicator_count, values, count);
    const long before = measure_kibibytes();
    use_all(MPI_Allreduce, communicators, communicator_count, values, count);
    long gained = measure_kibibytes() - before;
    PMPI_Allreduce(MPI_IN_PLACE, &gained, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    if (job_rank(MPI_COMM_WORLD) == 0)
        printf("%ld\n", gained);

    for (int index = 0; index < communicator_count; index++)
        MPI_Comm_free(&communicators[index]);
    free(communicators);
    free(values);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
