/* The readers behind fabric_source.h. Each passes over the lines that are not its own, such as banners,
 * prompts and warnings, and refuses a line that starts like its own and then goes wrong. */
#pragma once

#include "base/scan.h"
#include "probe/formats/fabric_source.h"

struct fabric_text {
    struct scan contents;
    const char *name; /* for messages */
};

bool ibnetdiscover_owns(struct scan line);
bool ibnetdiscover_read(struct fabric_text text, struct fabric **fabric, struct fabric_source *source,
                        struct error *error);

bool slurm_owns(struct scan line);
bool slurm_read(struct fabric_text text, struct fabric **fabric, struct fabric_source *source,
                struct error *error);

/* Adds the tables that ibroute or dump_fts printed. A failure may leave some of them in the fabric. */
bool ibroute_owns(struct scan line);
bool ibroute_read(struct fabric_text text, struct fabric *fabric, struct fabric_source *source,
                  struct error *error);
