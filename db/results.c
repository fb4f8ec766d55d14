#include "db/results.h"

#include "base/array.h"
#include "base/extremes.h"
#include "db/query.h"
#include "db/runs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define IN_SERIES "family = ? AND buffers = ? AND collective = ? AND nodes = ? AND ppn = ?"
#define SERIES_VALUES(series)                                                                                \
    SQL_TEXT((series)->family), SQL_TEXT(table_sections[(series)->buffers].name),                            \
        SQL_TEXT(collective_name((series)->collective)), SQL_INTEGER((series)->shape.nodes),                 \
        SQL_INTEGER((series)->shape.ppn)
#define MEASUREMENT_COLUMNS                                                                                  \
    "bytes, stage, pass, choice, status, samples, seconds, low_seconds, high_seconds, speedup, "             \
    "scratch_bytes, "                                                                                        \
    "shared_bytes, pinned_bytes"

enum { MEASUREMENT_COLUMN_COUNT = 13 };

static const char *const stage_names[STAGE_COUNT] = {"search", "final", "confirm"};
static const char *const outcome_names[OUTCOME_COUNT] = {"ok", "wrong", "hung", "crashed"};

const char *results_outcome_name(enum outcome outcome)
{
    return outcome_names[outcome];
}

/* The last name stands for any unknown one. */
static int index_of(const char *name, const char *const *names, int count)
{
    int index = 0;
    while (index < count - 1 && strcmp(name, names[index]) != 0)
        index++;
    return index;
}

bool measurements_append(struct measurements *list, const struct measurement *item)
{
    struct measurement *items = array_grow(list->items, list->count, sizeof *items);
    if (!items)
        return false;
    list->items = items;
    list->items[list->count++] = *item;
    return true;
}

size_t measurements_race_length(const struct measurements *list, size_t first)
{
    const struct measurement *const start = &list->items[first], *next = start;
    while (next < list->items + list->count && next->bytes == start->bytes && next->stage == start->stage &&
           next->pass == start->pass)
        next++;
    return (size_t)(next - start);
}

static int64_t find_case(struct database *database, int64_t run, const struct series *series, size_t bytes)
{
    return database_integer(database, "SELECT id FROM cases WHERE run_id = ? AND " IN_SERIES " AND bytes = ?",
                            SQL_INTEGER(run), SERIES_VALUES(series), SQL_INTEGER(bytes));
}

static int64_t find_or_add_case(struct database *database, int64_t run, const struct series *series,
                                size_t bytes)
{
    const int64_t id = find_case(database, run, series, bytes);
    return id ? id
              : database_run(database,
                             "INSERT INTO cases (run_id, family, buffers, collective, nodes, ppn, bytes) "
                             "VALUES (?, ?, ?, ?, ?, ?, ?)",
                             SQL_INTEGER(run), SERIES_VALUES(series), SQL_INTEGER(bytes));
}

static void add_timing(struct database *database, int64_t case_id, const struct measurement *item)
{
    const double shown = item->outcome == OUTCOME_OK ? 1 : NAN;
    database_run(database,
                 "INSERT INTO timings (case_id, stage, pass, choice, algorithm, status, samples, seconds, "
                 "low_seconds, "
                 "high_seconds, speedup, scratch_bytes, shared_bytes, pinned_bytes) VALUES (?1, ?2, ?3, ?4, "
                 "substr(?4, 1, instr(?4 || ':', ':') - 1), ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 SQL_INTEGER(case_id), SQL_TEXT(stage_names[item->stage]), SQL_INTEGER(item->pass),
                 SQL_TEXT(item->choice), SQL_TEXT(outcome_names[item->outcome]), SQL_INTEGER(item->samples),
                 SQL_REAL(shown * item->seconds), SQL_REAL(shown * item->low_seconds),
                 SQL_REAL(shown * item->high_seconds), SQL_REAL(shown * item->speedup),
                 SQL_INTEGER(item->memory.scratch_bytes), SQL_INTEGER(item->memory.shared_bytes),
                 SQL_INTEGER(item->memory.pinned_bytes));
}

bool results_store(struct database *database, int64_t run, const struct series *series,
                   const struct measurement *items, size_t count, struct error *error)
{
    int64_t case_id = 0;
    database_begin(database);
    for (size_t index = 0; index < count; index++) {
        if (index == 0 || items[index].bytes != items[index - 1].bytes)
            case_id = find_or_add_case(database, run, series, items[index].bytes);
        add_timing(database, case_id, &items[index]);
    }
    return database_commit(database, error);
}

