/* Where one family's candidates are timed at one shape, as the rank that conducts the search sees it. The
 * search knows nothing of MPI: venue.h gives it a track of real ranks, and tests give it a modelled one. */
#pragma once

#include "tuner/candidates/family.h"

#include <math.h>

enum { CANDIDATE_NATIVE = 0 }; /* the candidate to beat */

struct eligibility {
    enum fit fit;
    struct memory_use memory;
};

/* How one collective is sampled at one size. */
struct sample_spec {
    enum collective collective;
    size_t bytes;
    int calls;         /* in one sample, back to back, with the root rotating */
    int warm_up_calls; /* untimed, before it: a program repeats one algorithm, where a race keeps changing it
                        */
    double native_seconds; /* roughly, for one call; 0 until known */
    double sample_seconds; /* likewise for a whole sample, with its writing and checking */
};

/* Its claim on a budget: dear sizes get more time, but fewer samples, than cheap ones. */
static inline double sample_spec_weight(const struct sample_spec *spec)
{
    return pow(spec->sample_seconds, 0.75);
}

struct sampler {
    const struct family *family;
    struct shape shape;

    /* The collective's candidates, which last as long as the track. The other two calls take indices into
     * them. */
    size_t (*list)(struct sampler *sampler, enum collective collective, const struct candidate **candidates);

    /* Gets ready for a size, and fills one fitting for each candidate: all FIT_NEVER if buffers cannot be
     * had. */
    void (*fit)(struct sampler *sampler, enum collective collective, size_t bytes,
                struct eligibility *eligibilities);

    /* One sample of each entrant in turn: the slowest rank's seconds a call, or INFINITY after a wrong
     * result. `first` asks for checks that are too slow for every round. Fails when the user has asked to
     * stop. */
    bool (*sample)(struct sampler *sampler, const struct sample_spec *spec, bool first, const int *shortlist,
                   int count, double *seconds, struct error *error);

    double (*now)(struct sampler *sampler);
};
