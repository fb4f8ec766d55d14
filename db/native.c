#include "db/native.h"

bool native_results_find(struct database *database, const char *cpu, struct table_cluster *cluster)
{
    sqlite3_stmt *row = database_select(
        database,
        "SELECT c.cpu FROM clusters c JOIN run_records r ON r.cluster_id = c.id "
        "WHERE c.name = ? AND c.mpi = ? AND selects(c.cpu, ?) AND EXISTS (SELECT 1 FROM cases k WHERE "
        "k.run_id = r.id AND k.family = ? AND k.current) ORDER BY r.id DESC LIMIT 1",
        SQL_TEXT(cluster->name), SQL_TEXT(cluster->mpi), SQL_TEXT(cpu), SQL_TEXT(FAMILY_MPI));
    bool found = false;
    for (; database_next(database, &row); found = true)
        snprintf(cluster->cpu, sizeof cluster->cpu, "%s", database_text(row, 0));
    return found;
}

bool native_results_include(struct database *database, const struct table_cluster *cluster,
                            enum collective collective, const char *choice)
{
    return database_integer(database,
                            "SELECT EXISTS (SELECT 1 FROM measurements WHERE cluster = ? AND mpi = ? "
                            "AND family = ? AND collective = ? AND choice = ?)",
                            SQL_TEXT(cluster->name), SQL_TEXT(cluster->mpi), SQL_TEXT(FAMILY_MPI),
                            SQL_TEXT(collective_name(collective)), SQL_TEXT(choice));
}

bool native_results_exist(struct database *database, const char *mpi)
{
    return database_integer(
        database,
        "SELECT EXISTS (SELECT 1 FROM cases JOIN runs ON run = run_id WHERE family = ? AND mpi = ?)",
        SQL_TEXT(FAMILY_MPI), SQL_TEXT(mpi));
}
