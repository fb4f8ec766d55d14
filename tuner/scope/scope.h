/* What one run of the tuner covers, and for how long. */
#pragma once

#include "job/shape.h"
#include "table/profile.h"
#include "tuner/search/survey.h"

enum { SCOPE_COUNT_CAPACITY = 16, SCOPE_SHAPE_CAPACITY = SCOPE_COUNT_CAPACITY * SCOPE_COUNT_CAPACITY };

struct count_list {
    int count, values[SCOPE_COUNT_CAPACITY];
};

/* What the user asked for. Whatever is zero comes from the profile, or else from the defaults. */
struct tune_options {
    unsigned collectives; /* a bit for each */
    struct size_range sizes;
    struct count_list nodes, ppn;
    size_t memory_bytes;
    bool native; /* also sweep the MPI's own algorithms */
    double budget_seconds;
};

/* Plain data, so it can be sent between ranks as bytes. */
struct scope {
    unsigned collectives;
    struct size_range sizes;
    size_t memory_bytes;
    bool native;
    double budget_seconds;
    int shape_count;
    struct shape shapes[SCOPE_SHAPE_CAPACITY]; /* from the fewest ranks to the most */
};

/* Fails for shapes that the job does not hold. `profile` may be NULL. */
bool scope_make(const struct tune_options *options, const struct profile *profile,
                const struct job_shape *job, struct scope *scope, struct error *error);

/* Unless it is there already, or is a single rank. */
void scope_add_shape(struct scope *scope, struct shape shape);

/* Whether the wishes say anything about what to measure. */
bool scope_is_specified(const struct tune_options *options);

/* One shape's part of the budget. */
double scope_share(const struct scope *scope, const struct profile *profile, int shape);

/* A line that is equal for runs that measure the same, whatever their budgets. The caller frees it. */
char *scope_format(const struct scope *scope);

/* Reads such a line back, and gives it the default budget unless `budget_seconds` is set. */
bool scope_parse(const char *text, double budget_seconds, const struct job_shape *job, struct scope *scope,
                 struct error *error);

/* The plan, for people. */
void scope_print(const struct scope *scope, const struct profile *profile, FILE *stream);

static inline bool scope_has(unsigned collectives, enum collective collective)
{
    return collectives >> collective & 1;
}
