/* The scope of a tuning run: its collectives, sizes and shapes, and its time budget. */
#pragma once

#include "job/shape.h"
#include "table/profile.h"
#include "tuner/search/survey.h"

enum { SCOPE_COUNT_CAPACITY = 16, SCOPE_SHAPE_CAPACITY = SCOPE_COUNT_CAPACITY * SCOPE_COUNT_CAPACITY };

struct count_list {
    int count, values[SCOPE_COUNT_CAPACITY];
};

/* The user's options. A field left at zero is taken from the profile, or else from the defaults. */
struct tune_options {
    collective_set collectives;
    struct size_range sizes;
    struct count_list nodes, ppn;
    size_t memory_bytes;
    bool native; /* also sweep the MPI's own algorithms */
    double budget_seconds;
};

/* Holds no pointers, so ranks can send it as bytes. */
struct scope {
    collective_set collectives;
    struct size_range sizes;
    size_t memory_bytes;
    bool native;
    double budget_seconds;
    int shape_count;
    struct shape shapes[SCOPE_SHAPE_CAPACITY]; /* from the fewest ranks to the most */
};

/* Derives the scope from the options and the profile, which may be NULL. Fails if the options ask for a shape
 * that does not fit in the job. */
bool scope_make(const struct tune_options *options, const struct profile *profile,
                const struct job_shape *job, struct scope *scope, struct error *error);

/* Adds a shape, unless the scope has it already or it is a single rank. */
void scope_add_shape(struct scope *scope, struct shape shape);

/* Whether any option says what to measure. */
bool scope_is_specified(const struct tune_options *options);

/* The fraction of the budget that goes to `shapes[shape]`. */
double scope_share(const struct scope *scope, const struct profile *profile, int shape);

/* Serializes the scope without its budget, so runs that measure the same things get the same line. The caller
 * frees it. */
char *scope_format(const struct scope *scope);

/* Parses a line from scope_format. If `budget_seconds` is 0, the scope gets the default budget. */
bool scope_parse(const char *text, double budget_seconds, const struct job_shape *job, struct scope *scope,
                 struct error *error);

/* Prints the scope for --dry-run. */
void scope_print(const struct scope *scope, const struct profile *profile, FILE *stream);

static inline bool scope_has(collective_set collectives, enum collective collective)
{
    return collectives >> collective & 1;
}
