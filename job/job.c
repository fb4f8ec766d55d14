#include "job/job.h"

#include "job/ranks.h"

#include <errno.h>
#include <hwloc.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

/* Set for the ranks that a bare command starts: a processor number for each rank, in order. */
#define PROCESSORS_VARIABLE "TUTTI_RANK_PROCESSORS"

/* The MPI launchers come first: inside an allocation they start their own daemons through srun. */
static const char *const rank_variables[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PMI_ID", NULL};
static const char *const size_variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS",
                                             NULL};
static const char *const slurm_rank_variables[] = {"SLURM_PROCID", NULL};

static long first_number(const char *const *variables, long otherwise)
{
    for (; *variables; variables++) {
        const char *value = getenv(*variables);
        if (value && *value)
            return strtol(value, NULL, 10);
    }
    return otherwise;
}

static long launcher_rank(void)
{
    return first_number(rank_variables, first_number(slurm_rank_variables, 0));
}

/* A batch script or an interactive shell has Slurm's variables too, but never in a step of several tasks. */
bool job_is_launched(void)
{
    return getenv(PROCESSORS_VARIABLE) || first_number(rank_variables, -1) >= 0 ||
           first_number(size_variables, 1) > 1;
}

/* Writes one processor of each core that this process may use, and returns their number. */
static int list_processors(FILE *list)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return 0;
    int count = 0;
    hwloc_topology_set_flags(topology,
                             HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
    if (hwloc_topology_load(topology) == 0) {
        const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
        for (hwloc_obj_t core = NULL; (core = hwloc_get_next_obj_by_depth(topology, depth, core)); count++)
            fprintf(list, "%d ", hwloc_bitmap_first(core->cpuset));
    }
    hwloc_topology_destroy(topology);
    return count;
}

static const char *usual_launcher = TUTTI_MPIEXEC;

void job_use_launcher(const char *launcher)
{
    usual_launcher = launcher;
}

const char *job_launcher(void)
{
    const char *chosen = getenv("MPIEXEC");
    return chosen && *chosen ? chosen : usual_launcher;
}

int job_prepare_local(void)
{
    /* Open MPI's launcher refuses root, to protect it from other people's programs. */
    setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", 0);
    setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 0);

    char *text = NULL;
    size_t length;
    FILE *list = open_memstream(&text, &length);
    if (!list)
        return 0;
    const int count = list_processors(list);
    const bool exported = fclose(list) == 0 && setenv(PROCESSORS_VARIABLE, text, 1) == 0;
    free(text);
    return exported ? count : 0;
}

/* Ranks bind themselves because launchers spell binding differently, and Hydra's ignores taskset. */
static void bind_to_own_processor(void)
{
    char *cursor = getenv(PROCESSORS_VARIABLE);
    if (!cursor)
        return;
    long processor = 0;
    for (long rank = launcher_rank(); rank >= 0; rank--) {
        const char *start = cursor;
        processor = strtol(start, &cursor, 10);
        if (cursor == start)
            return;
    }
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(processor, &set);
    sched_setaffinity(0, sizeof set, &set);
}

/* Returns only on failure, with errno set. */
static void execute(const wordexp_t *launcher, int ranks, int argc, char **argv)
{
    char *tool = realpath("/proc/self/exe", NULL);
    char **words = calloc(launcher->we_wordc + (size_t)argc + 4, sizeof *words);
    if (tool && words) {
        char option[] = "-n", count[16];
        snprintf(count, sizeof count, "%d", ranks);
        char *const middle[] = {option, count, tool, strrchr(argv[0], ' ') + 1};
        char **end = mempcpy(words, launcher->we_wordv, launcher->we_wordc * sizeof *words);
        end = mempcpy(end, middle, sizeof middle);
        memcpy(end, argv + 1, (size_t)(argc - 1) * sizeof *words);
        execvp(words[0], words);
    }
    free(words);
    free(tool);
}

static bool relaunch(int argc, char **argv, struct error *error)
{
    const char *name = job_launcher();
    const int ranks = job_prepare_local();
    if (ranks == 0)
        return error_set(error, "cannot find this machine's cores; start '%s' under a launcher", argv[0]);
    wordexp_t launcher;
    if (wordexp(name, &launcher, WRDE_NOCMD) != 0 || launcher.we_wordc == 0)
        return error_set(error, "MPIEXEC is '%s', which is not a program and its options", name);

    fflush(NULL);
    execute(&launcher, ranks, argc, argv);
    error_format(error, "cannot start '%s': %s; set MPIEXEC to this MPI's launcher, or start '%s' under it",
                 name, strerror(errno), argv[0]);
    wordfree(&launcher);
    return false;
}

static int refuse_foreign_launcher(void)
{
    if (launcher_rank() == 0)
        error_print(
            "the launcher started %ld processes, but MPI sees each as a job of its own: it belongs to "
            "another MPI. Use %s, install Tutti for that MPI, name it in TUTTI_MPI, or give srun the right "
            "--mpi",
            first_number(size_variables, 1), usual_launcher);
    else
        sleep(2); /* launchers end the job at the first failure, which must not come before the message */
    return EXIT_FAILURE;
}

int job_run(int argc, char **argv, int thread_level, job_body *body, void *context)
{
    struct error error;
    if (!job_is_launched() && !relaunch(argc, argv, &error)) {
        error_print("%s", error.message);
        return EXIT_FAILURE;
    }
    bind_to_own_processor();

    int provided, size, status;
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size == 1 && first_number(size_variables, 1) > 1)
        status = refuse_foreign_launcher();
    else
        status = body(MPI_COMM_WORLD, context);
    fflush(stdout);
    ranks_sleep_barrier(MPI_COMM_WORLD);
    PMPI_Allreduce(MPI_IN_PLACE, &status, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    MPI_Finalize();
    return status;
}
