/* Checks a table's rules at one shape: that they are valid, give correct results, and are no slower than
 * native. */
#pragma once

#include "table/table.h"
#include "tuner/measure/sampler.h"
#include "tuner/search/significance.h"

enum { CHECK_SIZE_CAPACITY = 16 };

/* One rule at one shape. */
struct check {
    enum collective collective;
    const struct table_entry *entry;
    const struct table_rule *rule;
    int size_count;
    struct sample_spec specs[CHECK_SIZE_CAPACITY];
    struct significance by_size[CHECK_SIZE_CAPACITY], overall;
    char fault[sizeof(struct error)]; /* empty unless it fails */
};

/* The part that needs no job. Sets the fault if it returns false. */
bool check_is_valid(const struct table *table, enum section buffers, struct check *check);

/* Fills in one check for each of the entry's rules, with the sizes at which to race it. `seconds` is the time
 * for the whole shape. */
bool check_plan(const struct table *table, struct sampler *sampler, enum collective collective,
                const struct table_entry *entry, double seconds, struct check *checks, struct error *error);

/* Races them against native, and sets the fault of each that is wrong or slow. */
bool check_race(struct sampler *sampler, struct check *checks, size_t count, double seconds,
                struct error *error);