bool results_decide(struct database *database, int64_t run, const struct series *series,
                    const struct measurement *winners, size_t count, struct error *error)
{
    /* A collective without a size has one rule, so nothing older can stand beside it. */
    const bool sized = series_has_sizes(series);
    database_begin(database);
    database_run(
        database,
        "UPDATE cases SET current = 0 WHERE current AND " IN_SERIES
        " AND bytes BETWEEN ? AND ? AND run_id IN "
        "(SELECT id FROM run_records WHERE cluster_id = (SELECT cluster_id FROM run_records WHERE id = ?))",
        SERIES_VALUES(series), SQL_INTEGER(sized ? winners[0].bytes : 0),
        SQL_INTEGER(sized ? winners[count - 1].bytes : INT64_MAX), SQL_INTEGER(run));
    for (const struct measurement *winner = winners; winner < winners + count; winner++)
        database_run(
            database,
            "UPDATE cases SET current = 1, winner_id = (SELECT max(id) FROM timings WHERE case_id = ?1 AND "
            "stage = ? AND pass = ? AND choice = ? AND status = 'ok') WHERE id = ?1",
            SQL_INTEGER(find_case(database, run, series, winner->bytes)),
            SQL_TEXT(stage_names[winner->stage]), SQL_INTEGER(winner->pass), SQL_TEXT(winner->choice));
    return database_commit(database, error);
}

static bool append_row(struct measurements *list, sqlite3_stmt *row, struct error *error)
{
    struct measurement item = {
        .bytes = sqlite3_column_int64(row, 0),
        .stage = index_of(database_text(row, 1), stage_names, STAGE_COUNT),
        .pass = sqlite3_column_int(row, 2),
        .outcome = index_of(database_text(row, 4), outcome_names, OUTCOME_COUNT),
        .samples = sqlite3_column_int(row, 5),
        .seconds = sqlite3_column_double(row, 6),
        .low_seconds = sqlite3_column_double(row, 7),
        .high_seconds = sqlite3_column_double(row, 8),
        .speedup = sqlite3_column_double(row, 9),
        .memory = {sqlite3_column_int64(row, 10), sqlite3_column_int64(row, 11),
                   sqlite3_column_int64(row, 12)},
    };
    snprintf(item.choice, sizeof item.choice, "%s", database_text(row, 3));
    return measurements_append(list, &item) || error_set(error, "out of memory for the stored results");
}

bool results_load(struct database *database, int64_t run, const struct series *series,
                  struct measurements *measurements, bool *decided, struct error *error)
{
    struct measurements list = {0};
    bool ok = true;
    *decided = false;
    sqlite3_stmt *row =
        database_select(database,
                        "SELECT " MEASUREMENT_COLUMNS
                        ", winner_id IS NOT NULL FROM cases JOIN timings t ON case_id = cases.id "
                        "WHERE run_id = ? AND " IN_SERIES " ORDER BY t.id",
                        SQL_INTEGER(run), SERIES_VALUES(series));
    while (ok && database_next(database, &row)) {
        ok = append_row(&list, row, error);
        *decided |= sqlite3_column_int(row, MEASUREMENT_COLUMN_COUNT);
    }
    sqlite3_finalize(row);
    if (!ok || !database_check(database, error)) {
        free(list.items);
        return false;
    }
    *measurements = list;
    return true;
}

static bool read_series(sqlite3_stmt *row, struct series *series)
{
    const int first = MEASUREMENT_COLUMN_COUNT;
    table_parse_section(database_text(row, first), &series->buffers);
    series->shape = (struct shape){sqlite3_column_int(row, first + 2), sqlite3_column_int(row, first + 3)};
    return collective_parse(database_text(row, first + 1), &series->collective);
}

static bool same_series(const struct series *a, const struct series *b)
{
    return a->buffers == b->buffers && a->collective == b->collective && a->shape.nodes == b->shape.nodes &&
           a->shape.ppn == b->shape.ppn;
}

bool results_visit_winners(struct database *database, const struct table_cluster *cluster, const char *family,
                           results_visitor *visit, void *context, struct error *error)
{
    return results_visit_run(database, cluster, 0, family, visit, context, error);
}

