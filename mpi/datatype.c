#include "mpi/datatype.h"

#include "mpi/type_layout.h"

#include <pthread.h>
#include <stdlib.h>

/* Keeping a description costs more than reading a simple type does, and many types serve only one call. A
 * prime, so that each of a few types in turn is kept in the end. */
enum { SIMPLE_TYPES_PER_KEPT = 61 };

atomic_ulong datatype_epoch;

static int keyval = MPI_KEYVAL_INVALID;
static atomic_ulong kept_count;

static int forget(MPI_Datatype type, int key, void *value, void *extra)
{
    (void)type, (void)key, (void)extra;
    datatype_epoch++;
    kept_count--;
    layout_release(((struct datatype *)value)->layout);
    free(value);
    return MPI_SUCCESS;
}

static const struct datatype *find_kept(MPI_Datatype handle)
{
    struct datatype *kept;
    int found = 0;
    if (kept_count > 0)
        mpi.Type_get_attr(handle, keyval, &kept, &found);
    return found ? kept : NULL;
}

/* Takes over the layout. Another thread may have been first. Returns NULL when out of memory. */
static const struct datatype *keep(const struct datatype *type)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (keyval == MPI_KEYVAL_INVALID)
        mpi.Type_create_keyval(mpi_api_copy_no_type_attribute, forget, &keyval, NULL);
    const struct datatype *kept = find_kept(type->handle);
    struct datatype *copy = kept ? NULL : malloc(sizeof *copy);
    if (copy && (*copy = *type, mpi.Type_set_attr(type->handle, keyval, copy) == MPI_SUCCESS)) {
        kept = copy;
        kept_count++;
    } else {
        free(copy);
        layout_release(type->layout);
    }
    pthread_mutex_unlock(&lock);
    return kept;
}

static const struct datatype *describe(struct datatype_cache *cache, MPI_Datatype handle,
                                       struct datatype *room)
{
    struct type_layout element;
    if (!type_layout_of(handle, &element))
        return NULL;
    const struct layout layout = element.layout;
    const bool dense =
        !layout.bytes || (!layout.node && layout.offset == 0 && element.extent == (MPI_Aint)layout.bytes);
    *room = (struct datatype){handle, dense, layout, element.extent, NULL};
    if (!layout.node && ++cache->passed_over % SIMPLE_TYPES_PER_KEPT != 0)
        return room;
    return keep(room);
}

const struct datatype *datatype_learn(struct datatype_cache *cache, MPI_Datatype handle,
                                      MPI_Comm errors_returned)
{
    /* Queries about a bad type would go to another communicator's error handler; a send's errors come back.
     */
    if (mpi.Send(cache, 1, handle, MPI_PROC_NULL, 0, errors_returned) != MPI_SUCCESS)
        return NULL;
    const unsigned long epoch = datatype_epoch;
    if (cache->epoch != epoch) {
        cache->epoch = epoch;
        cache->used = cache->next = 0;
    }
    const struct datatype *type = find_kept(handle);
    if (!type && !(type = describe(cache, handle, &cache->passing))) {
        error_print("cannot take a datatype apart, for lack of memory or because its constructor is unknown");
        mpi_api_abort();
    }
    if (type != &cache->passing) {
        cache->recent[cache->next++ % DATATYPE_CACHE_CAPACITY] = *type;
        cache->used += cache->used < DATATYPE_CACHE_CAPACITY;
    }
    return type;
}
