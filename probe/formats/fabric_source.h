/* Records where a fabric came from, and any problems met while reading it. */
#pragma once

#include "fabric/fabric.h"

enum { FABRIC_NOTE_CAPACITY = 8, FABRIC_NOTE_BYTES = 256 };

struct fabric_source {
    const char *format; /* "ibnetdiscover", "Slurm tree", "live subnet"... */
    /* What was skipped or looks wrong, for the user: one line each, without a newline. */
    char notes[FABRIC_NOTE_CAPACITY][FABRIC_NOTE_BYTES];
    int note_count;
};

/* Adds a note, unless FABRIC_NOTE_CAPACITY has been reached. */
__attribute__((format(printf, 2, 3))) void fabric_note(struct fabric_source *source, const char *format, ...);

/* Adds a note if the forwarding tables leave any pair of hosts without a route. */
void fabric_note_route_gaps(const struct fabric *fabric, struct fabric_source *source);
