/* The interface through which the search times one family's candidates at one shape. The search makes no MPI
 * calls: mpi_sampler.h implements this on real ranks, and the tests implement it with a model. */
#pragma once

#include "tuner/candidates/family.h"

#include <math.h>

enum { CANDIDATE_NATIVE = 0 }; /* the index of the baseline */

struct eligibility {
    enum fit fit;
    struct memory_use memory;
};

/* How one collective is sampled at one size. */
struct sample_spec {
    enum collective collective;
    size_t bytes;
    int calls;             /* per sample, back to back, with a rotating root */
    int warm_up_calls;     /* untimed calls before it, since a real program repeats one algorithm */
    double native_seconds; /* estimated time per native call; 0 until known */
    double sample_seconds; /* estimated time per sample, including writing and checking the buffers */
};

/* A size's weight in the time budget. Expensive sizes get more time than cheap ones, but fewer samples. */
static inline double sample_spec_weight(const struct sample_spec *spec)
{
    return pow(spec->sample_seconds, 0.75);
}

struct sampler {
    const struct family *family;
    struct shape shape;

    /* Lists the collective's candidates, which stay valid as long as the sampler. The next two calls identify
     * candidates by their index in this list. */
    size_t (*list)(struct sampler *sampler, enum collective collective, const struct candidate **candidates);

    /* Prepares buffers for a size, and fills in one eligibility per candidate. All are FIT_NEVER if the
     * buffers cannot be allocated. */
    void (*fit)(struct sampler *sampler, enum collective collective, size_t bytes,
                struct eligibility *eligibilities);

    /* Takes one sample of each candidate in `shortlist`. Stores the slowest rank's seconds per call, or
     * INFINITY after a wrong result. `first` adds checks that are too slow for every round. Fails if the user
     * has asked to stop. */
    bool (*sample)(struct sampler *sampler, const struct sample_spec *spec, bool first, const int *shortlist,
                   int count, double *seconds, struct error *error);

    /* The sampler's clock, in seconds. */
    double (*now)(struct sampler *sampler);
};
