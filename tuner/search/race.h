/* A race compares candidates at one message size. Each round takes one sample of every candidate, so that all
 * see the same noise. */
#pragma once

#include "tuner/measure/sampler.h"

enum { RACE_ROUND_CAPACITY = 64 };

struct race {
    const struct sample_spec *spec;
    double seconds; /* the time limit; the first three candidates always get `least_rounds` */
    int least_rounds, most_rounds;
    bool keeps_all; /* if false, drops clear losers, and candidates that there is no time for */
    int count;
    int shortlist[FAMILY_CANDIDATE_CAPACITY]; /* CANDIDATE_NATIVE first, then the most promising */
};

/* Runs the race. Reduces `race->count` to the candidates that were sampled, and stores each one's size,
 * outcome, times and speed-up in `results`. */
bool race_run(struct sampler *sampler, struct race *race, struct measurement *results, struct error *error);
