/* What `tutti export` says of the rules that it wrote, and of the algorithms that it left out. */
#pragma once

#include "mpi_config/export/selection.h"

void export_summary_print(const struct selection *selection, struct database *database,
                          const struct table_cluster *cluster);
