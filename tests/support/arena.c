#include "tests/support/arena.h"

#include "tests/support/job.h"

#include <stdlib.h>
#include <string.h>

enum { POISON = 0xa5, MARGIN_ELEMENTS = 19 };

/* In elements. */
static const struct {
    const char *name;
    int length, offsets[2], extent;
} layouts[LAYOUT_COUNT] = {
    [LAYOUT_PLAIN] = {"plain", 1, {0}, 1},
    [LAYOUT_PADDED] = {"padded", 1, {0}, 2},
    [LAYOUT_BACKWARD] = {"backward", 1, {0}, -1},
    [LAYOUT_BOTTOM] = {"bottom", 1, {0}, 1},
    [LAYOUT_EMPTY_MEMBER] = {"empty member", 1, {0}, 1},
    [LAYOUT_CONTIGUOUS] = {"contiguous", 2, {0, 1}, 2},
    [LAYOUT_STRIDED] = {"strided", 2, {0, 2}, 3},
    [LAYOUT_REORDERED] = {"reordered", 2, {1, 0}, 2},
    [LAYOUT_NEGATIVE] = {"negative", 2, {-3, -2}, 2},
    [LAYOUT_SHIFTED] = {"shifted", 2, {5, 6}, 2},
    [LAYOUT_INTERLEAVED] = {"interleaved", 2, {0, 3}, 2},
};

const char *layout_name(enum layout layout)
{
    return layouts[layout].name;
}

static MPI_Datatype with_extent(MPI_Datatype type, MPI_Aint extent)
{
    MPI_Datatype resized;
    MPI_Type_create_resized(type, 0, extent, &resized);
    MPI_Type_free(&type);
    return resized;
}

static MPI_Datatype derive_type(const struct arena *arena)
{
    MPI_Datatype element = arena->element->handle, type, empty;
    const MPI_Aint extent = layouts[arena->layout].extent * (MPI_Aint)arena->element->extent;
    MPI_Aint address;
    switch (arena->layout) {
    case LAYOUT_CONTIGUOUS:
        MPI_Type_contiguous(2, element, &type);
        return type;
    case LAYOUT_STRIDED:
        MPI_Type_vector(2, 1, 2, element, &type);
        return type;
    case LAYOUT_BOTTOM:
        MPI_Get_address(arena->origin, &address);
        MPI_Type_create_hindexed_block(1, 1, &address, element, &type);
        return type;
    case LAYOUT_EMPTY_MEMBER:
        MPI_Type_contiguous(0, MPI_DOUBLE, &empty);
        MPI_Type_create_struct(2, (int[]){3, 1}, (MPI_Aint[]){-8, 0}, (MPI_Datatype[]){empty, element},
                               &type);
        MPI_Type_free(&empty);
        return with_extent(type, extent);
    default:
        MPI_Type_create_indexed_block(layouts[arena->layout].length, 1, layouts[arena->layout].offsets,
                                      element, &type);
        const bool needs_resizing = arena->layout < LAYOUT_CONTIGUOUS || arena->layout == LAYOUT_INTERLEAVED;
        return needs_resizing ? with_extent(type, extent) : type;
    }
}

/* Returns how many of the arena's type its blocks span, and in `below` how many lie before the pointer. */
static int place_blocks(struct arena *arena, const int *lengths, bool scattered, int *below)
{
    int span = 0;
    for (int i = 0; i < arena->blocks; i++) {
        const int block = scattered ? arena->blocks - 1 - i : i;
        job_require(lengths[block] % layouts[arena->layout].length == 0, "the layout needs even lengths");
        arena->counts[block] = lengths[block] / layouts[arena->layout].length;
        arena->displacements[block] = span;
        span += arena->counts[block] + (scattered ? block % 3 : 0);
    }
    *below = scattered ? span / 2 : 0;
    for (int block = 0; block < arena->blocks; block++) {
        arena->large_displacements[block] = arena->displacements[block] -= *below;
        arena->large_counts[block] = arena->counts[block];
    }
    return span;
}

struct arena arena_create(const struct operand_type *element, enum layout layout, const int *lengths,
                          int blocks, bool scattered)
{
    struct arena arena = {
        .type = element->handle,
        .counts = job_allocate(blocks, sizeof(int)),
        .displacements = job_allocate(blocks, sizeof(int)),
        .large_counts = job_allocate(blocks, sizeof(MPI_Count)),
        .large_displacements = job_allocate(blocks, sizeof(MPI_Aint)),
        .element = element,
        .layout = layout,
        .blocks = blocks,
    };
    int below;
    const int span = place_blocks(&arena, lengths, scattered, &below), extent = layouts[layout].extent;
    const size_t stride = (size_t)abs(extent);
    arena.memory_bytes = (span * stride + 2 * MARGIN_ELEMENTS) * element->extent;
    arena.memory = memset(job_allocate(arena.memory_bytes, 1), POISON, arena.memory_bytes);
    arena.origin =
        arena.memory + (MARGIN_ELEMENTS + (extent < 0 ? span - below : below) * stride) * element->extent;
    arena.address = layout == LAYOUT_BOTTOM ? MPI_BOTTOM : arena.origin;
    if (layout != LAYOUT_PLAIN) {
        arena.type = derive_type(&arena);
        MPI_Type_commit(&arena.type);
    }
    return arena;
}

void arena_destroy(struct arena *arena)
{
    if (arena->layout != LAYOUT_PLAIN)
        MPI_Type_free(&arena->type);
    free(arena->counts);
    free(arena->displacements);
    free(arena->large_counts);
    free(arena->large_displacements);
    free(arena->memory);
}

void arena_locate(const struct arena *arena, int block, int first, char **places, int count)
{
    const int pairs = layouts[arena->layout].length == 2, *offsets = layouts[arena->layout].offsets;
    const ptrdiff_t element_bytes = (ptrdiff_t)arena->element->extent;
    const ptrdiff_t item_bytes = layouts[arena->layout].extent * element_bytes;
    char *start = arena->origin + arena->displacements[block] * item_bytes;
    for (int i = first; i < first + count; i++)
        *places++ = start + (i >> pairs) * item_bytes + offsets[i & pairs] * element_bytes;
}

void arena_erase(const struct arena *arena, char *const *places, int count)
{
    const int run = arena->layout == LAYOUT_PLAIN ? count : 1;
    for (int i = 0; i < count; i += run)
        memset(places[i], POISON, run * arena->element->extent);
}

bool arena_is_clean(const struct arena *arena)
{
    return arena->memory[0] == (char)POISON &&
           memcmp(arena->memory, arena->memory + 1, arena->memory_bytes - 1) == 0;
}
