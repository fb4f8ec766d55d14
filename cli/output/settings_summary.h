/* What `tutti settings` prints when its sweep has ended. */
#pragma once

#include "mpi_config/settings/sweep.h"

void settings_summary_print(const struct settings_sweep *sweep);
