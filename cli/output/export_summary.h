/* Prints the rules that `tutti export` wrote, and the algorithms that it left out. */
#pragma once

#include "mpi_config/export/ruleset.h"

void export_summary_print(const struct ruleset *ruleset, struct database *database,
                          const struct table_cluster *cluster);
