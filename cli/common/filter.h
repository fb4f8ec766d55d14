/* The options that filter rows, for the commands that read the database. */
#pragma once

#include "db/query.h"

#include <argp.h>

/* An argp key for each filter; a command's own long options start at FILTER_KEY(FILTER_COUNT). */
#define FILTER_KEY(filter) (0x100 + (filter))

#define FILTER_MPI_AND_CPU_OPTIONS                                                                           \
    {"mpi", FILTER_KEY(FILTER_MPI), "TEXT", 0, "The MPI whose name has TEXT in it, such as openmpi-4.1", 0}, \
    {                                                                                                        \
        "cpu", FILTER_KEY(FILTER_CPU), "TEXT", 0, "The processor whose name has TEXT in it, such as 7763", 0 \
    }

/* Sets the filter for `key`, or exits with EXIT_MISUSE if the argument is invalid. Returns ARGP_ERR_UNKNOWN
 * for other keys. */
error_t filter_parse_option(int key, char *argument, struct argp_state *state, struct query_filters *filters);

/* Opens a database read-only, and checks that the runs and the cluster named by the filters exist. */
struct database *filter_open_database(const char *path, const struct query_filters *filters,
                                      struct error *error);
