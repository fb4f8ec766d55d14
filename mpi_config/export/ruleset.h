/* Which of an MPI library's own algorithms to pick where, before it is put in that library's words. */
#pragma once

#include "db/results.h"
#include "mpi_config/native/library.h"

/* Plain data, so that it can be sent between ranks. Every range includes both its ends. */
struct export_rule {
    enum collective collective;
    struct shape shape; /* as measured: its ranks and ppn are the least that the rule covers */
    int most_ranks, most_ppn;
    size_t from_bytes, to_bytes, measured_bytes; /* the range means nothing without a shared size */
    int variant;                                 /* its number, or RULESET_DEFAULT */
    double speedup;
};

enum { RULESET_DEFAULT = -1 };

/* Starts as {library}. */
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

/* A results_visitor, whose context is the selection. Winners that are unknown or unsafe become the default.
 */
bool ruleset_add_series(void *context, const struct series *series, const struct measurement *winners,
                        size_t count, struct error *error);

/* After the last series: sorts the rules by collective, ranks, ppn and size, sets their reach, and leaves
 * only those that pick an algorithm. */
void ruleset_finish(struct ruleset *ruleset);

/* Both of those, for the native results of the cluster called `name` (NULL for the only one) with the MPI in
 * use. Says how to get such results if there are none. */
bool ruleset_load(struct database *database, const char *name, struct table_cluster *cluster,
                  struct ruleset *ruleset, struct error *error);
void ruleset_free(struct ruleset *ruleset);

/* A size in Tutti's terms as both libraries' files count it, for the collectives that they are given rules
 * for: some in bytes a rank, some over all ranks. */
size_t ruleset_library_bytes(const struct export_rule *rule, size_t bytes);

/* The first rule from `first` on that has another collective, rank count or ppn; at most `end`. */
const struct export_rule *ruleset_next_shape(const struct export_rule *first, const struct export_rule *end);
