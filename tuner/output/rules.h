/* Turns stored decisions into a decision table. */
#pragma once

#include "db/results.h"

/* Converts one series' winners to rules, and returns their number; `rules` needs room for `count`. Adjacent
 * sizes with the same choice share a rule, which ends about halfway to the next rule's first size. Only sizes
 * and speed-ups are set; `firsts[i]` is the index of rule i's first winner. */
size_t rules_merge(const struct measurement *winners, size_t count, struct table_rule *rules, size_t *firsts);

/* Builds a table, without a fabric, from the current winners of all the cluster's runs. The caller frees it,
 * even after a failure. */
bool rules_derive_table(struct database *database, const struct table_cluster *cluster, struct table *table,
                        struct error *error);

/* Writes that table to `path`, with its fabric file beside it. Fails if the cluster has no winners, and then
 * leaves an existing table unchanged. */
bool rules_save_table(struct database *database, const struct table_cluster *cluster, const char *path,
                      struct error *error);
