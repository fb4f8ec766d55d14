/* Projects a cluster's measurements to jobs of more nodes. docs/scaling.md gives the method. */
#pragma once

#include "db/results.h"
#include "tuner/projection/model.h"

/* One collective at one ppn. The check projects to the largest measured node count from the smaller ones
 * alone. */
struct projection_check {
    enum collective collective;
    struct shape shape; /* the largest that was measured */
    int from_nodes;     /* the next smaller count, or 0 if there is none, and then no check */
    int cases;
    double error;  /* of the projected times: the mean factor, less 1 */
    double regret; /* likewise, of the projected winners' measured times over the best */
    struct model model;
};

struct projection {
    struct table rules; /* in the `projected` section, as rules_collect would give them */
    struct projection_check *checks;
    size_t check_count;
};

/* Projects those of `collectives` that have been measured on several nodes. A cap of 0 means the default. The
 * caller frees the result, even after a failure. */
bool projection_make(struct database *database, const struct table_cluster *cluster,
                     collective_set collectives, size_t cap_bytes, struct projection *projection,
                     struct error *error);
void projection_free(struct projection *projection);

/* Says how far the rules reach, and how the checks went. Prints nothing without any. */
void projection_print(const struct projection *projection, FILE *stream);
