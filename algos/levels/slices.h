/* Longer collectives through the hierarchy. A vector is cut into units, and at each level every group has one
 * version of it, of which each member posts a slice. Going up, a member makes its slice from the children's
 * versions. Going down, it copies its slice from the parent's. So all members work at every level, data is
 * combined before it leaves a cache, and it enters each cache once, fetched by all the members together. */
#pragma once

#include "algos/levels/levels.h"

struct slices {
    struct shm *shm;
    const struct hierarchy *hierarchy;
    bool is_bulk;      /* posts are plain data, and not cache lines */
    bool concatenates; /* a group's unit holds one block from each of its members */
    size_t bytes, unit_bytes, units;
    struct shm_round round; /* that of the latest post */
};

/* A range of units. */
struct slice {
    size_t first, end;
};

/* The longest vector, which is at most `chunk` where the algorithm has that parameter. At least 56 bytes per
 * member. */
size_t slices_limit_bytes(const struct slices *slices, const struct parameters *parameters);

/* Sets the vector's length. Without `unit_bytes` it is cut into cache lines. */
void slices_cut(struct slices *slices, size_t bytes, size_t unit_bytes);

/* The slice of this member at that level. */
struct slice slices_own(const struct slices *slices, int level);
struct block slices_bytes(const struct slices *slices, struct slice slice);

/* Every member posts at every step: it asks for room, fills that, closes the round that it read from, and
 * posts. */
char *slices_room(const struct slices *slices, size_t bytes);
void slices_post(struct slices *slices, int level, const char *room, size_t bytes);

/* Returns a range of the bytes that one member has posted: where they are until the round closes, or else in
 * `room`. */
const char *slices_view(const struct slices *slices, int member, size_t offset, char *room, size_t bytes);

/* Likewise for a slice of a group's version, which is not empty. One unit of plain data needs no room. */
const char *slices_view_group(const struct slices *slices, int level, int group, struct slice slice,
                              char *room);

/* Copies a slice of a group's version to `target`, which may be virtual. */
void slices_fetch(const struct slices *slices, int level, int group, struct slice slice, char *target);

/* Combines that slice of the versions of all the children of this member's group. */
void slices_combine(const struct slices *slices, int level, struct slice slice,
                    const struct reduction *reduction, char *result);

/* After the members have posted whole vectors: reduces them up to `level`, and posts the results. */
void slices_reduce_up(struct slices *slices, int level, const struct reduction *reduction);

/* After posts at `level`: brings the vector down to `output` on the root, or on LEVELS_ALL, and closes the
 * last round. A member that has the vector already passes it as `source`, and waits for nobody. */
void slices_spread(struct slices *slices, int level, int root, char *output, const char *source);

/* A whole reduce, or an allreduce if `root` is LEVELS_ALL. Input may be output. */
void slices_reduce(struct shm *shm, const struct call *call, const struct parameters *parameters,
                   bool is_bulk, int root);

/* Posts the chunk at `offset` of every block of the input, padded to `unit_bytes`, as one unit per position.
 */
void slices_post_blocks(struct slices *slices, const struct call *call, size_t offset, size_t unit_bytes);
