/* The checks of a table's rules that need no job. */
#pragma once

#include "table/table.h"

/* Fails for an unknown algorithm, and for a parameter that it does not take or that is out of range. */
bool validity_check_choice(enum section kind, enum collective collective, const struct choice *choice,
                           struct error *error);

/* False if the places of the ranks rule the algorithm out at each of the entry's shapes, taken as evenly
 * filled. */
bool validity_suits_shapes(enum section kind, enum collective collective, const struct table_entry *entry,
                           const struct choice *choice);

/* Also fails if the algorithm can run at none of the entry's shapes, or needs a topology that the table
 * lacks. */
bool validity_check_rule(const struct table *table, enum section kind, enum collective collective,
                         const struct table_entry *entry, const struct table_rule *rule, struct error *error);

/* Checks a table's fabric file and every rule, and fails with the first fault. */
bool validity_check_table(const struct table *table, const char *path, struct error *error);

/* Loads a table and checks it likewise, but prints each fault and returns their number. Adds the number of
 * rules to `rule_count`. */
int validity_check_file(const char *path, int *rule_count);
