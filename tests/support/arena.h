/* One buffer argument of a collective: blocks of elements, laid out by a datatype, with poison all around. */
#pragma once

#include "tests/support/operand.h"

/* Each has the signature of its elements, so that ranks may mix them. */
enum layout {
    LAYOUT_PLAIN,        /* the built-in type itself */
    LAYOUT_PADDED,       /* resized, with a gap after each element */
    LAYOUT_BACKWARD,     /* a negative extent */
    LAYOUT_BOTTOM,       /* absolute addresses, from MPI_BOTTOM */
    LAYOUT_EMPTY_MEMBER, /* a structure that also has a zero-size member */
    LAYOUT_CONTIGUOUS,   /* this and the rest hold two elements, so blocks must have even lengths */
    LAYOUT_STRIDED,
    LAYOUT_REORDERED,   /* dense, but out of order */
    LAYOUT_NEGATIVE,    /* dense, and starting below the pointer */
    LAYOUT_SHIFTED,     /* dense, and starting above it */
    LAYOUT_INTERLEAVED, /* the size equals the extent, but neighbours mesh */
    LAYOUT_COUNT
};

struct arena {
    /* What MPI is given. Counts and displacements are in `type`. */
    void *address;
    MPI_Datatype type;
    int *counts, *displacements;
    MPI_Count *large_counts;
    MPI_Aint *large_displacements;

    const struct operand_type *element;
    enum layout layout;
    int blocks;
    char *memory, *origin;
    size_t memory_bytes;
};

const char *layout_name(enum layout layout);

/* `lengths` are in elements. Scattered blocks lie in descending order, with gaps, on both sides of the
 * pointer. */
struct arena arena_create(const struct operand_type *element, enum layout layout, const int *lengths,
                          int blocks, bool scattered);
void arena_destroy(struct arena *arena);

/* The addresses of `count` elements of a block, from element `first` on. */
void arena_locate(const struct arena *arena, int block, int first, char **places, int count);

/* Turns the elements of one arena_locate back into poison. Once all have been, the arena should be clean. */
void arena_erase(const struct arena *arena, char *const *places, int count);
bool arena_is_clean(const struct arena *arena);
