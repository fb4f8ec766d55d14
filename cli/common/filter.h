/* The options that pick rows of the database, for the commands that read it. */
#pragma once

#include "db/query.h"

#include <argp.h>

/* An argp key for each filter; a command's own long options start at FILTER_KEY(FILTER_COUNT). */
#define FILTER_KEY(filter) (0x100 + (filter))

/* Sets the filter that `key` stands for, or ends the program as misused. ARGP_ERR_UNKNOWN for other keys. */
error_t filter_parse_option(int key, char *argument, struct argp_state *state, struct query_filters *filters);

/* Opens a database to read, and checks that it holds what the filters name. */
struct database *filter_open_database(const char *path, const struct query_filters *filters,
                                      struct error *error);
