/* Generators that other algorithms use as phases, and their costs. Each is defined in its own algorithm's
 * file. */
#pragma once

#include "algos/schedule.h"

generator barrier_dissemination_generate;
generator bcast_knomial_generate;
generator reduce_knomial_generate;
generator allreduce_recursive_doubling_generate;
generator allgather_bruck_generate;
generator alltoall_bruck_generate;
generator reduce_scatter_recursive_halving_generate;
generator gather_linear_generate;
generator scatter_linear_generate;

/* The rounds of Bruck's allgather alone. The input is the whole row, with this rank's block at its start, and
 * only the lengths of the output's blocks are read. */
generator allgather_bruck_fill_row;

cost_function barrier_dissemination_cost;
cost_function allreduce_recursive_doubling_cost;
cost_function allreduce_rabenseifner_cost;
cost_function allgather_bruck_cost;
cost_function alltoall_bruck_cost;
cost_function reduce_scatter_recursive_halving_cost;
cost_function gather_linear_cost;       /* also a scatter's */
cost_function gather_knomial_cost;      /* likewise */
cost_function gather_hierarchical_cost; /* likewise */
