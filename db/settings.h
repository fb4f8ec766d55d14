/* What `tutti settings` measured. The tables and views are in db/schema/1-settings.sql. */
#pragma once

#include "db/database.h"

/* In the order of their columns. Memory is the mean over the ranks; rates are sums over the job. */
enum figure {
    FIGURE_NODES,
    FIGURE_RANKS,
    FIGURE_START_PSS_BYTES,
    FIGURE_START_PEAK_BYTES,
    FIGURE_TRAFFIC_PSS_BYTES,
    FIGURE_TRAFFIC_PEAK_BYTES,
    FIGURE_LATENCY_SECONDS,
    FIGURE_BYTES_PER_SECOND,
    FIGURE_MIX_SECONDS, /* the geometric mean of a mix of transfers and collectives */
    FIGURE_PROCESS_MESSAGES,
    FIGURE_PROCESS_COLLECTIVES,
    FIGURE_SHARED_MESSAGES,
    FIGURE_SHARED_COLLECTIVES,
    FIGURE_SEPARATE_MESSAGES,
    FIGURE_SEPARATE_COLLECTIVES,
    FIGURE_THREADED_RANKS,
    FIGURE_THREADS,
    FIGURE_OVERSUBSCRIBED,
    FIGURE_COUNT
};

struct setting_record {
    const char *setting, *kind, *environment, *workload, *status, *detail;
    const char *recommended_for; /* or NULL */
    const double *figures;       /* FIGURE_COUNT of them, NaN where not measured */
};

/* A rank's memory as a straight line in the job's size, to be read off at `ranks`. */
struct memory_fit {
    double base_bytes, bytes_per_peer;
    int ranks;
};

bool settings_store(struct database *database, int64_t run, const struct setting_record *record,
                    struct error *error);
bool settings_store_fit(struct database *database, int64_t run, const char *setting,
                        const struct memory_fit *fit, struct error *error);

/* The cores of all the hosts that any probe found in the cluster of this name, or 0. */
int settings_cluster_cores(struct database *database, const char *cluster);
