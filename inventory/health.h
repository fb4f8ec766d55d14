/* A cluster's measured latencies, bandwidths and noise. Zero means not measured. docs/probe.md gives the
 * methods. */
#pragma once

enum health_level {
    HEALTH_SAME_CACHE,
    HEALTH_SAME_NODE,
    HEALTH_SAME_LEAF,
    HEALTH_ACROSS_LEAVES,
    HEALTH_BETWEEN_NODES, /* in place of the last two, when the leaves are unknown */
    HEALTH_LEVEL_COUNT,
};

enum { HEALTH_SCALING_CAPACITY = 32, HEALTH_BCAST_BYTES = 16384 };

/* A link counts as slow below this fraction of the typical bandwidth. */
#define HEALTH_SLOW_SHARE 0.7

struct health_path {
    double latency_seconds;  /* half a round trip */
    double bytes_per_second; /* per direction, with both directions busy */
};

struct health_host {
    struct health_path network;   /* its best result with any other host */
    double work_seconds;          /* for a fixed piece of arithmetic */
    double noise_share;           /* fraction of time lost to other work, on the worst core */
    double longest_pause_seconds; /* likewise */
};

struct health_scaling {
    int nodes;
    double barrier_seconds, bcast_seconds; /* the MPI's own, with one rank per node */
};

struct health {
    struct health_path levels[HEALTH_LEVEL_COUNT];
    double bisection_bytes_per_second; /* per direction */
    double oversubscription;           /* the host links' capacity over the bisection bandwidth */
    int hot_spot_senders;
    double hot_spot_slowdown;         /* of a message, when all send to one host at once */
    double hot_spot_bytes_per_second; /* what that host then receives */
    int scaling_count;
    struct health_scaling scaling[HEALTH_SCALING_CAPACITY];
    int rounds; /* of transfers between nodes */
};

/* "same_cache", "same_node", "same_leaf", "across_leaves", "between_nodes". */
const char *health_level_name(enum health_level level);
