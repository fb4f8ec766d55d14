/* What one run of the tuner covers, and for how long. */
#pragma once

#include "job/shape.h"
#include "table/profile.h"
#include "tuner/search/survey.h"

enum { AGENDA_COUNT_CAPACITY = 16, AGENDA_SHAPE_CAPACITY = AGENDA_COUNT_CAPACITY * AGENDA_COUNT_CAPACITY };

struct count_list {
    int count, values[AGENDA_COUNT_CAPACITY];
};

/* What the user asked for. Whatever is zero comes from the profile, or else from the defaults. */
struct wishes {
    unsigned collectives; /* a bit for each */
    struct size_range sizes;
    struct count_list nodes, ppn;
    size_t memory_bytes;
    bool native; /* also sweep the MPI's own algorithms */
    double budget_seconds;
};

/* Plain data, so it can be sent between ranks as bytes. */
struct agenda {
    unsigned collectives;
    struct size_range sizes;
    size_t memory_bytes;
    bool native;
    double budget_seconds;
    int shape_count;
    struct shape shapes[AGENDA_SHAPE_CAPACITY]; /* from the fewest ranks to the most */
};

/* Fails for shapes that the job does not hold. `profile` may be NULL. */
bool agenda_make(const struct wishes *wishes, const struct profile *profile, const struct seating *seating,
                 struct agenda *agenda, struct error *error);

/* Unless it is there already, or is a single rank. */
void agenda_add_shape(struct agenda *agenda, struct shape shape);

/* Whether the wishes say anything about what to measure. */
bool agenda_is_wished(const struct wishes *wishes);

/* One shape's part of the budget. */
double agenda_share(const struct agenda *agenda, const struct profile *profile, int shape);

/* A line that is equal for runs that measure the same, whatever their budgets. The caller frees it. */
char *agenda_format(const struct agenda *agenda);

/* Reads such a line back, and gives it the default budget unless `budget_seconds` is set. */
bool agenda_parse(const char *text, double budget_seconds, const struct seating *seating,
                  struct agenda *agenda, struct error *error);

/* The plan, for people. */
void agenda_print(const struct agenda *agenda, const struct profile *profile, FILE *stream);

static inline bool agenda_has(unsigned collectives, enum collective collective)
{
    return collectives >> collective & 1;
}
