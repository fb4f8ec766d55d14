#include "algos/layout.h"

#include "algos/shm/copy.h"
#include "base/extremes.h"

#include <stdint.h>
#include <stdlib.h>

struct layout layout_retain(struct layout layout)
{
    if (layout.node)
        atomic_fetch_add_explicit(&layout.node->references, 1, memory_order_relaxed);
    return layout;
}

void layout_release(struct layout layout)
{
    struct layout_node *node = layout.node;
    if (!node || atomic_fetch_sub_explicit(&node->references, 1, memory_order_acq_rel) > 1)
        return;
    for (size_t index = 0; !node->item.bytes && index < node->count; index++)
        layout_release(layout_part_at(node, index));
    layout_release(node->item);
    free(node);
}

struct layout layout_repeat(struct layout item, size_t count, ptrdiff_t stride)
{
    if (count == 1)
        return item;
    if (!item.node && (stride == (ptrdiff_t)item.bytes || !item.bytes))
        return (struct layout){item.offset, count * item.bytes, NULL};
    struct layout_node *loop = count ? malloc(sizeof *loop) : NULL;
    if (!loop) {
        layout_release(item);
        return (struct layout){0};
    }
    const struct layout_node *inner = item.node;
    if (inner && inner->item.bytes && stride == (ptrdiff_t)inner->count * inner->stride) {
        *loop = (struct layout_node){1, count * inner->count, inner->stride, layout_retain(inner->item)};
        layout_release(item);
    } else {
        *loop = (struct layout_node){1, count, stride, {0, item.bytes, item.node}};
    }
    return (struct layout){item.offset, count * item.bytes, loop};
}

static void store_last(struct layout_list *list)
{
    if (!list->node || list->node->count == list->capacity) {
        const size_t capacity = list->capacity + list->capacity / 2 + 4;
        struct layout_node *grown = realloc(list->node, sizeof *grown + capacity * sizeof *grown->parts);
        if (!grown) {
            layout_release(list->last);
            return;
        }
        if (!list->node)
            *grown = (struct layout_node){.references = 1};
        list->node = grown;
        list->capacity = capacity;
    }
    list->bytes += list->last.bytes;
    list->node->parts[list->node->count++] =
        (struct layout_part){list->last.offset, list->bytes, list->last.node};
}

void layout_append(struct layout_list *list, struct layout part, ptrdiff_t offset)
{
    struct layout *last = &list->last;
    part.offset += offset;
    if (!part.bytes)
        return;
    if (last->bytes && !last->node && !part.node && last->offset + (ptrdiff_t)last->bytes == part.offset) {
        last->bytes += part.bytes;
        return;
    }
    if (last->bytes)
        store_last(list);
    *last = part;
}

struct layout layout_finish(struct layout_list *list)
{
    if (!list->node)
        return list->last;
    store_last(list);
    return (struct layout){0, list->bytes, list->node};
}

