/* Clusters and runs. Every command that stores results starts a run and files them under its id. */
#pragma once

#include "db/database.h"
#include "table/table.h"

struct run_description {
    const struct table_cluster *cluster; /* its name, cpu and mpi identify it */
    const char *command;                 /* "tune", "probe" or "settings" */
    const char *arguments;               /* as typed, for the reader; may be NULL */
    int nodes, ranks;
    size_t memory_bytes;   /* --memory, or 0 */
    const char *plan;      /* what a run must share with this one to resume it; may be NULL */
    const char *fabric;    /* the text of the fabric file that belongs beside the table; may be NULL */
    const char *profile;   /* the text of the profile that it follows; may be NULL */
    double budget_seconds; /* or 0 */
};

/* Each is one transaction; runs_finish may also be part of the caller's. */
bool runs_start(struct database *database, const struct run_description *description, int64_t *run,
                struct error *error);
bool runs_finish(struct database *database, int64_t run, struct error *error);

struct run_record {
    int64_t id; /* 0 if there is no such run */
    bool finished;
    char tuned[TABLE_NAME_CAPACITY]; /* the date of the cluster's latest `tune` run */
    char *plan, *fabric, *profile;   /* the caller frees them; the last two may be NULL */
    double budget_seconds;
};

/* The cluster's latest `tune` run, among those with this plan unless that is NULL. */
bool runs_find_latest(struct database *database, const struct table_cluster *cluster, const char *plan,
                      struct run_record *record, struct error *error);

/* The cluster of the latest `tune` run, among clusters called `name` unless that is NULL. Fails, listing the
 * names, if there is none, or if `name` is NULL and several names were tuned. `tuned` is that run's date. */
bool runs_find_cluster(struct database *database, const char *name, struct table_cluster *cluster,
                       struct error *error);

/* The id of the row in `clusters`, or 0. */
int64_t runs_cluster_id(struct database *database, const struct table_cluster *cluster);
