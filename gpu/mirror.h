/* A host copy of a buffer that is partly or wholly in device memory. */
#pragma once

#include "gpu/pool.h"
#include "gpu/typemap.h"

enum mirror_form {
    MIRROR_SPREAD, /* each byte at its own offset from `host`, so that the same datatype describes it */
    MIRROR_PACKED, /* the contiguous runs back to back */
};

/* It is safe to close a zeroed mirror. */
struct mirror {
    char *host;
    const void *buffer;
    enum mirror_form form;
    struct gpu_queue *queue;
    struct gpu_area *area;
};

/* Returns `buffer` plus `offset`. Also valid for MPI_BOTTOM. */
static inline char *mirror_address(const void *buffer, int64_t offset)
{
    return (char *)((uintptr_t)buffer + (uintptr_t)offset);
}

/* Returns a device address within the buffer, or NULL if there is none. A datatype with absolute addresses
 * can mix host and device memory. */
const void *mirror_find_device_memory(const void *buffer, const struct typemap *typemap);

/* Allocates host memory for the typemap's bytes. Call mirror_close even after a failure. */
bool mirror_open(struct mirror *mirror, const void *buffer, const struct typemap *typemap,
                 enum mirror_form form, struct error *error);

/* Start copying the bytes of `typemap` into the mirror (load) or back to the buffer (store). It may be a
 * subset of the one given to mirror_open; for MIRROR_PACKED it must be a prefix. A store writes no other
 * bytes. */
void mirror_load(struct mirror *mirror, const struct typemap *typemap);
void mirror_store(struct mirror *mirror, const struct typemap *typemap);

/* Waits for the copies, and releases the host memory. */
bool mirror_close(struct mirror *mirror, struct error *error);
