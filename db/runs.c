#include "db/runs.h"

#include "base/array.h"

int64_t runs_cluster_id(struct database *database, const struct table_cluster *cluster)
{
    return database_integer(database, "SELECT id FROM clusters WHERE name = ? AND cpu = ? AND mpi = ?",
                            SQL_TEXT(cluster->name), SQL_TEXT(cluster->cpu), SQL_TEXT(cluster->mpi));
}

bool runs_start(struct database *database, const struct run_description *description, int64_t *run,
                struct error *error)
{
    const struct table_cluster *cluster = description->cluster;
    database_begin(database);
    database_run(database, "INSERT OR IGNORE INTO clusters (name, cpu, mpi) VALUES (?, ?, ?)",
                 SQL_TEXT(cluster->name), SQL_TEXT(cluster->cpu), SQL_TEXT(cluster->mpi));
    const int64_t id = database_run(
        database,
        "INSERT INTO run_records (cluster_id, command, arguments, version, nodes, ranks, memory_bytes, plan, "
        "fabric, profile, budget_seconds) VALUES (?, ?, ifnull(?, ''), ?, ?, ?, ?, ifnull(?, ''), ?, ?, ?)",
        SQL_INTEGER(runs_cluster_id(database, cluster)), SQL_TEXT(description->command),
        SQL_TEXT(description->arguments), SQL_TEXT(TUTTI_VERSION), SQL_INTEGER(description->nodes),
        SQL_INTEGER(description->ranks), SQL_INTEGER(description->memory_bytes), SQL_TEXT(description->plan),
        SQL_TEXT(description->fabric), SQL_TEXT(description->profile), SQL_REAL(description->budget_seconds));
    if (!database_commit(database, error))
        return false;
    *run = id;
    return true;
}

bool runs_finish(struct database *database, int64_t run, struct error *error)
{
    database_run(
        database,
        "UPDATE run_records SET finished = strftime('%Y-%m-%dT%H:%M:%SZ') WHERE id = ? AND finished IS NULL",
        SQL_INTEGER(run));
    return database_check(database, error);
}

bool runs_find_latest(struct database *database, const struct table_cluster *cluster, const char *plan,
                      struct run_record *record, struct error *error)
{
    *record = (struct run_record){0};
    sqlite3_stmt *row = database_select(
        database,
        "SELECT id, finished IS NOT NULL, plan, fabric, profile, budget_seconds, "
        "(SELECT date(max(started)) FROM run_records WHERE cluster_id = ?1 AND command = 'tune'), arguments "
        "FROM run_records WHERE cluster_id = ?1 AND command = 'tune' AND plan = ifnull(?, plan) "
        "ORDER BY id DESC LIMIT 1",
        SQL_INTEGER(runs_cluster_id(database, cluster)), SQL_TEXT(plan));
    if (database_next(database, &row)) {
        *record = (struct run_record){sqlite3_column_int64(row, 0),
                                      sqlite3_column_int(row, 1),
                                      .plan = database_copy_text(database, row, 2),
                                      .fabric = database_copy_text(database, row, 3),
                                      .profile = database_copy_text(database, row, 4),
                                      .arguments = database_copy_text(database, row, 7),
                                      .budget_seconds = sqlite3_column_double(row, 5)};
        snprintf(record->tuned, sizeof record->tuned, "%s", database_text(row, 6));
    }
    sqlite3_finalize(row);
    return database_check(database, error);
}

static bool refuse_with_names(struct database *database, bool is_ambiguous, struct error *error)
{
    sqlite3_stmt *row = database_select(database, "SELECT group_concat(it, '; ') FROM (SELECT DISTINCT "
                                                  "printf('%s with %s on %s', cluster, mpi, cpu) AS it "
                                                  "FROM runs WHERE command = 'tune')");
    if (!database_next(database, &row))
        return database_check(database, error) && error_set(error, "%s: unreadable", database_path(database));
    if (sqlite3_column_type(row, 0) == SQLITE_NULL)
        error_format(error, "nothing has been tuned yet; run 'tutti tune' with this --db");
    else
        error_format(error, "%s; choose with --cluster, --mpi and --cpu among: %s",
                     is_ambiguous ? "several clusters were tuned" : "no such cluster was tuned",
                     database_text(row, 0));
    sqlite3_finalize(row);
    return error_prefix(error, "%s", database_path(database));
}

static void read_cluster(sqlite3_stmt *row, struct table_cluster *cluster)
{
    char *const fields[] = {cluster->name, cluster->cpu, cluster->mpi, cluster->tuned};
    for (int column = 0; column < 4; column++)
        snprintf(fields[column], TABLE_NAME_CAPACITY, "%s", database_text(row, column));
}

bool runs_find_cluster(struct database *database, const struct cluster_selection *selection,
                       struct table_cluster *cluster, struct error *error)
{
    sqlite3_stmt *row =
        database_select(database,
                        "WITH selected AS (SELECT * FROM runs WHERE command = 'tune' AND ifnull(cluster = ?, "
                        "1) AND selects(mpi, ?) "
                        "AND selects(cpu, ?)) SELECT cluster, cpu, mpi, date(started), (SELECT "
                        "count(DISTINCT cluster) FROM selected) "
                        "FROM selected ORDER BY run DESC LIMIT 1",
                        SQL_TEXT(selection->name), SQL_TEXT(selection->mpi), SQL_TEXT(selection->cpu));
    const int names = database_next(database, &row) ? sqlite3_column_int(row, 4) : 0;
    if (names == 1)
        read_cluster(row, cluster);
    sqlite3_finalize(row);
    return names == 1 || refuse_with_names(database, names > 1, error);
}

bool runs_list_clusters(struct database *database, struct cluster_record **records, size_t *count,
                        struct error *error)
{
    sqlite3_stmt *row = database_select(
        database,
        "SELECT name, cpu, mpi, date(max(started)), max(EXISTS (SELECT 1 FROM cases WHERE run_id = r.id AND "
        "current AND "
        "family = 'tutti')), (SELECT iif(finished IS NULL, id, 0) FROM run_records WHERE cluster_id = c.id "
        "AND command = "
        "'tune' ORDER BY id DESC) FROM clusters c JOIN run_records r ON cluster_id = c.id WHERE ranks > 0 "
        "GROUP BY c.id ORDER BY max(r.id) DESC");
    *records = NULL;
    for (*count = 0; database_next(database, &row); ++*count) {
        struct cluster_record *grown = array_grow(*records, *count, sizeof *grown);
        if (!grown) {
            sqlite3_finalize(row);
            return error_set(error, "out of memory");
        }
        *records = grown;
        read_cluster(row, &grown[*count].cluster);
        grown[*count].has_winners = sqlite3_column_int(row, 4);
        grown[*count].unfinished_run = sqlite3_column_int64(row, 5);
    }
    return database_check(database, error);
}
