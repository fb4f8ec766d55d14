/* The settings that `tutti settings` tries: the built-in list and a site's additions. docs/settings.md
 * describes the file format. */
#pragma once

#include "base/error.h"

#include <stddef.h>

enum { SETTING_NAME_CAPACITY = 64, SETTING_VARIABLE_LIMIT = 16, SETTING_LIMIT = 256 };

struct setting {
    char name[SETTING_NAME_CAPACITY], kind[SETTING_NAME_CAPACITY];
    /* With room for one that mpi_config/settings/transports.h adds. */
    char *assignments[SETTING_VARIABLE_LIMIT + 1]; /* "NAME=VALUE", without control characters */
    size_t assignment_count;
};

/* The first is "default", which sets nothing. */
struct settings {
    struct setting items[SETTING_LIMIT];
    size_t count;
};

/* Starts a list with the built-in settings for `mpi`, which is "mpich" or "openmpi". */
bool settings_start(const char *mpi, struct settings *settings, struct error *error);

/* Add a file's settings for `mpi`, from text or from a path. A setting replaces one of the same name from an
 * earlier file. Errors start with "NAME:LINE: ", and after one the list may only be freed. */
bool settings_parse(const char *text, size_t length, const char *name, const char *mpi,
                    struct settings *settings, struct error *error);
bool settings_load(const char *path, const char *mpi, struct settings *settings, struct error *error);

/* Keeps the default, and those whose name or kind is in the comma-separated `names`. */
bool settings_keep_only(struct settings *settings, const char *names, struct error *error);

void setting_free(struct setting *setting);
void settings_free(struct settings *settings);

/* Whether the threading modes are measured under this setting. */
bool setting_concerns_threads(const struct setting *setting);
