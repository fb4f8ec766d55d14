/* What the runtime needs to know of any datatype. A derived type is taken apart once, and its description is
 * kept as an attribute. */
#pragma once

#include "mpi/predefined.h"

enum { DATATYPE_CACHE_CAPACITY = 4, DATATYPE_PASSING_CAPACITY = 2 };

/* The derived types that one communicator used last. A zeroed cache is empty. */
struct datatype_cache {
    unsigned used, next;
    unsigned long epoch;
    unsigned passed_over, passing_used;
    /* The current call's types that were described but not kept. Their handles may mean others by the next.
     */
    struct datatype passing[DATATYPE_PASSING_CAPACITY];
    struct datatype recent[DATATYPE_CACHE_CAPACITY];
};

/* Comes before a call's first look-up. */
static inline void datatype_begin_call(struct datatype_cache *cache)
{
    cache->passing_used = 0;
}

void datatype_cache_free(struct datatype_cache *cache);

/* Advances when a described type is freed, since its handle may come back as another type. */
extern __attribute__((visibility("hidden"))) atomic_ulong datatype_epoch;

/* The slow half of datatype_find. `errors_returned` is any communicator that returns its errors. It ends the
 * job if it cannot describe a valid type, since the other ranks are already in the call. */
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
