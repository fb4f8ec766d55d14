/* Writes the env.sh that enables a configuration. Any POSIX shell can source it. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct env_script {
    const char *command;            /* the subcommand that writes it */
    const char *comment;            /* one line */
    const char *const *assignments; /* "NAME=VALUE", with a valid name and any value */
    size_t count;
};

/* Creates `folder` and its parents. Returns its absolute path, which the caller frees, or NULL on failure. */
char *env_script_make_folder(const char *folder, struct error *error);

/* Fails if `path` cannot be written, or holds a script that `command` did not write. */
bool env_script_can_save(const char *path, const char *command, struct error *error);

/* Writes the script atomically. */
bool env_script_save(const char *path, const struct env_script *script, struct error *error);
