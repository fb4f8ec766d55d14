#include "gpu/typemap.h"

#include "mpi/type_layout.h"

#include <stdlib.h>

static void append(struct typemap *typemap, int64_t offset, size_t bytes)
{
    if (bytes == 0 || typemap->failed)
        return;
    if (!typemap->runs || typemap->count == typemap->capacity) {
        struct typemap_run *grown = reallocarray(typemap->runs, 2 * typemap->capacity + 4, sizeof *grown);
        typemap->failed = !grown;
        if (!grown)
            return;
        typemap->runs = grown;
        typemap->capacity = 2 * typemap->capacity + 4;
    }
    if (typemap->count == 0 || offset < typemap->low)
        typemap->low = offset;
    if (typemap->count == 0 || offset + (int64_t)bytes > typemap->high)
        typemap->high = offset + (int64_t)bytes;
    typemap->bytes += bytes;
    struct typemap_run *last = typemap->count ? &typemap->runs[typemap->count - 1] : NULL;
    if (last && last->offset + (int64_t)last->bytes == offset)
        last->bytes += bytes;
    else
        typemap->runs[typemap->count++] = (struct typemap_run){offset, bytes};
}

void typemap_repeat(struct typemap *typemap, const struct typemap *element, int64_t offset, int64_t count)
{
    typemap->failed |= element->failed;
    if (element->count == 1 && (int64_t)element->bytes == element->extent && count > 0) {
        append(typemap, offset + element->low, element->bytes * (size_t)count);
        return;
    }
    for (int64_t index = 0; index < count && element->count > 0 && !typemap->failed; index++)
        for (const struct typemap_run *run = element->runs; run < element->runs + element->count; run++)
            append(typemap, offset + index * element->extent + run->offset, run->bytes);
}

void typemap_shorten(struct typemap *typemap, size_t bytes)
{
    while (typemap->bytes > bytes) {
        struct typemap_run *last = &typemap->runs[typemap->count - 1];
        const size_t cut_bytes = last->bytes < typemap->bytes - bytes ? last->bytes : typemap->bytes - bytes;
        last->bytes -= cut_bytes;
        typemap->bytes -= cut_bytes;
        typemap->count -= last->bytes == 0;
    }
}

void typemap_free(struct typemap *typemap)
{
    free(typemap->runs);
    *typemap = (struct typemap){0};
}

static void flatten(struct typemap *typemap, struct layout layout, int64_t offset)
{
    const struct layout_node *node = layout.node;
    offset += layout.offset;
    if (!node)
        append(typemap, offset, layout.bytes);
    for (size_t index = 0; node && index < node->count && !typemap->failed; index++)
        if (node->item.bytes)
            flatten(typemap, node->item, offset + (int64_t)index * node->stride);
        else
            flatten(typemap, layout_part_at(node, index), offset);
}

struct typemap typemap_of_type(MPI_Datatype type)
{
    struct type_layout element;
    if (!type_layout_of(type, &element))
        return (struct typemap){.failed = true};
    struct typemap typemap = {.extent = element.extent};
    flatten(&typemap, element.layout, 0);
    layout_release(element.layout);
    return typemap;
}
