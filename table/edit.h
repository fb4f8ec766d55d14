/* Changes a table's text in place, so that its comments and the layout of all other lines stay. */
#pragma once

#include "table/table.h"

/* Returns `text`, a valid table or empty, changed to say what `wanted` says. The caller frees the result,
 * which is NULL on failure. `wanted` must have every collective that the text has.
 *
 * Where lines cannot be changed one by one, as in JSON or when an anchor would go, the result has the
 * standard layout, with all comments at its top. */
char *table_edit(const char *text, size_t length, const struct table *wanted, struct error *error);
