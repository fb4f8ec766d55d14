/* One race: candidates take turns at one size, round after round, so that all meet the same noise. */
#pragma once

#include "tuner/measure/sampler.h"

enum { RACE_ROUND_CAPACITY = 64 };

struct race {
    const struct sample_spec *spec;
    double seconds; /* its allowance; the first three entrants get `least_rounds` in any case */
    int least_rounds, most_rounds;
    bool keeps_all; /* otherwise losers are dropped, and entrants that there is no time for never start */
    int count;
    int shortlist[FAMILY_CANDIDATE_CAPACITY]; /* CANDIDATE_NATIVE first, then the most promising */
};

/* Leaves in `race` the entrants that started, and gives each one's size, outcome, times and speed-up. */
bool race_run(struct sampler *sampler, struct race *race, struct measurement *results, struct error *error);
