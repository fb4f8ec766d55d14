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

/* Drops the note when there is no room for it. */
__attribute__((format(printf, 2, 3))) void fabric_note(struct fabric_source *source, const char *format, ...);

/* Notes the gaps in a fabric's forwarding tables. */
void fabric_note_route_gaps(const struct fabric *fabric, struct fabric_source *source);
