/* Turns stored decisions into rules, for the sizes that were measured and no others. */
#pragma once

#include "db/results.h"

/* Converts one series' winners to rules, and returns their number; `rules` needs room for `count`. Adjacent
 * sizes with the same choice share a rule, which ends about halfway to the next rule's first size. Only sizes
 * and speed-ups are set; `firsts[i]` is the index of rule i's first winner. */
size_t rules_merge(const struct measurement *winners, size_t count, struct table_rule *rules, size_t *firsts);

/* The number of winners, from the first, that are close enough in size to speak for the sizes between them.
 */
size_t rules_stretch_length(const struct measurement *winners, size_t count);

/* Which of a cluster's current winners to take. */
struct rules_source {
    struct database *database;
    const struct table_cluster *cluster;
    int64_t run;         /* 0 for all runs */
    size_t memory_bytes; /* winners that take more become native; 0 for no cap */
    bool only_over_cap;  /* nothing but those */
};

/* Fills a table in which the sizes without a measurement have a rule with an empty algorithm, for
 * tuner/output/merge.h. The caller frees it, even after a failure. */
bool rules_collect(const struct rules_source *source, struct table *measured, struct error *error);

/* Adds one such entry, for winners that are sorted by size. */
bool rules_add_series(struct table *table, const struct series *series, const struct measurement *winners,
                      size_t count, struct error *error);

/* Builds a table, without a fabric, from the current winners of all the cluster's runs. The caller frees it,
 * even after a failure. */
bool rules_derive_table(struct database *database, const struct table_cluster *cluster, struct table *table,
                        struct error *error);
