/* An InfiniBand subnet as its tools see it: cables between described adapters and switches, each cable seen
 * from both ends. Saved dumps and the live subnet both become a fabric through here, so they agree. */
#pragma once

#include "probe/formats/readers.h"

enum { CABLING_HIGHEST_PORT = 255, CABLING_HIGHEST_LID = 0xffff };

/* What a source does not give is zero or empty. */
struct cable_end {
    enum fabric_kind kind; /* any adapter is FABRIC_HOST, until its description is looked at */
    int number, lid;
    uint64_t node_guid, port_guid;
    struct scan description; /* must outlive the cabling */
};

struct cable {
    struct cable_end ends[2];
    int lanes, megabits;
    int line; /* of the file */
};

struct cabling {
    const char *name; /* for messages */
    struct cable *cables;
    int count;
};

/* A lane's data rate at a speed such as "HDR", or 0. */
int cabling_lane_megabits(struct scan speed);

bool cabling_add(struct cabling *cabling, struct cable cable, struct error *error);

/* Merges each cable's two sightings, and groups the adapters into hosts. */
bool cabling_build(struct cabling *cabling, struct fabric **fabric, struct fabric_source *source,
                   struct error *error);
void cabling_free(struct cabling *cabling);