bool results_visit_run(struct database *database, const struct table_cluster *cluster, int64_t run,
                       const char *family, results_visitor *visit, void *context, struct error *error)
{
    struct measurements winners = {0};
    struct series series = {.family = family}, next = series;
    bool ok = true;
    sqlite3_stmt *row = database_select(
        database,
        "SELECT " MEASUREMENT_COLUMNS
        ", buffers, collective, k.nodes, ppn FROM cases k JOIN timings t ON t.id = "
        "winner_id JOIN run_records r ON r.id = run_id WHERE current AND family = ? AND cluster_id = ? "
        "AND ? IN (0, run_id) ORDER BY buffers <> 'host', buffers DESC, k.nodes, ppn, collective, bytes",
        SQL_TEXT(family), SQL_INTEGER(runs_cluster_id(database, cluster)), SQL_INTEGER(run));
    while (ok && database_next(database, &row)) {
        if (!read_series(row, &next))
            continue;
        if (winners.count && !same_series(&series, &next)) {
            ok = visit(context, &series, winners.items, winners.count, error);
            winners.count = 0;
        }
        series = next;
        ok = ok && append_row(&winners, row, error);
    }
    sqlite3_finalize(row);
    ok = ok && database_check(database, error) &&
         (!winners.count || visit(context, &series, winners.items, winners.count, error));
    free(winners.items);
    return ok;
}

bool results_load_typical(struct database *database, const struct table_cluster *cluster,
                          enum collective collective, struct typical_time **times, size_t *count,
                          struct error *error)
{
    *times = NULL, *count = 0;
    const struct query_filters filters = {
        .value = {[FILTER_COLLECTIVE] = SQL_TEXT(collective_name(collective)),
                  [FILTER_CLUSTER_ID] = SQL_INTEGER(runs_cluster_id(database, cluster))}};
    sqlite3_stmt *row = query_start(database, "typical-times", &filters);
    while (database_next(database, &row)) {
        struct typical_time *grown = array_grow(*times, *count, sizeof *grown);
        if (!grown) {
            sqlite3_finalize(row);
            return error_set(error, "out of memory for the stored results");
        }
        struct typical_time *time = &(*times = grown)[(*count)++];
        *time = (struct typical_time){{sqlite3_column_int(row, 0), sqlite3_column_int(row, 1)},
                                      sqlite3_column_int64(row, 2),
                                      .samples = sqlite3_column_int(row, 4),
                                      sqlite3_column_double(row, 5)};
        snprintf(time->choice, sizeof time->choice, "%s", database_text(row, 3));
    }
    return database_check(database, error);
}

int64_t results_count_winners(struct database *database, const struct table_cluster *cluster,
                              const struct series *series, const struct winner_filter *filter)
{
    return database_integer(database,
                            "SELECT count(*) FROM cases JOIN timings t ON t.id = winner_id WHERE " IN_SERIES
                            " AND bytes BETWEEN ? AND ? "
                            "AND ifnull(choice = ?, 1) AND run_id IN (SELECT id FROM run_records WHERE "
                            "cluster_id = ? AND id <> ?)",
                            SERIES_VALUES(series), SQL_INTEGER(least_of(filter->first_bytes, INT64_MAX)),
                            SQL_INTEGER(least_of(filter->last_bytes, INT64_MAX)), SQL_TEXT(filter->choice),
                            SQL_INTEGER(runs_cluster_id(database, cluster)), SQL_INTEGER(filter->except_run));
}

bool results_table_settings(struct database *database, const struct table_cluster *cluster,
                            size_t *memory_bytes, char **fabric, struct error *error)
{
    sqlite3_stmt *row = database_select(
        database,
        "WITH used AS (SELECT * FROM run_records r WHERE cluster_id = ? AND EXISTS "
        "(SELECT 1 FROM cases WHERE run_id = r.id AND family = '" FAMILY_TUTTI "' AND current)) "
        "SELECT (SELECT memory_bytes FROM used ORDER BY id DESC), "
        "(SELECT fabric FROM used WHERE fabric IS NOT NULL ORDER BY id DESC)",
        SQL_INTEGER(runs_cluster_id(database, cluster)));
    if (database_next(database, &row)) {
        *memory_bytes = sqlite3_column_int64(row, 0);
        *fabric = database_copy_text(database, row, 1);
    }
    sqlite3_finalize(row);
    return database_check(database, error);
}
