/* An InfiniBand subnet as its tools report it: a list of cables between adapters and switches, each listed
 * once per end. Saved dumps and the live subnet both go through this form, so they give the same fabric. */
#pragma once

#include "probe/formats/readers.h"

enum { CABLING_HIGHEST_PORT = 255, CABLING_HIGHEST_LID = 0xffff };

/* Fields that the source does not give are zero or empty. */
struct cable_end {
    enum fabric_kind kind; /* FABRIC_HOST for every adapter; cabling_build refines it */
    int number, lid;
    uint64_t node_guid, port_guid;
    bool lacks_guid;         /* so `port_guid` is only a number that tells this port from the others */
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

/* The megabits per second of one lane at a speed such as "HDR", or 0 if the speed is unknown. */
int cabling_lane_megabits(struct scan speed);

bool cabling_add(struct cabling *cabling, struct cable cable, struct error *error);

/* Builds the fabric: merges the two entries of each cable, and groups the adapters into hosts. */
bool cabling_build(struct cabling *cabling, struct fabric **fabric, struct fabric_source *source,
                   struct error *error);
void cabling_free(struct cabling *cabling);
