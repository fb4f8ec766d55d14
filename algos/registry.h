/* The registry: every algorithm, found by position or by name. Each collective lists its own algorithms in
 * algos/NAME/algorithms.c, or in algos/post/algorithms.c if it is non-blocking or among neighbours. The
 * registry adds `native`, the MPI's own collective, in front of them, and those of algos/device/ behind. */
#pragma once

#include "algos/algorithm.h"

size_t registry_count(void);

/* Positions run from 0 to registry_count() - 1, collective by collective. */
const struct algorithm *registry_at(size_t index);
size_t registry_index(const struct algorithm *algorithm);

const struct algorithm *registry_native(enum collective collective);

/* Returns NULL if the collective has no algorithm of that name. */
const struct algorithm *registry_find(enum collective collective, const char *name);

/* Looks a choice up and fills in the presets. Fails, saying what is allowed, for an unknown name and for a
 * parameter that the algorithm does not take or that is out of range. */
bool method_resolve_for(enum section kind, enum collective collective, const struct choice *choice,
                        struct method *method, struct error *error);

static inline bool method_resolve(enum collective collective, const struct choice *choice,
                                  struct method *method, struct error *error)
{
    return method_resolve_for(SECTION_HOST, collective, choice, method, error);
}

/* Returns an algorithm that is known to exist, with its presets. */
struct method method_preset(enum collective collective, const char *name);

/* For a blocking reduction: its message-passing algorithm with TRAIT_FIXED_TREE. */
struct method method_of_fixed_tree(enum collective collective);

struct registry_list {
    const struct algorithm *const *algorithms;
    size_t count;
};

/* Defines a collective's list. LIST(X) expands to X(variable) for each of its `struct algorithm` variables.
 */
#define REGISTRY_DEFINE(collective, LIST)                                                                    \
    LIST(REGISTRY_DECLARE)                                                                                   \
    static const struct algorithm *const listed[] = {LIST(REGISTRY_ADDRESS)};                                \
    const struct registry_list collective##_algorithms = {listed, sizeof listed / sizeof *listed};
#define REGISTRY_DECLARE(variable) extern const struct algorithm variable;
#define REGISTRY_ADDRESS(variable) &variable,
