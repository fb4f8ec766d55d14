/* The summary that `tutti tune` prints when it has finished. */
#pragma once

#include "tuner/scope/scope.h"

struct summary_request {
    struct database *database;
    const struct table_cluster *cluster;
    int64_t run;
    const struct scope *scope;
};

/* Prints the speed-ups that the run confirmed for one family. */
bool summary_print_speedups(const struct summary_request *request, const char *family, struct error *error);

/* Prints how to use the table in a job script. */
void summary_print_usage(const char *table_path);
