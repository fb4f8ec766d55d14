/* The bytes that an MPI datatype covers. The MPI cannot pack memory that it must not touch, so Tutti does. */
#pragma once

#include "mpi/api.h"

#include <stddef.h>
#include <stdint.h>

struct typemap_run {
    int64_t offset;
    size_t bytes;
};

/* Runs in the type's own order, with neighbours merged. A zeroed typemap is empty. */
struct typemap {
    struct typemap_run *runs;
    size_t count, capacity;
    size_t bytes;      /* in all runs */
    int64_t low, high; /* their bounds */
    int64_t extent;    /* for the typemap of one element of a type */
    bool failed;       /* memory ran out, or the MPI could not describe the type */
};

struct typemap typemap_of_type(MPI_Datatype type);

/* Whether the type, or one that it wraps, was made from a list of addresses that spans `least_bytes`. */
bool typemap_type_lists_addresses(MPI_Datatype type, int64_t least_bytes);

/* Appends `count` elements, one after the other, from `offset` on. */
void typemap_repeat(struct typemap *typemap, const struct typemap *element, int64_t offset, int64_t count);

/* Keeps only the first `bytes`. The bounds stay as they were. */
void typemap_shorten(struct typemap *typemap, size_t bytes);

void typemap_free(struct typemap *typemap);
