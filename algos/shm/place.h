/* Where in its node a rank runs. */
#pragma once

#include "base/error.h"

#include <sched.h>
#include <stdint.h>

enum place_kind { PLACE_CACHE, PLACE_NUMA, PLACE_PACKAGE, PLACE_KIND_COUNT };

/* The id of a part that the rank is not confined to. */
enum { PLACE_UNBOUND = -1 };

/* Ranks share a part if its id and those of the larger parts are equal. */
struct place {
    int32_t ids[PLACE_KIND_COUNT];
};

/* For a rank that may run on those processors. `folder` is the kernel's, /sys/devices/system/cpu. */
struct place place_of_processors(const char *folder, const cpu_set_t *processors);

/* For the node's rank of that index, if the ranks fill a node of the shape "PACKAGESxCACHESxCORES" in order.
 */
bool place_in_shape(const char *shape, int index, struct place *place, struct error *error);
