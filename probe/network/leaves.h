/* Infers which hosts share a leaf switch from the timings of every pair. Uses no MPI.
 *
 * Hosts on one leaf have lower latency to each other, and their bandwidth is not reduced by other pairs'
 * traffic. The samples are split into two independent halves for cross-validation: a grouping found in one
 * half is accepted only as far as it predicts the other. */
#pragma once

#include <stdbool.h>

enum { LEAVES_HALVES = 2, LEAVES_UNPLACED = -1 };

#define LEAVES_CONVINCING 0.8 /* the confidence at which sampling can stop */

/* Symmetric matrices, indexed by host. Only ratios matter, so sums may be given instead of means. */
struct leaves_timings {
    int host_count;
    float *latency_seconds[LEAVES_HALVES];
    float *bytes_per_second[LEAVES_HALVES]; /* while all other hosts were busy in pairs too */
    bool latency_is_reliable;               /* false if ranks compete for processors */
};

struct leaves_result {
    int leaf_count; /* 0 if the timings show no groups with enough confidence */
    /* How reliably a pair within a leaf is faster than a pair across leaves, in the held-out samples: 1 means
     * always, and 0 no more often than by chance. */
    double confidence;
    const char *evidence; /* "contention" or "latency" */
};

/* Groups the hosts for which `usable` is true. Sets `leaf_of` to each host's leaf, or to LEAVES_UNPLACED for
 * a host that is alone or ambiguous. Leaves are numbered in order of their first hosts. */
struct leaves_result leaves_infer(const struct leaves_timings *timings, const bool *usable, int *leaf_of);
