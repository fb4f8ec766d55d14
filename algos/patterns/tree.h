/* Trees that follow the topology, and pipelines along them.
 *
 * A tree is built on the root's line: the root, the rest of its leaf switch, then the other switches in turn.
 * Every subtree is a run of that line, so few edges cross an uplink. */
#pragma once

#include "algos/schedule.h"

enum {
    TREE_NONE = -1,
    TREE_CHILD_CAPACITY = 2 * 7 * RADIX_LIMIT, /* two k-nomial levels, of at most 7 digits at that radix */
};

struct subtree {
    int rank;        /* at its top */
    int first, size; /* its run of the line */
};

/* One rank's view. */
struct tree {
    struct subtree own;
    int parent;      /* a rank, or TREE_NONE */
    int node_leader; /* in a tree of nodes, the local index of the rank that stands for this one */
    int child_count;
    struct subtree children[TREE_CHILD_CAPACITY]; /* farthest first */
};

/* The rank at `index` of the root's line. */
int tree_line_rank(const struct problem *problem, int index);

/* A k-nomial tree of leaf switches, and one inside each: data enters a switch once. */
void tree_knomial(struct tree *tree, const struct problem *problem, int radix);

/* A balanced tree with at most `fan_out` children per rank. A fan-out of 1 is a chain. */
void tree_balanced(struct tree *tree, const struct problem *problem, int fan_out);

/* The same over one leader per node. Other ranks have no edges, and join in through node phases. */
void tree_of_nodes(struct tree *tree, const struct problem *problem, int fan_out);

/* Both move a chunk at a time, with a window of chunks in flight on each edge. */
void tree_broadcast(struct schedule *schedule, const struct problem *problem, const struct tree *tree);
void tree_reduce(struct schedule *schedule, const struct problem *problem, const struct tree *tree);

/* The costs of those pipelines. `reduces` adds the arithmetic and the scratch. */
struct cost tree_knomial_cost(const struct scale *scale, bool reduces);
struct cost tree_balanced_cost(const struct scale *scale, uint64_t fan_out, bool reduces);
struct cost tree_of_nodes_cost(const struct scale *scale, bool reduces);
