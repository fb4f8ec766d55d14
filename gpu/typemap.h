/* Flattens an MPI datatype into contiguous runs of bytes. An MPI that is not CUDA-aware cannot pack device
 * memory, so Tutti does. */
#pragma once

#include "mpi/api.h"

#include <stddef.h>
#include <stdint.h>

struct typemap_run {
    int64_t offset;
    size_t bytes;
};

/* Runs in type-map order, with adjacent ones merged. A zeroed typemap is empty. */
struct typemap {
    struct typemap_run *runs;
    size_t count, capacity;
    size_t bytes;      /* in all runs */
    int64_t low, high; /* their bounds */
    int64_t extent;    /* for the typemap of one element of a type */
    bool failed;       /* memory ran out, or the MPI could not describe the type */
};

/* Flattens one element of `type`. Check `failed`, and free the result with typemap_free. */
struct typemap typemap_of_type(MPI_Datatype type);

/* Appends `count` consecutive copies of `element`, starting at `offset`. */
void typemap_repeat(struct typemap *typemap, const struct typemap *element, int64_t offset, int64_t count);

/* Keeps only the first `bytes`. The bounds stay as they were. */
void typemap_shorten(struct typemap *typemap, size_t bytes);

void typemap_free(struct typemap *typemap);
