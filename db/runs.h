/* Clusters and runs. Every command that stores results starts a run, and stores them under its id. */
#pragma once

#include "db/database.h"
#include "table/table.h"

struct run_description {
    const struct table_cluster *cluster; /* its name, cpu and mpi identify it */
    const char *command;                 /* "tune", "probe" or "settings" */
    const char *arguments;               /* the command line, for display; may be NULL */
    int nodes, ranks;
    size_t memory_bytes;   /* --memory, or 0 */
    const char *plan;      /* the scope, which --resume must match; may be NULL */
    const char *fabric;    /* the text of the fabric file that belongs beside the table; may be NULL */
    const char *profile;   /* the text of the profile that it follows; may be NULL */
    double budget_seconds; /* or 0 */
};

/* Record the start and the end of a run. Each uses one transaction; runs_finish may also be called inside the
 * caller's. */
bool runs_start(struct database *database, const struct run_description *description, int64_t *run,
                struct error *error);
bool runs_finish(struct database *database, int64_t run, struct error *error);

struct run_record {
    int64_t id; /* 0 if there is no such run */
    bool finished;
    char tuned[TABLE_NAME_CAPACITY];           /* the date of the cluster's latest `tune` run */
    char *arguments, *plan, *fabric, *profile; /* the caller frees them; the last two may be NULL */
    double budget_seconds;
};

/* Finds the cluster's latest `tune` run. Unless `plan` is NULL, only runs with that plan count. */
bool runs_find_latest(struct database *database, const struct table_cluster *cluster, const char *plan,
                      struct run_record *record, struct error *error);

/* What the user typed to pick clusters: a whole name, and parts of an MPI's and a processor's. NULL picks
 * all. */
struct cluster_selection {
    const char *name, *mpi, *cpu;
};

/* Finds the cluster of the latest selected `tune` run, and sets its `tuned` to that run's date. Fails,
 * listing what was tuned, if there is none, or if the selected clusters have several names. */
bool runs_find_cluster(struct database *database, const struct cluster_selection *selection,
                       struct table_cluster *cluster, struct error *error);

/* A cluster that a job has run on. */
struct cluster_record {
    struct table_cluster cluster; /* `tuned` is the date of its latest run */
    bool has_winners;
    int64_t unfinished_run; /* its latest `tune` run if that is unfinished, or 0 */
};

/* Lists them, the one with the latest run first. The caller frees `*records`, even after a failure. */
bool runs_list_clusters(struct database *database, struct cluster_record **records, size_t *count,
                        struct error *error);

/* The id of the row in `clusters`, or 0. */
int64_t runs_cluster_id(struct database *database, const struct table_cluster *cluster);
