#include "tests/support/job.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

MPI_Comm job_world = MPI_COMM_WORLD;

void job_fail(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "FAILED: %s\n", message);
    /* The launcher ends the other ranks. MPI_Abort would too, but may lose the message. */
    _exit(1);
}

int job_rank(MPI_Comm communicator)
{
    int rank;
    MPI_Comm_rank(communicator, &rank);
    return rank;
}

int job_size(MPI_Comm communicator)
{
    int size;
    MPI_Comm_size(communicator, &size);
    return size;
}

void *job_allocate(size_t count, size_t item_bytes)
{
    void *memory = calloc(count ? count : 1, item_bytes);
    job_require(memory, "no memory for %zu items of %zu bytes", count, item_bytes);
    return memory;
}

long job_argument(int argc, char **argv, int index, long preset)
{
    if (index >= argc)
        return preset;
    char *end;
    const long value = strtol(argv[index], &end, 10);
    job_require(end != argv[index] && !*end, "'%s' is not a number", argv[index]);
    return value;
}

bool job_start_round(int round)
{
    bool (*force)(int) = (bool (*)(int))dlsym(RTLD_DEFAULT, "walk_force");
    if (!force)
        return round == 0;
    if (round > 0)
        MPI_Comm_free(&job_world);
    if (!force(round))
        return false;
    if (job_rank(MPI_COMM_WORLD) == 0)
        fprintf(stderr, "round %d: TUTTI_FORCE=%s\n", round, getenv("TUTTI_FORCE"));
    MPI_Comm_dup(MPI_COMM_WORLD, &job_world);
    return true;
}

static const struct job_case *find_case(const char *name, const struct job_case *cases, size_t case_count)
{
    for (size_t i = 0; i < case_count; i++)
        if (strcmp(cases[i].name, name) == 0)
            return &cases[i];
    job_fail("there is no case '%s'", name);
}

int job_run_cases(int argc, char **argv, const struct job_case *cases, size_t case_count)
{
    MPI_Init(&argc, &argv);
    const size_t wanted = argc > 1 ? (size_t)argc - 1 : case_count;
    for (int round = 0; job_start_round(round); round++)
        for (size_t i = 0; i < wanted; i++) {
            const struct job_case *next = argc > 1 ? find_case(argv[i + 1], cases, case_count) : &cases[i];
            next->run();
            PMPI_Barrier(MPI_COMM_WORLD);
            if (job_rank(MPI_COMM_WORLD) == 0) {
                printf("ok %s\n", next->name);
                fflush(stdout);
            }
        }
    return MPI_Finalize();
}
