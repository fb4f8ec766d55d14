/* What the files that build, search and save a fabric share. */
#pragma once

#include "fabric/fabric.h"

#define FABRIC_COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* These complete a fabric whose nodes and ports are in place. False when out of memory. */
bool fabric_build_index(struct fabric *fabric);
bool fabric_assign_places(struct fabric *fabric);
