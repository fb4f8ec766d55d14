#include "runtime/exports/binding.h"
#include "mpi/symbol.h"
#include "runtime/dispatch.h"
#include "runtime/environment.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    binding_function *function;
} entry_points[] = {
#define ENTRY(name) {"MPI_" #name, (binding_function *)dispatch_##name},
#define X(upper, lower, Name, sizing, ...) ENTRY(Name) IF_LARGE_COUNTS(IF_HAS_DATA(sizing, ENTRY(Name##_c)))
    COLLECTIVES(X)
#undef X
};

static bool ours;

/* No handle of a foreign MPI can be named, so the launcher is asked who should speak for the job. */
static bool is_first_rank(void)
{
    static const char *const variables[] = {"PMIX_RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID"};
    for (size_t index = 0; index < sizeof variables / sizeof *variables; index++) {
        const char *rank = getenv(variables[index]);
        if (rank)
            return strcmp(rank, "0") == 0;
    }
    return true;
}

static void start(void)
{
    struct error error;
    ours = mpi_api_bind(&error);
    if (ours) {
        environment_read();
    } else if (is_first_rank()) {
        error_print("%s. The job runs on the MPI's own collectives.", error.message);
    }
}

bool binding_is_ours(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return ours;
}

binding_function *binding_target(const char *name)
{
    for (size_t index = 0; binding_is_ours() && index < sizeof entry_points / sizeof *entry_points; index++)
        if (strcmp(entry_points[index].name, name) == 0)
            return entry_points[index].function;
    return binding_next(name);
}

binding_function *binding_next(const char *name)
{
    binding_function *theirs = (binding_function *)mpi_next_symbol(name);
    if (!theirs) {
        error_print("%s was called, but no loaded library defines it", name);
        abort();
    }
    return theirs;
}
