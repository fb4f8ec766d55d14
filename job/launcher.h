/* Starts MPI jobs as child processes, each under a time-out, for work that needs a new launch. */
#pragma once

#include "base/error.h"

#include <wordexp.h>

/* A job reports back with one line that starts with this. */
#define LAUNCH_RESULT_PREFIX "tutti-result:"

struct launcher {
    wordexp_t words;
    char *tool;      /* this program's absolute path */
    int local_ranks; /* the usual job size, or 0 if the command line has its own */
    double timeout_seconds;
};

enum launch_status { LAUNCH_OK, LAUNCH_CRASHED, LAUNCH_HUNG };

struct launch {
    enum launch_status status;
    char result[1024];    /* what followed the prefix, or "". A job that failed at its end has one too */
    char complaint[256];  /* the most telling line of its other output, or "" */
    bool lacks_something; /* the complaint says that something is "not available" */
};

/* `command` is split into words as a shell would, but runs nothing. */
bool launcher_open(const char *command, int local_ranks, double timeout_seconds, struct launcher *launcher,
                   struct error *error);
void launcher_close(struct launcher *launcher);

/* Runs `program`, a list of words ended by NULL, on `ranks` ranks; 0 means the usual job size. No shell sees
 * the words. Fails only if this process lacks the resources to try. */
bool launcher_run(const struct launcher *launcher, int ranks, const char *const *program,
                  struct launch *launch, struct error *error);

/* For the ranks of such a job: end this process after `seconds`, and have the launch count as hung. Ranks
 * that the launcher loses track of then never outlive the time-out. A later call replaces the earlier. */
void launcher_expire_after(double seconds);

/* The same, for a rank that has given its result: some transports hang in MPI_Finalize, which need not cost
 * the whole time-out. */
void launcher_expire_soon(double timeout_seconds);
