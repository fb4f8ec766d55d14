/* Lays measured rules over a table. */
#pragma once

#include "table/table.h"

/* Changes `table` at the shapes and sizes for which `measured`, from rules_collect, has an algorithm. All
 * others keep what they had: their own rule, the nearest shape's, or native. Rules marked `by_hand` stay, and
 * `notes`, unless NULL, gets a line for each that the measurements would have changed. Fails when out of
 * memory. */
bool merge_measured(struct table *table, const struct table *measured, FILE *notes, struct error *error);
