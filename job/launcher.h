/* Runs MPI jobs as child processes with a time-out, for measurements that need a fresh launch. */
#pragma once

#include "base/error.h"

#include <wordexp.h>

/* A job returns its result by printing one line with this prefix. */
#define LAUNCH_RESULT_PREFIX "tutti-result:"

struct launcher {
    wordexp_t words;
    char *tool;      /* this program's absolute path */
    int local_ranks; /* the default job size, or 0 if the command line sets one */
    double timeout_seconds;
};

enum launch_status { LAUNCH_OK, LAUNCH_CRASHED, LAUNCH_HUNG };

struct launch {
    enum launch_status status;
    char result[1024];    /* the text after the prefix, or ""; may be set even if the job then failed */
    char complaint[256];  /* the most relevant line of its other output, or "" */
    bool lacks_something; /* the complaint says that something is "not available" */
};

/* `command` is the launcher with its options. It is split into words as by a shell, but without command
 * substitution. */
bool launcher_open(const char *command, int local_ranks, double timeout_seconds, struct launcher *launcher,
                   struct error *error);
void launcher_close(struct launcher *launcher);

/* Runs `program`, a NULL-terminated argument list, on `ranks` ranks; 0 means the default job size. No shell
 * interprets the arguments. A job that crashes or hangs is reported in `launch`; the call itself fails only
 * if this process lacks the resources to start one. */
bool launcher_run(const struct launcher *launcher, int ranks, const char *const *program,
                  struct launch *launch, struct error *error);

/* Called by the ranks of such a job. Ends the process after `seconds` and makes the launch count as hung, so
 * that ranks orphaned by the launcher do not outlive the time-out. A later call replaces the deadline. */
void launcher_expire_after(double seconds);

/* Shortens that deadline once a rank has printed its result. Some transports hang in MPI_Finalize, which
 * should not cost the whole time-out. */
void launcher_expire_soon(double timeout_seconds);
