/* Tunes every collective in the scope on one sampler, and stores the measurements and winners.
 *
 * A sweep makes several passes over all collectives and sizes, so that the races at each size are spread over
 * the run and average out drift in the machine. The first pass searches all candidates. Later passes race the
 * best few again, and add sizes near crossovers. The last passes confirm the selected candidates against
 * native. */
#pragma once

#include "tuner/scope/scope.h"
#include "tuner/scope/time_budget.h"

struct sweep_request {
    const struct scope *scope;
    const struct profile *profile; /* where to spend the time; may be NULL */
    struct database *database;
    int64_t run; /* measurements already stored for this run are not repeated */
    struct time_budget *budget;
    double share; /* this sweep's fraction of `budget` */
};

/* Runs the sweep. Even after a failure all finished races have been stored, unless storing is what failed. */
bool sweep_run(struct sampler *sampler, const struct sweep_request *request, struct error *error);
