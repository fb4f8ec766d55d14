/* Writes the env.sh that enables a configuration. Any POSIX shell can source it. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct env_script {
    const char *command;            /* the subcommand that writes it */
    const char *comment;            /* one line */
    const char *const *assignments; /* "NAME=VALUE", with a valid name and any value */
    size_t count;
    const char *guard; /* NULL, or shell code that prints why nothing may be set, and else nothing */
};

/* Fails if `path` cannot be written, or holds a script that `command` did not write for some version of
 * `mpi`, which a script's comment must therefore name. */
bool env_script_can_save(const char *path, const char *command, const char *mpi, struct error *error);

/* Writes the script atomically. */
bool env_script_save(const char *path, const struct env_script *script, struct error *error);
