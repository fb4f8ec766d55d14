/* The sampler that times collectives on real ranks. Only rank 0 runs the search and takes decisions. It sends
 * commands to the other ranks, so they cannot disagree about what comes next. */
#pragma once

#include "job/shape.h"
#include "tuner/measure/sampler.h"

typedef bool mpi_sampler_driver(struct sampler *sampler, void *context, struct error *error);

struct mpi_sampler_request {
    const struct family *family;
    struct shape shape;          /* at least two ranks; must fit in the job */
    size_t memory_cap_bytes;     /* 0 means the default */
    const struct fabric *fabric; /* may be NULL */
    const struct table *table;
    mpi_sampler_driver *drive; /* runs on rank 0 */
    void *context;
};

enum mpi_sampler_result {
    SAMPLER_DONE,
    SAMPLER_UNAVAILABLE, /* the family cannot run at this shape */
    SAMPLER_FAILED,      /* `drive` failed */
};

/* Creates a sampler for the request's shape and calls `drive` with it. Collective over the whole job; ranks
 * outside the shape sleep. All ranks get the same result and error. */
enum mpi_sampler_result mpi_sampler_run(const struct job_shape *job,
                                        const struct mpi_sampler_request *request, struct error *error);
