/* What the runtime needs to know of datatypes and operations, without asking the MPI on every call. */
#pragma once

#include "algos/reduction.h"
#include "mpi/api.h"

#include <stdatomic.h>
#include <stdint.h>

struct datatype {
    MPI_Datatype handle;
    bool dense; /* any count of it is its bytes, in order, from the buffer's address */
    size_t bytes;
    MPI_Aint extent;
    const struct reduction *const *reductions; /* by operation; NULL for a derived type */
};

struct datatype_operation {
    MPI_Op handle;
    enum reduction_operation operation;
};

/* There are spare slots past the last that a hash can name, so that a search never has to wrap around. */
enum { DATATYPE_SLOT_BITS = 8, DATATYPE_SLOTS = 384, DATATYPE_CACHE_CAPACITY = 4 };

/* The derived types that one communicator used last. A zeroed cache is empty. */
struct datatype_cache {
    struct datatype recent[DATATYPE_CACHE_CAPACITY];
    unsigned used, next;
    unsigned long epoch;
};

/* Open addressing; a free slot has no handle. */
extern __attribute__((visibility("hidden"))) struct datatype datatype_predefined[DATATYPE_SLOTS];
extern __attribute__((visibility("hidden"))) struct datatype_operation datatype_operations[DATATYPE_SLOTS];

/* Advances when a cached type is freed, since its handle may come back as another type. */
extern __attribute__((visibility("hidden"))) atomic_ulong datatype_epoch;

void datatype_start(bool floating_point_stays_native);

static inline unsigned handle_hash(uintptr_t handle, unsigned bits)
{
    return (uint32_t)handle * 0x9e3779b1U >> (32 - bits);
}

static inline const struct datatype *datatype_find_predefined(MPI_Datatype handle)
{
    for (const struct datatype *type =
             &datatype_predefined[handle_hash((uintptr_t)handle, DATATYPE_SLOT_BITS)];
         type->handle; type++)
        if (type->handle == handle)
            return type;
    return NULL;
}

/* Describes a type and adds it to the cache. `errors_returned` is any communicator that returns its errors.
 */
const struct datatype *datatype_learn(struct datatype_cache *cache, MPI_Datatype handle,
                                      MPI_Comm errors_returned);

/* Returns NULL for an invalid or uncommitted type. The result lasts until the next look-up in the same cache.
 */
static inline const struct datatype *datatype_find(struct datatype_cache *cache, MPI_Datatype handle,
                                                   const MPI_Comm *errors_returned)
{
    const struct datatype *type = datatype_find_predefined(handle);
    if (__builtin_expect(type != NULL, 1))
        return type;
    if (cache->epoch == atomic_load_explicit(&datatype_epoch, memory_order_acquire))
        for (unsigned index = 0; index < cache->used; index++)
            if (cache->recent[index].handle == handle)
                return &cache->recent[index];
    return datatype_learn(cache, handle, *errors_returned);
}

/* Returns NULL unless both are built in, MPI defines the pair, and Tutti has a kernel for it. */
static inline const struct reduction *datatype_reduction(const struct datatype *type, MPI_Op op)
{
    for (const struct datatype_operation *known =
             &datatype_operations[handle_hash((uintptr_t)op, DATATYPE_SLOT_BITS)];
         known->handle; known++)
        if (known->handle == op)
            return type->reductions ? type->reductions[known->operation] : NULL;
    return NULL;
}
