/* Infers which hosts share a switch from the timings of every pair. No MPI.
 *
 * Two things set a leaf's hosts apart: less latency between them, and bandwidth that does not suffer from
 * other pairs' traffic. Each pair is timed in two independent halves of the samples. A grouping found in one
 * half is believed only as far as it predicts the other. */
#pragma once

#include <stdbool.h>

enum { LEAVES_HALVES = 2, LEAVES_UNPLACED = -1 };

#define LEAVES_CONVINCING 0.8 /* a confidence that needs no more evidence */

/* Square, symmetric matrices, by host. Only ratios matter, so sums will do for means. */
struct leaves_timings {
    int host_count;
    float *latency_seconds[LEAVES_HALVES];
    float *bytes_per_second[LEAVES_HALVES]; /* while all other hosts were busy in pairs too */
    bool latency_is_reliable;               /* not where ranks compete for processors */
};

struct leaves_result {
    int leaf_count; /* 0 if the timings show no groups, or not surely enough */
    /* Take a pair within a leaf and a pair across leaves. This is how much more often than not the first is
     * the closer one, in the samples held back: 1 for always, 0 for chance. */
    double confidence;
    const char *evidence; /* "contention" or "latency" */
};

/* Considers the hosts for which `usable` holds. Gives each host's leaf, numbered in the order of their first
 * hosts, or LEAVES_UNPLACED for one that is alone or in doubt. */
struct leaves_result leaves_infer(const struct leaves_timings *timings, const bool *usable, int *leaf_of);
