/* What the tuner measured and decided. */
#pragma once

#include "db/database.h"
#include "table/table.h"

#define FAMILY_TUTTI "tutti" /* the runtime's algorithms */
#define FAMILY_MPI "mpi"     /* the MPI library's own */

/* One collective at one shape: the sizes of a series are decided together. */
struct series {
    const char *family;
    enum memory_kind buffers;
    enum collective collective;
    struct shape shape;
};

/* Bytes a rank. */
struct memory_use {
    size_t scratch_bytes, shared_bytes, pinned_bytes;
};

static inline size_t memory_use_total(const struct memory_use *use)
{
    return use->scratch_bytes + use->shared_bytes + use->pinned_bytes;
}

enum stage {
    STAGE_SEARCH,  /* all candidates */
    STAGE_FINAL,   /* the best few, again later */
    STAGE_CONFIRM, /* the pick against native, on samples that had no part in picking it */
    STAGE_COUNT
};

enum outcome { OUTCOME_OK, OUTCOME_WRONG, OUTCOME_HUNG, OUTCOME_CRASHED, OUTCOME_COUNT };

/* One candidate in one race. The times are zero unless the outcome is OUTCOME_OK. */
struct measurement {
    size_t bytes;
    enum stage stage;
    int pass; /* a stage visits each size several times, and each visit is one race */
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

/* False when out of memory. */
bool measurements_append(struct measurements *list, const struct measurement *item);

/* How many items from `first` on are of one race. */
size_t measurements_race_length(const struct measurements *list, size_t first);

/* One transaction. */
bool results_store(struct database *database, int64_t run, const struct series *series,
                   const struct measurement *items, size_t count, struct error *error);

/* One transaction. Makes each of `winners`, which are stored already and ascend in size, the decision at its
 * size. They replace the cluster's earlier decisions over that range of sizes. */
bool results_decide(struct database *database, int64_t run, const struct series *series,
                    const struct measurement *winners, size_t count, struct error *error);

/* All that a run measured of a series, in the order taken, and whether it went on to decide it. */
bool results_load(struct database *database, int64_t run, const struct series *series,
                  struct measurements *measurements, bool *decided, struct error *error);

/* Calls `visit` for each series of a family that any run decided on a cluster, with the current winners in
 * ascending order of size. Stops at the first false. */
typedef bool results_visitor(void *context, const struct series *series, const struct measurement *winners,
                             size_t count, struct error *error);
bool results_visit_winners(struct database *database, const struct table_cluster *cluster, const char *family,
                           results_visitor *visit, void *context, struct error *error);

/* The --memory of the cluster's latest run that decided any of the runtime's algorithms, and the text of the
 * latest fabric file (NULL if there is none), which the caller frees. */
bool results_table_settings(struct database *database, const struct table_cluster *cluster,
                            size_t *memory_bytes, char **fabric, struct error *error);
