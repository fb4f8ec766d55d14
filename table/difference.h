/* Compares tables, and names their parts for people. */
#pragma once

#include "table/table.h"

enum { TABLE_PLACE_CAPACITY = 192 };

/* Whether they say the same, speed-ups included, wherever in a file they stand. */
bool table_entries_equal(const struct table_entry *a, const struct table_entry *b);
bool table_equals(const struct table *a, const struct table *b);

/* The entry with the same nodes and ppn as `like`, or NULL. */
const struct table_entry *table_find_entry(const struct table_entries *entries,
                                           const struct table_entry *like);

/* Names some sizes of an entry, as in "bcast, nodes 1, ppn 2, above 1KiB up to 64KiB". Returns `text`. */
const char *table_format_place(enum section kind, enum collective collective, const struct table_entry *entry,
                               size_t first_bytes, size_t last_bytes, char text[TABLE_PLACE_CAPACITY]);

/* Prints a line for each setting and each range of sizes at which jobs get something else from `after` than
 * from `before`. Returns the number of lines. */
size_t table_print_changes(const struct table *before, const struct table *after, FILE *stream);
