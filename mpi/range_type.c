#include "mpi/range_type.h"

#include "base/extremes.h"

#include <stdint.h>
#include <stdlib.h>

enum { LARGEST_COUNT = 1 << 30 };

/* The fields of a struct type under construction. A zeroed one is empty. It owns the types other than
 * MPI_BYTE. */
struct fields {
    int *lengths;
    MPI_Aint *places;
    MPI_Datatype *types;
    int count, capacity, status;
};

static bool grow(struct fields *fields)
{
    const size_t capacity = 2 * (size_t)fields->capacity + 4;
    int *lengths = reallocarray(fields->lengths, capacity, sizeof *lengths);
    fields->lengths = lengths ? lengths : fields->lengths;
    MPI_Aint *places = reallocarray(fields->places, capacity, sizeof *places);
    fields->places = places ? places : fields->places;
    MPI_Datatype *types = reallocarray(fields->types, capacity, sizeof(MPI_Datatype));
    fields->types = types ? types : fields->types;
    if (!lengths || !places || !types || capacity > LARGEST_COUNT)
        return false;
    fields->capacity = (int)capacity;
    return true;
}

static void add_field(struct fields *fields, uintptr_t place, size_t length, MPI_Datatype type)
{
    if (fields->count == fields->capacity && !grow(fields)) {
        fields->status = MPI_ERR_NO_MEM;
        if (type != mpi.BYTE)
            mpi.Type_free(&type);
        return;
    }
    fields->lengths[fields->count] = (int)length;
    fields->places[fields->count] = (MPI_Aint)place;
    fields->types[fields->count++] = type;
}

static int finish(struct fields *fields, MPI_Datatype *type)
{
    const int status =
        fields->status == MPI_SUCCESS
            ? mpi.Type_create_struct(fields->count, fields->lengths, fields->places, fields->types, type)
            : fields->status;
    for (int index = 0; index < fields->count; index++)
        if (fields->types[index] != mpi.BYTE)
            mpi.Type_free(&fields->types[index]);
    free(fields->lengths);
    free(fields->places);
    free(fields->types);
    return status;
}

static void add_range(struct fields *fields, struct layout layout, uintptr_t place, size_t position,
                      size_t bytes);

static void add_whole_items(struct fields *fields, struct layout item, ptrdiff_t stride, uintptr_t place,
                            size_t count)
{
    const bool is_plain = !item.node && item.bytes <= LARGEST_COUNT;
    MPI_Datatype inner = mpi.BYTE, loop;
    int status = MPI_SUCCESS;
    if (!is_plain) {
        struct fields parts = {0};
        add_range(&parts, item, 0, 0, item.bytes);
        status = finish(&parts, &inner);
    }
    if (status == MPI_SUCCESS) {
        status = mpi.Type_create_hvector((int)count, is_plain ? (int)item.bytes : 1, stride, inner, &loop);
        if (!is_plain)
            mpi.Type_free(&inner);
    }
    if (status == MPI_SUCCESS)
        add_field(fields, is_plain ? place + (uintptr_t)item.offset : place, 1, loop);
    else
        fields->status = status;
}

static void add_loop(struct fields *fields, struct layout item, ptrdiff_t stride, uintptr_t place,
                     size_t position, size_t bytes)
{
    for (size_t piece; bytes > 0; position += piece, bytes -= piece) {
        const size_t skipped = position % item.bytes, count = least_of(bytes / item.bytes, LARGEST_COUNT);
        const uintptr_t start = place + position / item.bytes * (uintptr_t)stride;
        if (skipped || count < 2) {
            piece = least_of(item.bytes - skipped, bytes);
            add_range(fields, item, start, skipped, piece);
        } else {
            piece = count * item.bytes;
            add_whole_items(fields, item, stride, start, count);
        }
    }
}

static void add_range(struct fields *fields, struct layout layout, uintptr_t place, size_t position,
                      size_t bytes)
{
    const struct layout_node *node = layout.node;
    place += (uintptr_t)layout.offset;
    if (!node) {
        for (size_t done = 0; done < bytes; done += LARGEST_COUNT)
            add_field(fields, place + position + done, least_of(bytes - done, LARGEST_COUNT), mpi.BYTE);
    } else if (node->item.bytes) {
        add_loop(fields, node->item, node->stride, place, position, bytes);
    } else {
        const size_t end = position + bytes;
        for (size_t index = layout_find_part(node, position); position < end; index++) {
            const struct layout part = layout_part_at(node, index);
            const size_t part_end = node->parts[index].end, piece = least_of(part_end, end) - position;
            add_range(fields, part, place, position - (part_end - part.bytes), piece);
            position += piece;
        }
    }
}

int range_type_create(const struct typed_array *array, size_t position, size_t bytes, MPI_Datatype *type)
{
    struct fields fields = {0};
    add_loop(&fields, array->element, array->extent, (uintptr_t)array->base, position, bytes);
    const int status = finish(&fields, type);
    return status == MPI_SUCCESS ? mpi.Type_commit(type) : status;
}
