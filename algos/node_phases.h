/* Finds the collectives that a hierarchical algorithm makes within a node. */
#pragma once

#include "algos/algorithm.h"

enum { NODE_PHASE_CAPACITY = 8 };

struct node_phase {
    enum collective collective;
    size_t bytes;
};

/* Lists the first few different phases of a call of `bytes` on full nodes, and returns their number. It finds
 * none in a job of millions of ranks, in a call of gigabytes, or when out of memory. */
size_t node_phases_list(const struct method *method, struct shape shape, size_t bytes,
                        struct node_phase phases[NODE_PHASE_CAPACITY]);
