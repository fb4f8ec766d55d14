/* Helpers shared within fabric/. */
#pragma once

#include "fabric/fabric.h"

#define FABRIC_COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* The last steps of fabric_build, once nodes and ports are final. The first fills `index`, and the second
 * each node's `level` and `position`. They return false when out of memory. */
bool fabric_build_index(struct fabric *fabric);
bool fabric_assign_places(struct fabric *fabric);
