#include "mpi_config/settings/worker.h"

#include "job/launcher.h"
#include "job/ranks.h"
#include "mpi_config/native/control.h"
#include "mpi_config/settings/measure.h"
#include "mpi_config/settings/transports.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *worker_task_name(enum worker_task task)
{
    static const char *const names[WORKER_TASK_COUNT] = {"speed", "memory", "threads"};
    return names[task];
}

static void clear(double *figures)
{
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        figures[figure] = NAN;
}

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool is_loaded(const char *library)
{
    void *handle = dlopen(library, RTLD_NOLOAD | RTLD_LAZY);
    return handle && dlclose(handle) == 0;
}

static bool has_control(const char *name)
{
    control_open();
    const bool exists = control_exists(name);
    control_close();
    return exists;
}

/* Libraries pass over variables that they do not know, in silence. Other names get the benefit of the doubt.
 */
static bool may_be_heeded(const char *name)
{
    if (after(name, "MPIR_CVAR_"))
        return has_control(name);
    if (after(name, "OMPI_MCA_"))
        return has_control(after(name, "OMPI_MCA_"));
    if (after(name, "UCX_"))
        return is_loaded("libucp.so.0");
    return !after(name, "FI_") || is_loaded("libfabric.so.1");
}

static bool mpi_takes_gpu_memory(void)
{
    static const char *const queries[] = {"MPIX_Query_cuda_support", "MPIX_Query_rocm_support",
                                          "MPIX_Query_hip_support", "MPIX_Query_ze_support"};
    for (size_t index = 0; index < sizeof queries / sizeof *queries; index++) {
        int (*query)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, queries[index]);
        if (query && query() == 1)
            return true;
    }
    return false;
}

static void report(const double *figures, char *const *assignments)
{
    char line[1024] = LAUNCH_RESULT_PREFIX, *end = line + strlen(line);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        end += sprintf(end, " %.9g", figures[figure]);
    for (; *assignments; assignments++) {
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(*assignments, "="), *assignments);
        if (!may_be_heeded(name))
            printf("%s is not available in this MPI\n", name);
        else if (transports_may_lose_gpus(*assignments) && mpi_takes_gpu_memory())
            printf("%s is not available, as it may drop this MPI's support for GPU memory\n", name);
    }
    puts(line);
    fflush(stdout);
}

static int count_nodes(MPI_Comm world)
{
    MPI_Comm node;
    MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    int nodes = ranks_own(node) == 0;
    MPI_Comm_free(&node);
    MPI_Allreduce(MPI_IN_PLACE, &nodes, 1, MPI_INT, MPI_SUM, world);
    return nodes;
}

bool worker_run(MPI_Comm world, enum worker_task task, char *const *assignments)
{
    if (ranks_count(world) < 2) {
        puts("the job has one rank, and needs at least two");
        return false;
    }
    double figures[FIGURE_COUNT];
    clear(figures);
    if (task == WORKER_TASK_THREADS)
        settings_measure_threads(world, figures);
    else
        settings_measure_memory(world, figures);
    if (task == WORKER_TASK_SPEED) {
        settings_measure_speed(world, figures);
        settings_measure_processes(world, figures);
    }
    figures[FIGURE_RANKS] = ranks_count(world);
    figures[FIGURE_NODES] = count_nodes(world);
    if (ranks_own(world) == 0)
        report(figures, assignments);
    ranks_sleep_barrier(world);
    return true;
}

bool worker_parse(const char *result, double figures[FIGURE_COUNT])
{
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        char *end;
        figures[figure] = strtod(result, &end);
        if (end == result) {
            clear(figures);
            return false;
        }
        result = end;
    }
    return true;
}
