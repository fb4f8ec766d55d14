#include "mpi/datatype.h"

#include "mpi/keyval.h"
#include "mpi/type_layout.h"

#include <pthread.h>
#include <stdlib.h>

/* Keeping a description costs more than reading a simple type does, and many types serve only one call. A
 * prime, so that each of a few types in turn is kept in the end. */
enum { SIMPLE_TYPES_PER_KEPT = 61, SIMPLE_PARTS = 8 };

atomic_ulong datatype_epoch;

static struct keyval keyval;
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

static void create_keyval(int *value)
{
    mpi.Type_create_keyval(mpi_api_copy_no_type_attribute, forget, value, NULL);
}

static int valid_keyval(void)
{
    keyval_prepare(&keyval, create_keyval);
    return keyval.value;
}

static const struct datatype *find_kept(MPI_Datatype handle)
{
    struct datatype *kept;
    int found = 0;
    if (kept_count > 0)
        mpi.Type_get_attr(handle, valid_keyval(), &kept, &found);
    return found ? kept : NULL;
}

/* Takes over the layout. Another thread may have been first. Returns NULL when out of memory. */
static const struct datatype *keep(const struct datatype *type)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const struct datatype *kept = find_kept(type->handle);
    struct datatype *copy = kept ? NULL : malloc(sizeof *copy);
    if (copy && (*copy = *type, mpi.Type_set_attr(type->handle, valid_keyval(), copy) == MPI_SUCCESS)) {
        kept = copy;
        kept_count++;
    } else {
        free(copy);
        layout_release(type->layout);
    }
    pthread_mutex_unlock(&lock);
    return kept;
}

/* Whether the type took little time to take apart. */
static bool is_simple(struct layout layout)
{
    const struct layout_node *node = layout.node;
    if (!node || node->item.bytes)
        return !node || is_simple(node->item);
    for (size_t index = 0; index < node->count; index++)
        if (index == SIMPLE_PARTS || node->parts[index].node)
            return false;
    return true;
}

static _Noreturn void stop(void)
{
    error_print("cannot take a datatype apart, for lack of memory or because its constructor is unknown");
    mpi_api_abort();
}

static struct datatype describe(MPI_Datatype handle)
{
    struct type_layout element;
    if (!type_layout_of(handle, &element))
        stop();
    const struct layout layout = element.layout;
    const bool dense =
        !layout.bytes || (!layout.node && layout.offset == 0 && element.extent == (MPI_Aint)layout.bytes);
    return (struct datatype){handle, dense, layout, element.extent, NULL};
}

const struct datatype *datatype_learn(struct datatype_cache *cache, MPI_Datatype handle,
                                      MPI_Comm errors_returned)
{
    for (unsigned index = 0; index < cache->passing_used; index++)
        if (cache->passing[index].handle == handle)
            return &cache->passing[index];
    /* Queries about a bad type would go to another communicator's error handler; a send's errors come back.
     */
    if (mpi.Send(cache, 1, handle, MPI_PROC_NULL, 0, errors_returned) != MPI_SUCCESS)
        return NULL;
    const unsigned long epoch = datatype_epoch;
    const struct datatype *type = find_kept(handle);
    if (!type) {
        const struct datatype described = describe(handle);
        if (cache->passing_used < DATATYPE_PASSING_CAPACITY && is_simple(described.layout) &&
            ++cache->passed_over % SIMPLE_TYPES_PER_KEPT != 0) {
            struct datatype *passing = &cache->passing[cache->passing_used++];
            layout_release(passing->layout);
            *passing = described;
            return passing;
        }
        if (!(type = keep(&described)))
            stop();
    }
    if (cache->epoch != epoch) {
        cache->epoch = epoch;
        cache->used = cache->next = 0;
    }
    cache->recent[cache->next++ % DATATYPE_CACHE_CAPACITY] = *type;
    cache->used += cache->used < DATATYPE_CACHE_CAPACITY;
    return type;
}

void datatype_cache_free(struct datatype_cache *cache)
{
    for (size_t index = 0; index < DATATYPE_PASSING_CAPACITY; index++)
        layout_release(cache->passing[index].layout);
}
