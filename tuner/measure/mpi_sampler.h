/* A track made of real ranks. Rank 0 conducts: it alone reads the clock and decides, and the others carry out
 * its orders, so ranks cannot disagree about what comes next. */
#pragma once

#include "job/shape.h"
#include "tuner/measure/sampler.h"

typedef bool venue_conductor(struct track *track, void *context, struct error *error);

struct venue_request {
    const struct family *family;
    struct shape shape;          /* at least two ranks, which the job holds */
    size_t memory_cap_bytes;     /* 0 means the default */
    const struct fabric *fabric; /* may be NULL */
    const struct table *table;
    venue_conductor *conduct; /* runs on rank 0 */
    void *context;
};

enum venue_result {
    VENUE_DONE,
    VENUE_UNAVAILABLE, /* the family cannot run at this shape */
    VENUE_FAILED,      /* the conductor failed */
};

/* Collective over the whole job; ranks outside the shape sleep. All get the same result and error. */
enum venue_result venue_hold(const struct seating *seating, const struct venue_request *request,
                             struct error *error);
