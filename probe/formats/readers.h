/* One reader per file format. FORMAT_owns tells whether a line belongs to the format. FORMAT_read skips other
 * lines, such as banners, prompts and warnings, but fails on a malformed line of its own format. */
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

bool iblinkinfo_owns(struct scan line);
bool iblinkinfo_read(struct fabric_text text, struct fabric **fabric, struct fabric_source *source,
                     struct error *error);

/* This one takes the whole text as YAML. */
bool slurm_yaml_owns(struct scan line);
bool slurm_yaml_read(struct fabric_text text, struct fabric **fabric, struct fabric_source *source,
                     struct error *error);

bool slurm_owns(struct scan line);
bool slurm_read(struct fabric_text text, struct fabric **fabric, struct fabric_source *source,
                struct error *error);

/* Adds the tables that ibroute or dump_fts printed. A failure may leave some of them in the fabric. */
bool ibroute_owns(struct scan line);
bool ibroute_read(struct fabric_text text, struct fabric *fabric, struct fabric_source *source,
                  struct error *error);
