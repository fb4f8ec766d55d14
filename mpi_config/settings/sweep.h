/* Launches jobs for each setting, in interleaved rounds, and recommends one. Each launch is stored when it
 * ends. */
#pragma once

#include "job/launcher.h"
#include "mpi_config/settings/trial.h"
#include "table/table.h"

struct settings_sweep {
    const struct settings *settings;
    const struct launcher *launcher;
    struct database *database;
    struct table_cluster cluster;
    enum goal goal;
    int repeats;
    int sizes[TRIAL_SIZE_LIMIT], size_count; /* job sizes for memory growth; none means automatic */
    int projected_ranks;                     /* 0 means automatic */

    /* Results */
    int64_t run;
    int nodes, ranks;
    bool default_lacks_something; /* if so, that complaint says nothing about a setting */
    struct setting_trial *trials; /* one for each setting, the default's first; the caller frees them */
    const struct setting_trial
        *challenger;           /* the best in the search, or NULL if none was well ahead of the default */
    struct setting as_written; /* the challenger's, with the transports for GPUs; the caller frees it */
    double fresh_gain;         /* its gain on fresh launches, made after the search */
    const struct setting_trial *recommended;
};

/* Runs the sweep, with progress on stderr. A setting that fails is only recorded; the sweep fails if the
 * default cannot be measured. */
bool settings_sweep_run(struct settings_sweep *sweep, struct error *error);
