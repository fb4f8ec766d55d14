/* Turns stored decisions into a decision table. */
#pragma once

#include "db/results.h"

/* Fills `rules`, which has room for `count`, from one series' winners, and returns how many it made.
 * Neighbours with one choice share a rule, and a rule ends about halfway to the next one's first size.
 * Only the sizes and speed-ups are set: `firsts[i]` is the index of the first winner of rule i. */
size_t rules_merge(const struct measurement *winners, size_t count, struct table_rule *rules, size_t *firsts);

/* What all of a cluster's runs add up to, without its fabric. The caller frees it, also after a failure. */
bool rules_derive_table(struct database *database, const struct table_cluster *cluster, struct table *table,
                        struct error *error);

/* Writes the table that all of a cluster's runs add up to, with its fabric file beside it. Fails, leaving an
 * old table as it was, if nothing has been decided for the cluster. */
bool rules_save_table(struct database *database, const struct table_cluster *cluster, const char *path,
                      struct error *error);
