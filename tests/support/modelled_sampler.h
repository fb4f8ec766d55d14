/* A sampler whose times come from formulas, on a simulated clock, so that tests know the right answer and
 * need not wait. */
#pragma once

#include "tuner/measure/sampler.h"

/* A call takes `latency + bytes * seconds_per_byte`, times up to `noise` more. */
struct modelled_candidate {
    const char *choice;
    double latency, seconds_per_byte;
    double slow_state_factor; /* if set, applies in every other `state_seconds` */
    size_t wrong_from_bytes;  /* if set */
    bool takes_scratch;       /* as much as the call's size */
    bool comparison_only, loses_ties;
};

struct modelled_sampler {
    struct sampler sampler;
    const struct modelled_candidate *models; /* native first, ended by a NULL choice; for every collective */
    collective_set only_native;              /* these have no other candidate */
    double noise, state_seconds;
    double spike_chance;      /* that another process takes a time slice out of a sample */
    long samples, stop_after; /* if that is set, sampling then fails as it does after a signal */
    double clock;
    unsigned seed;
    struct candidate candidates[FAMILY_CANDIDATE_CAPACITY];
};

/* The caller frees it. */
struct modelled_sampler *modelled_sampler_create(const struct modelled_candidate *models);
