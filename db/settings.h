/* Stores the results of `tutti settings`. The tables and views are in db/schema/1-settings.sql. */
#pragma once

#include "db/database.h"

/* The figures of one launch, in column order. Memory is the mean over the ranks; rates are sums over the
 * job. */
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

/* A linear fit of memory per rank against job size, and the size to project it to. */
struct memory_fit {
    double base_bytes, bytes_per_peer;
    int ranks;
};

bool settings_store(struct database *database, int64_t run, const struct setting_record *record,
                    struct error *error);
bool settings_store_fit(struct database *database, int64_t run, const char *setting,
                        const struct memory_fit *fit, struct error *error);

/* The total cores of all probed hosts in the named cluster, or 0. */
int settings_cluster_cores(struct database *database, const char *cluster);
