/* Very many communicators, alive together or one after another.
 *
 * usage: lifetime [CASE...] */
#include "tests/support/trial.h"

#include <dirent.h>
#include <malloc.h>
#include <stdio.h>

struct holdings {
    long heap_bytes, mappings, descriptors;
};

static struct holdings measure_holdings(void)
{
    struct holdings holdings = {.heap_bytes = (long)mallinfo2().uordblks};
    FILE *maps = fopen("/proc/self/maps", "r");
    DIR *descriptors = opendir("/proc/self/fd");
    job_require(maps && descriptors, "cannot read /proc/self");
    char line[4096];
    while (fgets(line, sizeof line, maps)) {
        char sharing = 0;
        sscanf(line, "%*s %*3c%c", &sharing);
        holdings.mappings += sharing == 's';
    }
    while (readdir(descriptors))
        holdings.descriptors++;
    fclose(maps);
    closedir(descriptors);
    return holdings;
}

static void call_often(MPI_Comm communicator, int calls, int seed)
{
    for (int call = 0; call < calls; call++)
        trial_run((struct trial){.collective = COLLECTIVE_ALLREDUCE,
                                 .communicator = communicator,
                                 .length = 3,
                                 .seed = seed + call});
}

static void many_alive(void)
{
    static MPI_Comm alive[2000];
    for (int i = 0; i < (int)LENGTH(alive); i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &alive[i]);
        call_often(alive[i], 12, i);
    }
    for (int i = 0; i < (int)LENGTH(alive); i++)
        trial_run(
            (struct trial){.collective = i % TRIAL_COLLECTIVE_COUNT, .communicator = alive[i], .length = 9});
    for (size_t i = 0; i < LENGTH(alive); i++)
        MPI_Comm_free(&alive[i]);
}

/* The program holds every communicator that the MPI can give. */
static void none_left(void)
{
    static MPI_Comm alive[2100];
    MPI_Comm parent;
    MPI_Comm_dup(MPI_COMM_WORLD, &parent);
    MPI_Comm_set_errhandler(parent, MPI_ERRORS_RETURN);
    size_t count = 0;
    while (count < LENGTH(alive) && MPI_Comm_dup(parent, &alive[count]) == MPI_SUCCESS)
        count++;
    MPI_Comm_set_errhandler(alive[0], MPI_ERRORS_ARE_FATAL);
    trial_exercise(alive[0], 6);
    while (count > 0)
        MPI_Comm_free(&alive[--count]);
    MPI_Comm_free(&parent);
}

/* Ranks belong to different numbers of communicators, so that only some of them have room for one more. */
static void uneven_membership(void)
{
    MPI_Comm pairs[40], whole;
    for (size_t i = 0; i < LENGTH(pairs); i++) {
        MPI_Comm_split(MPI_COMM_WORLD, job_rank(MPI_COMM_WORLD) < 2 ? 0 : job_rank(MPI_COMM_WORLD), 0,
                       &pairs[i]);
        call_often(pairs[i], 12, 0);
    }
    MPI_Comm_dup(MPI_COMM_WORLD, &whole);
    trial_exercise(whole, 6);
    for (size_t i = 0; i < LENGTH(pairs); i++)
        MPI_Comm_free(&pairs[i]);
    trial_exercise(whole, 6);
    MPI_Comm_free(&whole);
}

static void churn(int rounds)
{
    for (int round = 0; round < rounds; round++) {
        MPI_Comm copy;
        MPI_Comm_dup(MPI_COMM_WORLD, &copy);
        call_often(copy, 1, round);
        MPI_Comm_free(&copy);
    }
}

/* UCX allocates a pool whenever a message of a new size first arrives early. A leak grows in every spell. */
static void churn_in_flat_memory(int rounds)
{
    enum { SMALLEST_LEAK_BYTES = 32, MOST_SPELLS = 5 };
    churn(100);
    const struct holdings before = measure_holdings();
    struct holdings after = before;
    int is_flat = false;
    for (int spell = 0; spell < MOST_SPELLS && !is_flat; spell++) {
        const long heap_bytes = after.heap_bytes;
        churn(rounds);
        after = measure_holdings();
        is_flat = after.heap_bytes - heap_bytes < rounds * SMALLEST_LEAK_BYTES;
        PMPI_Allreduce(MPI_IN_PLACE, &is_flat, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    }
    job_require(is_flat, "the heap grew from %ld to %ld bytes", before.heap_bytes, after.heap_bytes);
    job_require(after.mappings < before.mappings + 10, "shared mappings grew from %ld to %ld",
                before.mappings, after.mappings);
    job_require(after.descriptors <= before.descriptors, "descriptors grew from %ld to %ld",
                before.descriptors, after.descriptors);
}

static void duplicate_and_free(void)
{
    churn_in_flat_memory(5000);
}

static void duplicate_briefly(void)
{
    churn_in_flat_memory(800);
}

int main(int argc, char **argv)
{
    static const struct job_case cases[] = {
        {"many_alive", many_alive},
        {"none_left", none_left},
        {"uneven_membership", uneven_membership},
        {"duplicate_and_free", duplicate_and_free},
        {"duplicate_briefly", duplicate_briefly},
    };
    return job_run_cases(argc, argv, cases, LENGTH(cases));
}
