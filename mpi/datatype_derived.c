/* Describes derived types. Whether one is dense is local knowledge that only saves a copy, so "no" is always
 * a safe answer. */
#include "mpi/datatype.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_TRIAL_BYTES = 1 << 16 };

atomic_ulong datatype_epoch;

static int keyval = MPI_KEYVAL_INVALID;

static int note_freed(MPI_Datatype type, int key, void *value, void *extra)
{
    (void)type, (void)key, (void)value, (void)extra;
    datatype_epoch++;
    return MPI_SUCCESS;
}

static void create_keyval(void)
{
    mpi.Type_create_keyval(mpi_api_copy_no_type_attribute, note_freed, &keyval, NULL);
}

static void watch(MPI_Datatype handle)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_keyval);
    void *value;
    int watched;
    if (mpi.Type_get_attr(handle, keyval, &value, &watched) == MPI_SUCCESS && !watched)
        mpi.Type_set_attr(handle, keyval, NULL);
}

/* MPI_UNDEFINED for a type made by a large-count constructor, which the plain calls refuse to decode. */
static int combiner_of(MPI_Datatype handle)
{
    int combiner, counts[3];
#if MPI_VERSION >= 4
    MPI_Count large[4];
    if (mpi.Type_get_envelope_c) {
        mpi.Type_get_envelope_c(handle, &large[0], &large[1], &large[2], &large[3], &combiner);
        return large[2] ? MPI_UNDEFINED : combiner;
    }
#endif
    mpi.Type_get_envelope(handle, &counts[0], &counts[1], &counts[2], &combiner);
    return combiner;
}

/* A type without gaps may still reorder its bytes. Packing one element whose bytes spell their own positions,
 * low half then high half, shows whether it does. */
static bool packs_in_order(MPI_Datatype handle, size_t bytes, MPI_Comm communicator)
{
    unsigned char *element = malloc(2 * bytes);
    bool in_order = element != NULL;
    for (int shift = 0; in_order && (bytes - 1) >> shift; shift += 8) {
        for (size_t position = 0; position < bytes; position++)
            element[position] = (unsigned char)(position >> shift);
        int packed = 0;
        in_order =
            mpi.Pack(element, 1, handle, element + bytes, (int)bytes, &packed, communicator) == MPI_SUCCESS &&
            memcmp(element, element + bytes, bytes) == 0;
    }
    free(element);
    return in_order;
}

static bool is_dense(MPI_Datatype handle, MPI_Comm communicator)
{
    MPI_Count bytes, lower, extent, true_lower, true_extent;
    mpi.Type_size_x(handle, &bytes);
    mpi.Type_get_extent_x(handle, &lower, &extent);
    mpi.Type_get_true_extent_x(handle, &true_lower, &true_extent);
    if (bytes == 0 || true_lower != 0 || extent != bytes || true_extent != bytes)
        return false;
    const int combiner = combiner_of(handle);
    if (combiner == MPI_COMBINER_NAMED)
        return true;
    if (combiner != MPI_COMBINER_CONTIGUOUS && combiner != MPI_COMBINER_DUP)
        return bytes <= LONGEST_TRIAL_BYTES && packs_in_order(handle, (size_t)bytes, communicator);
    int count;
    MPI_Aint unused;
    MPI_Datatype element;
    mpi.Type_get_contents(handle, 1, 0, 1, &count, &unused, &element);
    const bool dense = is_dense(element, communicator);
    const int made_by = combiner_of(element);
    if (made_by != MPI_COMBINER_NAMED && made_by != MPI_COMBINER_F90_REAL &&
        made_by != MPI_COMBINER_F90_COMPLEX && made_by != MPI_COMBINER_F90_INTEGER)
        mpi.Type_free(&element);
    return dense;
}

const struct datatype *datatype_learn(struct datatype_cache *cache, MPI_Datatype handle,
                                      MPI_Comm errors_returned)
{
    /* Queries about a bad type would go to another communicator's error handler; a send's errors come back.
     */
    if (mpi.Send(cache, 1, handle, MPI_PROC_NULL, 0, errors_returned) != MPI_SUCCESS)
        return NULL;
    watch(handle);
    const unsigned long epoch = datatype_epoch;
    if (cache->epoch != epoch)
        *cache = (struct datatype_cache){.epoch = epoch};
    MPI_Count bytes, lower, extent;
    mpi.Type_size_x(handle, &bytes);
    mpi.Type_get_extent_x(handle, &lower, &extent);
    struct datatype *type = &cache->recent[cache->next++ % DATATYPE_CACHE_CAPACITY];
    cache->used += cache->used < DATATYPE_CACHE_CAPACITY;
    *type =
        (struct datatype){handle, is_dense(handle, errors_returned), (size_t)bytes, (MPI_Aint)extent, NULL};
    return type;
}
