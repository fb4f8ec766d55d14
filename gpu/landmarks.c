/* Most types lie in one allocation, so their two ends tell. One made from a list of addresses may not. The
 * driver takes its address space in pieces of at least GPU_LEAST_HOLE_BYTES, so of the runs that start closer
 * together than that, the first and the last tell. Those are the type's landmarks, kept in an attribute. */
#include "gpu/landmarks.h"

#include "gpu/mirror.h"
#include "mpi/keyval.h"
#include "mpi/type_layout.h"

#include <pthread.h>
#include <stdlib.h>

struct landmarks {
    size_t count;
    int64_t offsets[];
};

static int compare_runs(const void *left, const void *right)
{
    const struct typemap_run *first = left, *second = right;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

/* Sorts the runs, and moves the landmarks to the front. Returns their number. */
static size_t thin_out(struct typemap_run *runs, size_t count)
{
    qsort(runs, count, sizeof *runs, compare_runs);
    size_t kept = 1;
    for (size_t index = 1; index < count; index++)
        if (index + 1 == count || runs[index + 1].offset - runs[kept - 1].offset > GPU_LEAST_HOLE_BYTES)
            runs[kept++] = runs[index];
    return kept;
}

static struct landmarks *survey(MPI_Datatype type)
{
    struct typemap element = {0};
    if (type_lists_addresses(type, GPU_LEAST_HOLE_BYTES))
        element = typemap_of_type(type);
    const size_t count = element.count > 0 ? thin_out(element.runs, element.count) : 0;
    struct landmarks *landmarks =
        element.failed ? NULL : malloc(sizeof *landmarks + count * sizeof landmarks->offsets[0]);
    if (landmarks)
        for (landmarks->count = 0; landmarks->count < count; landmarks->count++)
            landmarks->offsets[landmarks->count] = element.runs[landmarks->count].offset;
    typemap_free(&element);
    return landmarks;
}

static int forget(MPI_Datatype type, int key, void *landmarks, void *extra)
{
    (void)type, (void)key, (void)extra;
    free(landmarks);
    return MPI_SUCCESS;
}

static void create_keyval(int *value)
{
    mpi.Type_create_keyval(mpi_api_copy_no_type_attribute, forget, value, NULL);
}

/* NULL if the type could not be taken apart, which the next call tries again. */
static const struct landmarks *find(MPI_Datatype type)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct keyval keyval;
    keyval_prepare(&keyval, create_keyval);
    pthread_mutex_lock(&lock);
    struct landmarks *landmarks = NULL;
    int known = 0;
    mpi.Type_get_attr(type, keyval.value, (void *)&landmarks, &known);
    if (!known && (landmarks = survey(type)))
        mpi.Type_set_attr(type, keyval.value, landmarks);
    pthread_mutex_unlock(&lock);
    return landmarks;
}

bool landmarks_look_at(struct gpu_sighting *sighting, const void *buffer, int64_t index, MPI_Datatype type)
{
    MPI_Count low, extent, true_low, true_extent;
    if (mpi.Type_get_extent_x(type, &low, &extent) != MPI_SUCCESS ||
        mpi.Type_get_true_extent_x(type, &true_low, &true_extent) != MPI_SUCCESS || true_extent <= 0)
        return false;
    const char *element = mirror_address(buffer, index * extent);
    if (gpu_look_at(sighting, mirror_address(element, true_low)) ||
        gpu_look_at(sighting, mirror_address(element, true_low + true_extent - 1)))
        return true;
    const struct landmarks *landmarks = true_extent < GPU_LEAST_HOLE_BYTES ? NULL : find(type);
    for (size_t place = 0; landmarks && place < landmarks->count; place++)
        if (gpu_look_at(sighting, mirror_address(element, landmarks->offsets[place])))
            return true;
    return false;
}
