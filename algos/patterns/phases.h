/* Generators that other algorithms use as phases. Each is defined in its own algorithm's file. */
#pragma once

#include "algos/schedule.h"

generator barrier_dissemination_generate;
generator allreduce_recursive_doubling_generate;
generator allgather_bruck_generate;
generator alltoall_bruck_generate;
generator reduce_scatter_recursive_halving_generate;
generator gather_linear_generate;
generator scatter_linear_generate;
