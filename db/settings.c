#include "db/settings.h"

#include <limits.h>

bool settings_store(struct database *database, int64_t run, const struct setting_record *record,
                    struct error *error)
{
    enum { LEADING = 8 };
    struct sql_value values[LEADING + FIGURE_COUNT + 1] = {
        SQL_INTEGER(run),           SQL_TEXT(record->setting),
        SQL_TEXT(record->kind),     SQL_TEXT(record->environment),
        SQL_TEXT(record->workload), SQL_TEXT(record->status),
        SQL_TEXT(record->detail),   SQL_TEXT(record->recommended_for),
    };
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        values[LEADING + figure] = SQL_REAL(record->figures[figure]);
    database_begin(database);
    database_run_with(database,
                      "INSERT INTO setting_records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, round(?), "
                      "round(?), round(?), round(?), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                      values);
    return database_commit(database, error);
}

bool settings_store_fit(struct database *database, int64_t run, const char *setting,
                        const struct memory_fit *fit, struct error *error)
{
    database_begin(database);
    database_run(database, "INSERT INTO memory_fits VALUES (?, ?, ?, ?, ?)", SQL_INTEGER(run),
                 SQL_TEXT(setting), SQL_REAL(fit->base_bytes), SQL_REAL(fit->bytes_per_peer),
                 SQL_INTEGER(fit->ranks));
    return database_commit(database, error);
}

int settings_cluster_cores(struct database *database, const char *cluster)
{
    return (int)database_integer(database,
                                 "SELECT min(?, max(max(p.fabric_hosts, p.nodes) * h.cores)) FROM probes p "
                                 "JOIN hosts h ON h.run = p.run AND h.kind = 0 WHERE p.cluster = ?",
                                 SQL_INTEGER(INT_MAX), SQL_TEXT(cluster));
}
