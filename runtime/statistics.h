/* What TUTTI_STATS prints and TUTTI_PROFILE records, at exit. A communicator's calls are counted by its rank
 * 0 alone, so that a job's lines add up to its calls. Safe from any thread, and takes no lock. */
#pragma once

#include "algos/algorithm.h"
#include "algos/fallback.h"

void statistics_count(const struct algorithm *algorithm, enum fallback fallback);
/* `path` is `native`, or the name of an algorithm for device memory. */
void statistics_count_device(enum collective collective, const char *path);
void statistics_count_node_phase(const struct algorithm *algorithm);

/* Sizes are rounded up to a power of two. */
void statistics_profile(enum collective collective, struct shape shape, size_t bytes, uint64_t nanoseconds);
