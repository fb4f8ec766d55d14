/* Lets algorithms treat a buffer with gaps as plain bytes.
 *
 * Such a buffer gets a virtual address, in the kernel's half of the address space, at which its packed bytes
 * appear to lie. Algorithms do their arithmetic on it as on any other. Only the last step, a copy or a
 * message, looks the view up, and so packs or unpacks just the piece that it moves. A rank's layout never
 * changes what the other ranks see. */
#pragma once

#include "algos/layout.h"

#include <stdint.h>

enum view_side { VIEW_INPUT, VIEW_OUTPUT, VIEW_SIDE_COUNT };

#define VIEW_FIRST_ADDRESS UINT64_C(0xff80000000000000)
#define VIEW_SPAN_BYTES (UINT64_C(1) << 53)

/* One call's buffers. Only those that have a virtual address are filled in. */
struct views {
    struct typed_array of[VIEW_SIDE_COUNT];
};

static inline char *view_address(enum view_side side)
{
    return (char *)(VIEW_FIRST_ADDRESS + side * VIEW_SPAN_BYTES);
}

static inline bool view_is_virtual(const void *address)
{
    return __builtin_expect((uintptr_t)address >= VIEW_FIRST_ADDRESS, 0);
}

/* For a virtual address: its array, and its position among the packed bytes. */
static inline const struct typed_array *view_array(const struct views *views, const void *address)
{
    return &views->of[((uintptr_t)address - VIEW_FIRST_ADDRESS) / VIEW_SPAN_BYTES];
}

static inline size_t view_position(const void *address)
{
    return (uintptr_t)address % VIEW_SPAN_BYTES;
}

/* Drops the references to both layouts. */
static inline void views_release(const struct views *views)
{
    for (enum view_side side = 0; side < VIEW_SIDE_COUNT; side++)
        if (views->of[side].element.node)
            layout_release(views->of[side].element);
}

/* Copies between any two addresses, virtual or not. `views` may be NULL if neither is. A copy onto itself is
 * skipped. */
void view_copy(const struct views *views, char *target, const char *source, size_t bytes);

/* The same where at least one is virtual. A target that is not is written past the cache. */
void view_copy_streaming(const struct views *views, char *target, const char *source, size_t bytes);
