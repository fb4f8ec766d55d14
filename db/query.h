/* Runs the stored queries in db/queries/, and the user's own SQL.
 *
 * Both may name filters as parameters (`:collective`), which are NULL when not set, and may call
 *   geomean(x)               the geometric mean of the values above zero
 *   parameter(choice, name)  a choice's parameter as a number, or NULL
 *   factor(a, b)             the larger over the smaller, taking anything below 1 as 1 */
#pragma once

#include "db/database.h"

enum query_filter {
    FILTER_CLUSTER,
    FILTER_MPI,
    FILTER_CPU,
    FILTER_RUN,
    FILTER_COLLECTIVE,
    FILTER_ALGORITHM,
    FILTER_BUFFERS,
    FILTER_NODES,
    FILTER_PPN,
    FILTER_BYTES,
    FILTER_BEFORE,
    FILTER_AFTER,
    FILTER_CLUSTER_ID,
    FILTER_NEAR_NODES,
    FILTER_NEAR_PPN,
    FILTER_COUNT
};

/* A zeroed struct sets no filter. Strings must outlive the query. */
struct query_filters {
    struct sql_value value[FILTER_COUNT];
};

static inline bool query_is_set(const struct query_filters *filters, enum query_filter filter)
{
    return filters->value[filter].kind != SQL_KIND_END;
}

const char *query_filter_name(enum query_filter filter);

/* Fails if a filter names a run or a cluster that the database does not hold. */
bool query_check_filters(struct database *database, const struct query_filters *filters, struct error *error);

/* Starts db/queries/NAME.sql. Step with database_next; database_check reports any failure. If the file's
 * first line is "-- include NAME.part", that file is put in front of it. */
sqlite3_stmt *query_start(struct database *database, const char *name, const struct query_filters *filters);

/* Starts the user's SQL likewise. Returns NULL unless it is a single read-only statement. */
sqlite3_stmt *query_start_sql(struct database *database, const char *sql, const struct query_filters *filters,
                              struct error *error);

/* Whether the query names this filter. */
bool query_uses(sqlite3_stmt *query, enum query_filter filter);
