/* What `tutti verify` prints: a line for each rule. */
#pragma once

#include "tuner/verify/check.h"

struct listing {
    bool quiet; /* print only failures */
    int rules, failures, unmeasured;
    const struct table_entry **entries; /* those whose rules have been listed; the owner frees the array */
    size_t entry_count;
};

/* `obstacle` says why the rule was not measured, if it was not. */
void listing_add(struct listing *listing, enum section buffers, struct shape shape, const struct check *check,
                 const char *obstacle);

bool listing_has(const struct listing *listing, const struct table_entry *entry);
