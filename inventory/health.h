/* What was measured on a cluster. Zero means not measured. docs/probe.md gives the methods. */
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

/* A link that carries less than this share of the usual rate is slow. */
#define HEALTH_SLOW_SHARE 0.7

struct health_path {
    double latency_seconds;  /* half a round trip */
    double bytes_per_second; /* each way, with both ways busy */
};

struct health_host {
    struct health_path network;   /* at its best, with any other host */
    double work_seconds;          /* for a fixed piece of arithmetic */
    double noise_share;           /* of a busy core's time that it lost, on the worst core */
    double longest_pause_seconds; /* likewise */
};

struct health_scaling {
    int nodes;
    double barrier_seconds, bcast_seconds; /* the MPI's own, with one rank a node */
};

struct health {
    struct health_path levels[HEALTH_LEVEL_COUNT];
    double bisection_bytes_per_second; /* each way */
    double oversubscription;           /* what the hosts' own links could carry across, over that */
    int hot_spot_senders;
    double hot_spot_slowdown;         /* of a message, when all send to one host at once */
    double hot_spot_bytes_per_second; /* what that host then takes in */
    int scaling_count;
    struct health_scaling scaling[HEALTH_SCALING_CAPACITY];
    int rounds; /* of transfers between nodes */
};

/* "same_cache", "same_node", "same_leaf", "across_leaves", "between_nodes". */
const char *health_level_name(enum health_level level);
