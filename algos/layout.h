/* Where the bytes of a datatype lie in memory, as a tree of loops and lists that is about as large as the
 * type's own description. Any range of the bytes can be packed or unpacked without touching the rest. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct layout_node;

/* `bytes` bytes from `offset` on: one after the other if `node` is NULL, and otherwise placed as it says. A
 * zeroed layout is empty. */
struct layout {
    ptrdiff_t offset;
    size_t bytes;
    struct layout_node *node; /* a counted reference */
};

struct layout_part {
    ptrdiff_t offset;
    size_t end; /* the packed bytes of this part and of those before it */
    struct layout_node *node;
};

/* A loop over `item` if that has any bytes, and otherwise a list of parts. */
struct layout_node {
    atomic_size_t references;
    size_t count;
    ptrdiff_t stride;
    struct layout item; /* at offset 0 */
    struct layout_part parts[];
};

/* A list under construction. A zeroed one is empty. */
struct layout_list {
    struct layout_node *node;
    struct layout last; /* not in `node` yet */
    size_t capacity, bytes;
};

/* The next three functions take over their argument's reference. When out of memory they lose bytes, so the
 * caller must check the length of its final result. */

/* Returns `count` copies of `item`, `stride` bytes apart. */
struct layout layout_repeat(struct layout item, size_t count, ptrdiff_t stride);

/* Adds `part`, moved by `offset`, to the list. */
void layout_append(struct layout_list *list, struct layout part, ptrdiff_t offset);
struct layout layout_finish(struct layout_list *list);

struct layout layout_retain(struct layout layout);
void layout_release(struct layout layout);

static inline struct layout layout_part_at(const struct layout_node *list, size_t index)
{
    const struct layout_part *part = &list->parts[index];
    return (struct layout){part->offset, part->end - (index ? part[-1].end : 0), part->node};
}

/* Returns the index of the list's part that holds the packed byte at `position`. */
size_t layout_find_part(const struct layout_node *list, size_t position);

/* Elements of one layout, `extent` bytes apart from `base` on, seen as their packed bytes. */
struct typed_array {
    char *base; /* may be NULL, as MPI_BOTTOM is */
    struct layout element;
    ptrdiff_t extent;
};

/* Returns the address of the packed byte at `position`, and in `bytes` how many follow it without a gap,
 * itself included. */
char *layout_find_run(const struct typed_array *array, size_t position, size_t *bytes);

/* Both move the packed bytes from `position` to `position + bytes`. */
void layout_pack(const struct typed_array *array, size_t position, size_t bytes, char *target);
void layout_unpack(const struct typed_array *array, size_t position, size_t bytes, const char *source);
