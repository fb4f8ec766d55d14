/* Tunes every collective on one track, and stores all that it measures and decides.
 *
 * A sweep makes several passes, each over all collectives and sizes, so that the races at any one size are
 * spread over the whole run and meet the machine in all its states: one search, some finals, between which
 * crossovers get sizes of their own, and then the races that confirm the picks. */
#pragma once

#include "tuner/scope/scope.h"
#include "tuner/scope/time_budget.h"

struct sweep_request {
    const struct scope *scope;
    const struct profile *profile; /* where to spend the time; may be NULL */
    struct database *database;
    int64_t run; /* what it has measured already is not measured again */
    struct time_budget *budget;
    double share; /* of the pace */
};

/* After a failure, too, all finished races have been stored, unless storing is what failed. */
bool sweep_run(struct sampler *sampler, const struct sweep_request *request, struct error *error);
