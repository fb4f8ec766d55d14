/* The summary that `tutti tune` prints when it has finished. */
#pragma once

#include "tuner/scope/scope.h"

/* Prints one family's confirmed speed-ups, for the collectives and shapes in `scope`. */
bool summary_print_speedups(struct database *database, const struct table_cluster *cluster,
                            const char *family, const struct scope *scope, struct error *error);

/* Prints how to use the table in a job script. */
void summary_print_usage(const char *table_path);
