/* What a finished run tells its user. */
#pragma once

#include "tuner/scope/scope.h"

/* The confirmed speed-ups of one family, for the collectives and shapes on the agenda. */
bool summary_print_speedups(struct database *database, const struct table_cluster *cluster,
                            const char *family, const struct scope *scope, struct error *error);

/* The line for a job script. */
void summary_print_usage(const char *table_path);
