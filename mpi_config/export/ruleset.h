/* Rules that select among an MPI library's own algorithms, independent of its file format. */
#pragma once

#include "db/results.h"
#include "db/runs.h"
#include "mpi_config/native/library.h"

/* Holds no pointers, so ranks can send it as bytes. Ranges include both ends. */
struct export_rule {
    enum collective collective;
    struct shape shape; /* as measured; the fewest ranks and ppn that the rule covers */
    int most_ranks, most_ppn;
    size_t from_bytes, to_bytes, measured_bytes; /* the range is unused if ranks may differ in size */
    int variant;                                 /* its number, or RULESET_DEFAULT */
    double speedup;
};

enum { RULESET_DEFAULT = -1 };

/* Initialize it as {library}. */
struct ruleset {
    const struct native_library *library;
    struct export_rule *rules;
    size_t count;
    size_t disputed; /* rules left out because placements of one rank count disagree */
};

static inline int ruleset_ranks(const struct export_rule *rule)
{
    return rule->shape.nodes * rule->shape.ppn;
}

/* A results_visitor that adds a series' rules; `context` is the ruleset. Winners that are unknown or unsafe
 * are replaced by the library's default. */
bool ruleset_add_series(void *context, const struct series *series, const struct measurement *winners,
                        size_t count, struct error *error);

/* Call it after the last series. Sorts the rules by collective, ranks, ppn and size, sets the range of shapes
 * that each covers, and drops those that keep the default. */
void ruleset_finish(struct ruleset *ruleset);

/* Builds a finished ruleset from the stored results for the MPI in use, on the selected cluster.
 * If there are no results, the error says how to get them. */
bool ruleset_load(struct database *database, const struct cluster_selection *selection,
                  struct table_cluster *cluster, struct ruleset *ruleset, struct error *error);
void ruleset_free(struct ruleset *ruleset);

/* Converts one of Tutti's message sizes to the size that both libraries' rule files use. Depending on the
 * collective, that is bytes per rank or bytes over all ranks. */
size_t ruleset_library_bytes(const struct export_rule *rule, size_t bytes);

/* Returns the first rule after `first` with a different collective, rank count or ppn, or else `end`. */
const struct export_rule *ruleset_next_shape(const struct export_rule *first, const struct export_rule *end);
