/* What a site has calibrated, and what is stale or missing. */
#pragma once

#include "db/runs.h"
#include "table/folder.h"

enum status_state {
    STATUS_CALIBRATED,
    STATUS_STALE,
    STATUS_MISSING,
    STATUS_BROKEN,
    STATUS_UNUSED,
    STATUS_STATE_COUNT
};

struct status_row {
    enum status_state state;
    struct table_cluster cluster;
    const char *path; /* in the folder; NULL if missing */
    int collectives;
    char shapes[TABLE_NAME_CAPACITY]; /* "1x32 4x32" */
    struct error note;                /* what to do, or empty */
};

struct status_evidence {
    const struct folder *folder;
    const struct cluster_record *records; /* from the database */
    size_t record_count;
    const struct table_cluster *installed; /* the MPIs on this machine */
    size_t installed_count;
};

/* Gives a row for each table, and one for each pair of a known node type and a known MPI that has none. The
 * caller frees `*rows`, even after a failure. */
bool status_list(const struct status_evidence *evidence, struct status_row **rows, size_t *count,
                 struct error *error);

const char *status_state_name(enum status_state state);
