/* What an application's collectives cost, as TUTTI_PROFILE records it and `tutti tune --profile` reads it.
 *
 * The file is text. Any number of processes and jobs append to it, and their lines add up:
 *
 *     # collective nodes ppn bytes calls seconds
 *     allreduce 4 16 8 12000 0.084000000 */
#pragma once

#include "table/table.h"

struct profile_entry {
    enum collective collective;
    struct shape shape;
    size_t bytes; /* the call's size (see collective.h); a recorder may round it to a power of two */
    uint64_t calls, nanoseconds;
};

/* The caller frees `entries`. */
struct profile {
    struct profile_entry *entries;
    size_t count;
};

/* The text of a file with these entries, for the caller to free. Returns NULL when out of memory. */
char *profile_format(const struct profile_entry *entries, size_t count);

/* Checks that profile_append could write `path` now, so that a job can fail before it runs. */
bool profile_can_append(const char *path, struct error *error);

/* Appends in one write, under a lock where the file system has them. Does not depend on the locale. */
bool profile_append(const char *path, const struct profile_entry *entries, size_t count, struct error *error);

/* Gives one entry for each collective, shape and size. Errors start with "PATH:LINE: ". */
bool profile_load(const char *path, struct profile *profile, struct error *error);

/* The same for text, which it cuts up. `name` stands for the path in errors. */
bool profile_parse(char *text, const char *name, struct profile *profile, struct error *error);
