/* Lists of hosts in Slurm's notation: "login,rack[1-2]-n[01-16,20]". */
#pragma once

#include "base/error.h"
#include "base/scan.h"

enum { HOSTLIST_LIMIT = 1 << 18 };

typedef bool hostlist_visitor(const char *name, void *context, struct error *error);

/* Validates a list and adds its number of names to `total`, failing above HOSTLIST_LIMIT. Ranges are not
 * expanded, so it is cheap to count all of a file's lists first. */
bool hostlist_count(struct scan list, int64_t *total, struct error *error);

/* Visits each name in order, until the visitor fails. Commas or blanks separate the items. A list that is
 * malformed, or has more than HOSTLIST_LIMIT names, is refused before any is visited. */
bool hostlist_expand(struct scan list, hostlist_visitor *visit, void *context, struct error *error);

struct hostlist {
    char **names;
    int count;
};

/* Reads a job's hosts, without duplicates, in order of first appearance. Accepts host lists and the host
 * files of launchers and schedulers: "node1:4", "node1 slots=4", "node1 4", or one line per rank. Skips shell
 * prompts. `name` is for messages. */
bool hostlist_parse_file(struct scan text, const char *name, struct hostlist *hosts, struct error *error);
void hostlist_free(struct hostlist *hosts);
