#include "db/query.h"

#include "base/ascii.h"
#include "base/embedded.h"
#include "table/choice.h"

#include <math.h>
#include <string.h>

static const struct embedded_file query_files[] = {
#include "queries.inc"
};

static const char *const parameter_names[FILTER_COUNT] = {
    [FILTER_CLUSTER] = ":cluster",
    [FILTER_MPI] = ":mpi",
    [FILTER_CPU] = ":cpu",
    [FILTER_RUN] = ":run",
    [FILTER_COLLECTIVE] = ":collective",
    [FILTER_ALGORITHM] = ":algorithm",
    [FILTER_BUFFERS] = ":buffers",
    [FILTER_NODES] = ":nodes",
    [FILTER_PPN] = ":ppn",
    [FILTER_BYTES] = ":bytes",
    [FILTER_BEFORE] = ":before",
    [FILTER_AFTER] = ":after",
    [FILTER_CLUSTER_ID] = ":cluster_id",
    [FILTER_NEAR_NODES] = ":near_nodes",
    [FILTER_NEAR_PPN] = ":near_ppn",
};

const char *query_filter_name(enum query_filter filter)
{
    return parameter_names[filter] + 1;
}

bool query_uses(sqlite3_stmt *query, enum query_filter filter)
{
    return sqlite3_bind_parameter_index(query, parameter_names[filter]) != 0;
}

struct logarithms {
    double sum, count;
};

static void geomean_step(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    struct logarithms *logarithms = sqlite3_aggregate_context(context, sizeof *logarithms);
    const double value = sqlite3_value_double(values[0]);
    if (logarithms && value > 0) {
        logarithms->sum += log(value);
        logarithms->count++;
    }
}

static void geomean_finish(sqlite3_context *context)
{
    const struct logarithms *logarithms = sqlite3_aggregate_context(context, 0);
    if (logarithms && logarithms->count > 0)
        sqlite3_result_double(context, exp(logarithms->sum / logarithms->count));
}

static void parameter_of(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    const char *text = (const char *)sqlite3_value_text(values[0]);
    const char *name = (const char *)sqlite3_value_text(values[1]);
    struct choice choice;
    enum parameter parameter;
    struct error ignored;
    if (text && name && parameter_parse(name, &parameter) && choice_parse(text, &choice, &ignored) &&
        choice.parameters.value[parameter])
        sqlite3_result_int64(context, (int64_t)choice.parameters.value[parameter]);
}

static void factor_between(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    const double a = fmax(1, sqlite3_value_double(values[0])), b = fmax(1, sqlite3_value_double(values[1]));
    sqlite3_result_double(context, fmax(a / b, b / a));
}

/* While a query is under way SQLite refuses to define them again, and keeps the ones that it has. */
static void define_functions(sqlite3 *connection)
{
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    sqlite3_create_function(connection, "geomean", 1, flags, NULL, NULL, geomean_step, geomean_finish);
    sqlite3_create_function(connection, "parameter", 2, flags, NULL, parameter_of, NULL, NULL);
    sqlite3_create_function(connection, "factor", 2, flags, NULL, factor_between, NULL, NULL);
}

static sqlite3_stmt *with_filters(sqlite3_stmt *query, const struct query_filters *filters)
{
    for (enum query_filter filter = 0; query && filter < FILTER_COUNT; filter++) {
        const struct sql_value *value = &filters->value[filter];
        const int position = sqlite3_bind_parameter_index(query, parameter_names[filter]);
        if (position && value->kind == SQL_KIND_INTEGER)
            sqlite3_bind_int64(query, position, value->integer);
        else if (position && value->kind == SQL_KIND_TEXT)
            sqlite3_bind_text(query, position, value->data, -1, SQLITE_STATIC);
    }
    return query;
}

/* An unknown name is returned as it is, and then fails as bad SQL. */
static const char *query_file_text(const char *name, const char *extension)
{
    const size_t length = strcspn(name, ".");
    for (size_t index = 0; index < sizeof query_files / sizeof *query_files; index++) {
        const struct embedded_file *file = &query_files[index];
        if (strncmp(file->name, name, length) == 0 && strcmp(file->name + length, extension) == 0)
            return file->text;
    }
    return name;
}

sqlite3_stmt *query_start(struct database *database, const char *name, const struct query_filters *filters)
{
    const char *text = query_file_text(name, ".sql"), *included = ascii_after(text, "-- include ");
    char *sql = sqlite3_mprintf("%s%s", included ? query_file_text(included, ".part") : "", text);
    define_functions(database_connection(database));
    sqlite3_stmt *query = database_select(database, sql); /* SQLite reports a NULL as a failure */
    sqlite3_free(sql);
    return with_filters(query, filters);
}

/* The connection is read-only already, but ATTACH and VACUUM INTO could write other files. */
static bool check_statement(sqlite3_stmt *query, const char *rest, struct error *error)
{
    if (!query || !sqlite3_stmt_readonly(query) || sqlite3_column_count(query) == 0)
        return error_set(error, "the database is read-only here; give a SELECT statement");
    sqlite3_stmt *next = NULL;
    const bool is_alone =
        sqlite3_prepare_v2(sqlite3_db_handle(query), rest, -1, &next, NULL) == SQLITE_OK && !next;
    sqlite3_finalize(next);
    return is_alone || error_set(error, "give one SQL statement at a time");
}

sqlite3_stmt *query_start_sql(struct database *database, const char *sql, const struct query_filters *filters,
                              struct error *error)
{
    sqlite3 *connection = database_connection(database);
    sqlite3_stmt *query = NULL;
    const char *rest;
    define_functions(connection);
    if (sqlite3_prepare_v2(connection, sql, -1, &query, &rest) != SQLITE_OK)
        error_format(error, "%s: %s; 'tutti query views' lists the views and their columns",
                     database_path(database), sqlite3_errmsg(connection));
    else if (check_statement(query, rest, error))
        return with_filters(query, filters);
    sqlite3_finalize(query);
    return NULL;
}

bool query_check_filters(struct database *database, const struct query_filters *filters, struct error *error)
{
    const enum query_filter runs[] = {FILTER_RUN, FILTER_BEFORE, FILTER_AFTER};
    for (size_t index = 0; index < sizeof runs / sizeof *runs; index++) {
        const struct sql_value run = filters->value[runs[index]];
        if (query_is_set(filters, runs[index]) &&
            !database_integer(database, "SELECT count(*) FROM runs WHERE run = ?", run))
            return database_check(database, error) &&
                   error_set(error, "%s: there is no run %ld; 'tutti query runs' lists them",
                             database_path(database), (long)run.integer);
    }
    const struct sql_value cluster = filters->value[FILTER_CLUSTER];
    if (query_is_set(filters, FILTER_CLUSTER) &&
        !database_integer(database, "SELECT count(*) FROM clusters WHERE name = ?", cluster))
        return database_check(database, error) &&
               error_set(error, "%s: there is no cluster '%s'; 'tutti query runs' lists them",
                         database_path(database), (const char *)cluster.data);
    const char *mpi = filters->value[FILTER_MPI].data, *cpu = filters->value[FILTER_CPU].data;
    if ((mpi || cpu) &&
        !database_integer(database, "SELECT count(*) FROM clusters WHERE selects(mpi, ?) AND selects(cpu, ?)",
                          SQL_TEXT(mpi), SQL_TEXT(cpu)))
        return database_check(database, error) &&
               error_set(error, "%s: no run had that %s; 'tutti query runs' lists them",
                         database_path(database),
                         !cpu   ? "MPI"
                         : !mpi ? "processor"
                                : "MPI and processor");
    return true;
}
