/* Stores and loads the tuner's measurements and winners. */
#pragma once

#include "db/database.h"
#include "table/table.h"

#include <string.h>

#define FAMILY_TUTTI "tutti" /* the runtime's algorithms */
#define FAMILY_MPI "mpi"     /* the MPI library's own */

/* One collective at one shape, over all message sizes. The winners of a series are selected together. */
struct series {
    const char *family;
    enum section buffers;
    enum collective collective;
    struct shape shape;
};

/* Whether its winner may change with the size. Size classes take a vote, which pays only between nodes. */
static inline bool series_has_sizes(const struct series *series)
{
    return collective_traits[series->collective].sized ||
           (collective_has_sizes(series->collective) && series->shape.nodes > 1 &&
            series->buffers != SECTION_DEVICE && strcmp(series->family, FAMILY_TUTTI) == 0);
}

/* In bytes per rank. */
struct memory_use {
    size_t scratch_bytes, shared_bytes, pinned_bytes;
};

static inline size_t memory_use_total(const struct memory_use *use)
{
    return use->scratch_bytes + use->shared_bytes + use->pinned_bytes;
}

enum stage {
    STAGE_SEARCH,  /* all candidates */
    STAGE_FINAL,   /* the best few, measured again later */
    STAGE_CONFIRM, /* the selected candidate against native, on fresh samples */
    STAGE_COUNT
};

enum outcome { OUTCOME_OK, OUTCOME_WRONG, OUTCOME_HUNG, OUTCOME_CRASHED, OUTCOME_COUNT };

/* One candidate in one race. The times are zero unless the outcome is OUTCOME_OK. */
struct measurement {
    size_t bytes;
    enum stage stage;
    int pass;                          /* a stage runs one race per size and pass */
    char choice[CHOICE_TEXT_CAPACITY]; /* "ALGORITHM" or "ALGORITHM:key=value:..." */
    enum outcome outcome;
    int samples;
    double seconds, low_seconds, high_seconds; /* the median and the quartiles */
    double speedup;                            /* over native, in the same rounds */
    struct memory_use memory;
};

/* The caller frees `items`. */
struct measurements {
    struct measurement *items;
    size_t count;
};

const char *results_outcome_name(enum outcome outcome);

/* Appends a copy of `item`. Returns false when out of memory. */
bool measurements_append(struct measurements *list, const struct measurement *item);

/* The number of consecutive items, starting at `first`, that belong to one race. */
size_t measurements_race_length(const struct measurements *list, size_t first);

/* Stores measurements, in one transaction. */
bool results_store(struct database *database, int64_t run, const struct series *series,
                   const struct measurement *items, size_t count, struct error *error);

/* Marks `winners` as the decisions at their sizes, replacing the cluster's earlier decisions over that range
 * of sizes. They must be stored already, and sorted by size. Uses one transaction. */
bool results_decide(struct database *database, int64_t run, const struct series *series,
                    const struct measurement *winners, size_t count, struct error *error);

/* Loads a run's measurements of a series, in the order taken. `decided` tells whether the run also stored
 * winners for it. */
bool results_load(struct database *database, int64_t run, const struct series *series,
                  struct measurements *measurements, bool *decided, struct error *error);

/* Calls `visit` for each of a family's series that has winners on the cluster, with the current winners
 * sorted by size. Stops when `visit` returns false. */
typedef bool results_visitor(void *context, const struct series *series, const struct measurement *winners,
                             size_t count, struct error *error);
bool results_visit_winners(struct database *database, const struct table_cluster *cluster, const char *family,
                           results_visitor *visit, void *context, struct error *error);

/* The same for the current winners of one of its runs, or of all if `run` is 0. */
bool results_visit_run(struct database *database, const struct table_cluster *cluster, int64_t run,
                       const char *family, results_visitor *visit, void *context, struct error *error);

/* One candidate in one of the current cases, over all its races. */
struct typical_time {
    struct shape shape;
    size_t bytes;
    char choice[CHOICE_TEXT_CAPACITY];
    int samples;
    double seconds;
};

/* Loads those of a collective's host buffers on several nodes, by ppn, then by nodes, then by size. It leaves
 * out an algorithm that has failed in any of them. The caller frees `*times`, even after a failure. */
bool results_load_typical(struct database *database, const struct table_cluster *cluster,
                          enum collective collective, struct typical_time **times, size_t *count,
                          struct error *error);

struct winner_filter {
    size_t first_bytes, last_bytes;
    const char *choice; /* NULL for any */
    int64_t except_run; /* or 0 */
};

/* The number of a series' cases that the cluster's runs have decided so, including those replaced since. */
int64_t results_count_winners(struct database *database, const struct table_cluster *cluster,
                              const struct series *series, const struct winner_filter *filter);

/* Returns the --memory of the cluster's latest run that has winners among the runtime's algorithms, and the
 * text of the latest fabric file, or NULL. The caller frees `*fabric`. */
bool results_table_settings(struct database *database, const struct table_cluster *cluster,
                            size_t *memory_bytes, char **fabric, struct error *error);
