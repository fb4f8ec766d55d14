/* The GPU code's variables, which may differ from rank to rank. */
#pragma once

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

/* Returns whether the variable is 1 or 0, and warns once of any other value. */
static inline bool gpu_setting(const char *name, bool *value)
{
    static bool has_warned;
    const char *given = getenv(name);
    if (!given || !*given)
        return false;
    *value = strcmp(given, "1") == 0;
    if (*value || strcmp(given, "0") == 0)
        return true;
    if (!has_warned)
        error_print("%s is ignored: use 1 or 0, not '%s'", name, given);
    has_warned = true;
    return false;
}
