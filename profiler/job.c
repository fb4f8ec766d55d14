#include "profiler/job.h"

#include "base/clock.h"
#include "engine/census.h"
#include "mpi/predefined.h"
#include "profiler/forecast.h"
#include "profiler/groups.h"
#include "profiler/variables.h"
#include "runtime/environment.h"
#include "table/folder.h"
#include "table/identity.h"
#include "table/profile.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

bool profiler_is_running;

static MPI_Comm world;
static int rank;
static double start_seconds;
static pid_t process; /* 0 until MPI_Init */

/* At the job's end it would be too late, and the exit status would be the program's. */
static void require_output(void)
{
    const char *output = getenv(PROFILER_OUTPUT_VARIABLE);
    struct error error;
    if (!output || profile_can_append(output, &error))
        return;
    error_print("%s", error.message);
    mpi_api_abort();
}

void profiler_start(void)
{
    environment_read();
    process = getpid();
    if ((world = census_take(mpi.COMM_WORLD, environment.patience_seconds)) == mpi.COMM_NULL)
        profiler_require(NULL);
    mpi.Comm_rank(world, &rank);
    if (rank == 0)
        require_output();
    datatype_start(environment.exact);
    groups_start(world);
    profiler_is_running = true;
    start_seconds = clock_seconds();
}

struct partial_sum {
    size_t cell_count;
    double seconds;
};

static void receive_sum(int peer, double *seconds)
{
    struct partial_sum sum;
    mpi.Recv(&sum, sizeof sum, mpi.BYTE, peer, 0, world, MPI_STATUS_IGNORE);
    struct cell *cells = profiler_require(calloc(sum.cell_count + 1, sizeof *cells));
    mpi.Recv(cells, (int)(sum.cell_count * sizeof *cells), mpi.BYTE, peer, 0, world, MPI_STATUS_IGNORE);
    for (size_t index = 0; index < sum.cell_count; index++)
        cells_add(&cells[index]);
    *seconds += sum.seconds;
    free(cells);
}

/* Up a binomial tree, so that rank 0 never holds every rank's cells. */
static void add_up(int ranks, double *seconds)
{
    int step = 1;
    for (; step < ranks && !(rank & step); step *= 2)
        if (rank + step < ranks)
            receive_sum(rank + step, seconds);
    if (rank == 0)
        return;
    struct partial_sum sum = {.seconds = *seconds};
    struct cell *cells = cells_list(&sum.cell_count);
    mpi.Send(&sum, sizeof sum, mpi.BYTE, rank - step, 0, world);
    mpi.Send(cells, (int)(sum.cell_count * sizeof *cells), mpi.BYTE, rank - step, 0, world);
    free(cells);
}

/* Returns the table's path, which the caller frees, or NULL after a warning. */
static char *load_table(const char *given, struct table *table)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    struct table_cluster here;
    struct error error;
    mpi.Get_library_version(version, &length);
    identity_describe(version, &here);
    char *path = folder_find_table(given, &here, &error);
    if (path && *error.message)
        error_print("%s.", error.message);
    if (!path || !table_load(path, table, &error)) {
        error_print("%s. So there is no forecast.", error.message);
        free(path);
        return NULL;
    }
    if (!identity_matches(&table->cluster, &here, &error))
        error_print("%s: %s. Its speed-ups may not hold here.", path, error.message);
    return path;
}

/* Without the waiting, which would draw the tuner to calls that it cannot speed up. */
static void save_for_tuner(const struct forecast_input *input, const char *path)
{
    struct profile_entry *entries = profiler_require(calloc(input->count + 1, sizeof *entries));
    size_t count = 0;
    for (const struct cell *cell = input->cells; cell < input->cells + input->count; cell++)
        if (cell->key.collective != COLLECTIVE_COUNT && cell->key.obstacle == FALLBACK_NONE)
            entries[count++] = (struct profile_entry){
                cell->key.collective, cell->key.shape,
                cell->key.size_class ? (size_t)1 << (cell->key.size_class - 1) : 0, (uint64_t)cell->calls,
                (uint64_t)(1e9 * fmax(0, cell->seconds - cell_waiting_seconds(cell)) / cell->key.ranks)};
    struct error error;
    if (!profile_append(path, entries, count, &error))
        error_print("%s", error.message);
    free(entries);
}

static void report(struct forecast_input input)
{
    const char *given = getenv(PROFILER_TABLE_VARIABLE), *output = getenv(PROFILER_OUTPUT_VARIABLE);
    struct table table = {0};
    char *path = given ? load_table(given, &table) : NULL, *text = NULL;
    struct cell *cells = cells_list(&input.count);
    input.cells = cells;
    input.table = path ? &table : NULL;
    input.table_path = path;
    size_t length;
    FILE *stream = profiler_require(open_memstream(&text, &length));
    forecast_print(&input, stream);
    fclose(stream);
    fflush(stdout);
    fputs(profiler_require(text), stderr);
    if (output)
        save_for_tuner(&input, output);
    table_free(&table);
    free(cells);
    free(path);
    free(text);
}

void profiler_finish(void)
{
    if (!profiler_is_running)
        return;
    struct forecast_input input = {program_invocation_short_name,
                                   .rank_seconds = clock_seconds() - start_seconds};
    const struct watched *job = groups_find(mpi.COMM_WORLD);
    input.ranks = job->ranks;
    input.nodes = job->shape.nodes;
    profiler_is_running = false;
    groups_finish();
    add_up(input.ranks, &input.rank_seconds);
    if (rank == 0)
        report(input);
    mpi.Comm_free(&world);
}

/* A forked child has a copy of its parent's state. */
__attribute__((destructor)) static void explain_absence(void)
{
    if (!process || (profiler_is_running && process == getpid() && rank == 0))
        error_print("there is no profile, since %s did not call %s", program_invocation_short_name,
                    process ? "MPI_Finalize" : "MPI_Init");
}
