/* Builds a fabric from switches as Slurm describes them, in any of its files: each has a name, and lists the
 * nodes or the switches below it. */
#pragma once

#include "base/scan.h"
#include "fabric/builder.h"

struct slurm_switch {
    struct scan name, nodes, switches; /* the text must outlive the tree */
    int line;
    int first_child, child_count, parent_count, last_parent; /* for the tree's own use */
};

/* Initialize it as {fabric_builder_create()}. A switch's index is its handle in the builder, since the
 * switches are added first. */
struct slurm_tree {
    struct fabric_builder *builder;
    struct slurm_switch *records;
    int *children;
    int *last_leaf; /* for each host */
    int record_count, child_count, host_count;
    int64_t listed_names;
    int current; /* the switch whose list is being expanded */
};

bool slurm_tree_add(struct slurm_tree *tree, struct slurm_switch record, struct error *error);

/* Connects the switches and hosts, and frees the tree. Unless `is_whole`, it only frees it, and fails with
 * the error that is there. `name` is the file's. */
bool slurm_tree_finish(struct slurm_tree *tree, bool is_whole, const char *name, struct fabric **fabric,
                       struct error *error);
