/* Whether this rank's readers are far from it, so that streaming past the cache pays. That changes when a
 * scheduler or a hypervisor moves a rank. It is the writer's own business: readers cannot tell. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A zeroed one says "far". */
struct distance {
    int nearness;
    uint64_t last_seen;
};

/* Times one read of a counter that a reader keeps advancing. `idle` is a word that nobody writes, in the same
 * page but well away from it. */
void distance_sample(struct distance *distance, const _Atomic uint64_t *counter,
                     const _Atomic uint64_t *idle);

static inline bool distance_is_far(const struct distance *distance)
{
    return distance->nearness <= 0;
}
