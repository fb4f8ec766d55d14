/* Where a fabric comes from: saved files, or the live subnet. Free it with fabric_free. */
#pragma once

#include "fabric/fabric.h"

enum { FABRIC_NOTE_CAPACITY = 8, FABRIC_NOTE_BYTES = 256 };

struct fabric_source {
    const char *format; /* "ibnetdiscover", "Slurm tree", "live subnet"... */
    /* What was left out or looks wrong, for the user to read: a line each, with no final newline. */
    char notes[FABRIC_NOTE_CAPACITY][FABRIC_NOTE_BYTES];
    int note_count;
};

/* Reads the file of --topology, in any supported format, and that of --routes, which may be NULL. */
bool fabric_load(const char *topology_path, const char *routes_path, struct fabric **fabric,
                 struct fabric_source *source, struct error *error);

/* Reads the InfiniBand subnet of this host's first active port, with its forwarding tables. It only queries,
 * with time-outs, which rdma-core reports on stderr. Call it from one process. Without a subnet or the
 * rights to read it, the error is one line that says so and what an administrator can do. */
bool fabric_discover(struct fabric **fabric, struct fabric_source *source, struct error *error);
