/* --launcher, --timeout and --db, for the commands that start jobs of their own. */
#pragma once

#include "job/launcher.h"

#include <argp.h>

struct launching {
    const char *command; /* NULL for the local cores */
    double timeout_seconds;
    const char *database_path;
};

/* An argp child, whose input is a struct launching. */
extern const struct argp_child launching_options[];

/* Opens the launcher. Fails if this process is itself part of a job, since every rank would then launch
 * jobs. */
bool launching_open(const struct launching *launching, struct launcher *launcher, struct error *error);