size_t layout_find_part(const struct layout_node *list, size_t position)
{
    size_t low = 0;
    for (size_t high = position ? list->count - 1 : 0; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (list->parts[middle].end <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

char *layout_find_run(const struct typed_array *array, size_t position, size_t *bytes)
{
    struct layout layout = array->element;
    uintptr_t memory = (uintptr_t)array->base + position / layout.bytes * (uintptr_t)array->extent;
    position %= layout.bytes;
    for (const struct layout_node *node; memory += (uintptr_t)layout.offset, (node = layout.node);)
        if (node->item.bytes) {
            layout = node->item;
            memory += position / layout.bytes * (uintptr_t)node->stride;
            position %= layout.bytes;
        } else {
            const size_t index = layout_find_part(node, position);
            layout = layout_part_at(node, index);
            position -= node->parts[index].end - layout.bytes;
        }
    *bytes = layout.bytes - position;
    return (char *)(memory + position);
}

/* Addresses are integers here, since they may count from MPI_BOTTOM and wrap around. */
static inline __attribute__((always_inline)) void move(uintptr_t memory, char *packed, size_t bytes,
                                                       bool packing)
{
    copy_bytes(packing ? packed : (char *)memory, packing ? (const char *)memory : packed, bytes);
}

static inline __attribute__((always_inline)) void move_runs(uintptr_t memory, ptrdiff_t stride, char *packed,
                                                            size_t run_bytes, size_t count, bool packing)
{
    if (packing)
        for (; count > 0; count--, memory += (uintptr_t)stride, packed += run_bytes)
            move(memory, packed, run_bytes, true);
    else
        for (; count > 0; count--, memory += (uintptr_t)stride, packed += run_bytes)
            move(memory, packed, run_bytes, false);
}

/* The commonest lengths get loops of their own. */
static void move_strided(uintptr_t memory, ptrdiff_t stride, char *packed, size_t run_bytes, size_t count,
                         bool packing)
{
    if (run_bytes == 4)
        move_runs(memory, stride, packed, 4, count, packing);
    else if (run_bytes == 8)
        move_runs(memory, stride, packed, 8, count, packing);
    else if (run_bytes == 16)
        move_runs(memory, stride, packed, 16, count, packing);
    else
        move_runs(memory, stride, packed, run_bytes, count, packing);
}

/* Many short elements of a few runs each go run by run, as strided copies, while they are in the cache. */
static bool move_short_records(struct layout item, uintptr_t memory, ptrdiff_t stride, char *packed,
                               size_t count, bool packing)
{
    enum { LONGEST_RECORD_BYTES = 256, RECORDS_AT_ONCE = 64 };
    const struct layout_node *list = item.node;
    if (list->item.bytes || item.bytes > LONGEST_RECORD_BYTES || count < list->count)
        return false;
    for (size_t index = 0; index < list->count; index++)
        if (list->parts[index].node)
            return false;
    for (size_t first = 0; first < count; first += RECORDS_AT_ONCE)
        for (size_t index = 0; index < list->count; index++) {
            const struct layout run = layout_part_at(list, index);
            uintptr_t place = memory + (uintptr_t)run.offset + first * (uintptr_t)stride;
            char *next = packed + first * item.bytes + list->parts[index].end - run.bytes;
            for (size_t left = least_of(count - first, RECORDS_AT_ONCE); left > 0;
                 left--, place += (uintptr_t)stride, next += item.bytes)
                move(place, next, run.bytes, packing);
        }
    return true;
}

static void move_range(struct layout layout, uintptr_t memory, size_t position, size_t bytes, char *packed,
                       bool packing);

static void move_loop(struct layout item, ptrdiff_t stride, uintptr_t memory, size_t position, size_t bytes,
                      char *packed, bool packing)
{
    if (position) {
        memory += position / item.bytes * (uintptr_t)stride;
        position %= item.bytes;
    }
    if (position || bytes <= item.bytes) {
        const size_t head_bytes = least_of(item.bytes - position, bytes);
        move_range(item, memory, position, head_bytes, packed, packing);
        if (head_bytes == bytes)
            return;
        memory += (uintptr_t)stride, packed += head_bytes, bytes -= head_bytes;
    }
    const size_t count = bytes / item.bytes, whole_bytes = count * item.bytes;
    if (!item.node)
        move_strided(memory + (uintptr_t)item.offset, stride, packed, item.bytes, count, packing);
    else if (!move_short_records(item, memory + (uintptr_t)item.offset, stride, packed, count, packing))
        for (size_t index = 0; index < count; index++)
            move_range(item, memory + index * (uintptr_t)stride, 0, item.bytes, packed + index * item.bytes,
                       packing);
    if (bytes > whole_bytes)
        move_range(item, memory + count * (uintptr_t)stride, 0, bytes - whole_bytes, packed + whole_bytes,
                   packing);
}

static void move_range(struct layout layout, uintptr_t memory, size_t position, size_t bytes, char *packed,
                       bool packing)
{
    const struct layout_node *node = layout.node;
    memory += (uintptr_t)layout.offset;
    if (!node) {
        move(memory + position, packed, bytes, packing);
    } else if (node->item.bytes) {
        move_loop(node->item, node->stride, memory, position, bytes, packed, packing);
    } else {
        const struct layout_part *part = &node->parts[layout_find_part(node, position)];
        size_t skipped = part == node->parts ? position : position - part[-1].end;
        for (const size_t end = position + bytes; position < end; part++, skipped = 0) {
            const size_t piece = least_of(part->end, end) - position;
            if (part->node)
                move_range((struct layout){part->offset, 0, part->node}, memory, skipped, piece, packed,
                           packing);
            else
                move(memory + (uintptr_t)part->offset + skipped, packed, piece, packing);
            position += piece, packed += piece;
        }
    }
}

void layout_pack(const struct typed_array *array, size_t position, size_t bytes, char *target)
{
    if (bytes)
        move_loop(array->element, array->extent, (uintptr_t)array->base, position, bytes, target, true);
}

void layout_unpack(const struct typed_array *array, size_t position, size_t bytes, const char *source)
{
    if (bytes)
        move_loop(array->element, array->extent, (uintptr_t)array->base, position, bytes, (char *)source,
                  false);
}
