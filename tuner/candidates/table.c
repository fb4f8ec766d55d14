#include "tuner/candidates/table.h"

#include "algos/choose.h"
#include "base/file.h"
#include "job/ranks.h"
#include "runtime/steer.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct steering {
    const struct table *table;
    bool is_sparse;
    MPI_Comm steered;
    struct team *team;
};

static bool read_table(const char *path, char **text, struct error *error)
{
    size_t length;
    struct table table = {0};
    const bool ok =
        table_read_text(path, text, &length, error) && table_parse(*text, length, path, &table, error);
    table_free(&table);
    return ok;
}

static bool read_fabric(const struct table *table, const char *table_path, char **text, struct error *error)
{
    char *path = table->topology ? file_beside(table_path, table->topology) : NULL;
    const bool ok = !path || file_read(path, INT_MAX, text, &(size_t){0}, error);
    free(path);
    return ok;
}

bool table_family_load(const struct job_shape *job, const char *path, struct table *table,
                       struct fabric **fabric, struct error *error)
{
    const bool reads = job->rank == 0;
    char *text = NULL, *fabric_text = NULL;
    bool ok = ranks_agree(job->world, !reads || read_table(path, &text, error), error);
    if (ok) {
        job_shape_share_text(job, &text);
        ok = ranks_agree(job->world,
                         table_parse(text, strlen(text), path, table, error) &&
                             (!reads || read_fabric(table, path, &fabric_text, error)),
                         error) &&
             job_shape_share_fabric(job, &fabric_text, table->topology, fabric, error);
    }
    free(text);
    free(fabric_text);
    return ok;
}

static void steering_close(void *state)
{
    struct steering *steering = state;
    PMPI_Comm_free(&steering->steered);
    free(steering);
}

static void *steering_open(const struct sample_group *group, struct error *error)
{
    struct steering *steering = ranks_allocate(1, sizeof *steering);
    steering->table = group->table;
    if ((steering->team = family_steer(group, false, &steering->steered, error)))
        return steering;
    steering_close(steering);
    return NULL;
}

static void *steering_open_sparse(const struct sample_group *group, struct error *error)
{
    struct steering *steering = steering_open(group, error);
    if (steering)
        steering->is_sparse = true;
    return steering;
}

size_t table_family_list(void *state, enum collective collective, struct candidate *candidates)
{
    (void)state, (void)collective;
    candidates[CANDIDATE_NATIVE] = (struct candidate){.choice = "native"};
    candidates[TABLE_CANDIDATE] = (struct candidate){.choice = "by the table", .number = TABLE_CANDIDATE};
    return 2;
}

static enum fit steering_fit(void *state, enum collective collective, const struct candidate *candidate,
                             size_t bytes, struct memory_use *memory)
{
    (void)memory;
    const struct steering *steering = state;
    const struct situation situation = {
        steering->table, .shape = steering->team->group->shape, .meets = steering->team->group->meets,
        .is_spread = steering->team->group->is_spread, .is_sparse = steering->is_sparse};
    return candidate->number == CANDIDATE_NATIVE ||
                   choose(&situation, collective, bytes, OPERANDS_EXACT).fallback == FALLBACK_NONE
               ? FIT_LIKELY
               : FIT_NEVER;
}

static MPI_Comm steering_prepare(void *state, enum collective collective, const struct candidate *candidate)
{
    (void)collective;
    static const struct table no_rules;
    const struct steering *steering = state;
    if (!steer_to_table(steering->steered,
                        candidate->number == TABLE_CANDIDATE ? steering->table : &no_rules))
        PMPI_Comm_call_errhandler(steering->steered, MPI_ERR_NO_MEM);
    return steering->steered;
}

const struct family table_family = {
    FAMILY_TUTTI,
    SECTION_HOST,
    .open = steering_open,
    .close = steering_close,
    .list = table_family_list,
    .fit = steering_fit,
    .prepare = steering_prepare,
};

const struct family spread_table_family = {
    FAMILY_TUTTI,
    SECTION_SPREAD,
    .open = steering_open,
    .close = steering_close,
    .list = table_family_list,
    .fit = steering_fit,
    .prepare = steering_prepare,
};

const struct family sparse_table_family = {
    FAMILY_TUTTI,
    SECTION_SPARSE,
    .open = steering_open_sparse,
    .close = steering_close,
    .list = table_family_list,
    .fit = steering_fit,
    .prepare = steering_prepare,
};
