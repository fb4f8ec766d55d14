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
    int32_t cores_in_cache; /* 0 if the rank is not confined to one */
};

/* For a rank that may run on those processors. `folder` is the kernel's, /sys/devices/system/cpu. */
struct place place_of_processors(const char *folder, const cpu_set_t *processors);

/* For the node's rank of that index, if the ranks fill a node of the shape "PACKAGESxCACHESxCORES" in order.
 */
bool place_in_shape(const char *shape, int index, struct place *place, struct error *error);

/* For this process, which is its node's rank of that index; later calls, for parts of the job, keep the first
 * index. TUTTI_NODE_SHAPE replaces the real machine. If that is invalid, `error` says so; otherwise it is
 * empty. */
struct place place_of_process(int index, struct error *error);

cpu_set_t place_own_processors(void);

typedef const struct place *place_lookup(const void *context, int index);

/* Whether `count` ranks are spread: no cache holds more than half as many of them as it could. Otherwise they
 * are packed. */
bool places_are_spread(place_lookup *place_of, const void *context, int count);

/* Lines a node's ranks up so that any number of the first are as packed, or as spread, as can be. Rank 0
 * stays first. `order` has room for `count`, which is below 65,536. */
void places_order(const struct place *places, int count, bool spreads, uint64_t *order);
