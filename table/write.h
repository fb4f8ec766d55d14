/* The pieces of the standard layout, for table/edit.c. `indent` is the column of the first character. */
#pragma once

#include "table/table.h"

enum table_setting { TABLE_CLUSTER, TABLE_MEMORY, TABLE_TOPOLOGY, TABLE_SETTING_COUNT };

/* Writes nothing for a setting that the table leaves out. Fails for text that is not UTF-8. */
bool table_write_setting(FILE *stream, const struct table *table, enum table_setting setting,
                         struct error *error);

void table_write_rule(FILE *stream, int indent, const struct table_rule *rule);
void table_write_entry(FILE *stream, int indent, const struct table_entry *entry);
void table_write_collective(FILE *stream, int indent, enum collective collective,
                            const struct table_entries *entries);

/* Writes nothing if the table has no entries for this kind of memory. */
void table_write_section(FILE *stream, const struct table *table, enum section kind);
